package e2e_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func TestOnlyKnownCallersAreServed(t *testing.T) {
	tm := newTeam(t)
	dir := t.TempDir()
	mustRun(t, "", "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=example",
		"-addext", "subjectAltName=DNS:example", "-keyout", dir+"/key", "-out", dir+"/cert")
	tm.kubectl("create", "secret", "tls", "public", "--cert", dir+"/cert", "--key", dir+"/key")
	tm.kubectl("create", "serviceaccount", "reader")
	tm.declare("", `api: {tlsSecretRef: {name: public}, serviceAccounts: [`+tm.namespace+`/reader]}`)
	tm.await("Ready", "linker/example")
	if got := tm.documents(tm.mustPlugin("Marie Curie was born in Warsaw.", "link", "example")); len(got[0].Mentions) != 2 {
		t.Errorf("the plugin got %+v", got)
	}

	c, trusted := tm.newCaller(), x509.NewCertPool()
	certificate, err := os.ReadFile(dir + "/cert")
	tm.check(err)
	trusted.AppendCertsFromPEM(certificate)
	c.url, c.http.Transport.(*http.Transport).TLSClientConfig = strings.Replace(c.url, "http", "https", 1), &tls.Config{RootCAs: trusted, ServerName: "example"}
	tokenOf := func(account string, flags ...string) string {
		return strings.TrimSpace(tm.kubectl(append([]string{"create", "token", account}, flags...)...))
	}
	audience := "--audience=" + tm.get("linker/example", ".status.audience")
	for _, test := range []struct{ name, token, refusal string }{
		{"the Secret's token", c.token, ""}, {"a listed account's", tokenOf("reader", audience), ""},
		{"none", "", "401"}, {"one made for the API server", tokenOf("reader"), "401"}, {"another account's", tokenOf("default", audience), "40"},
	} {
		c.token = test.token
		if _, err := c.send(sentence); (err == nil) != (test.refusal == "") || err != nil && !strings.HasPrefix(err.Error(), test.refusal) {
			t.Errorf("with %s: %v", test.name, err)
		}
	}

	shard := tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=shard", "--output=jsonpath={..podIP}") + ":9091"
	for name, with := range map[string]credentials.TransportCredentials{"no TLS": insecure.NewCredentials(), "no certificate": credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})} {
		connection, err := grpc.NewClient(shard, grpc.WithTransportCredentials(with))
		tm.check(err)
		if _, err := rpc.NewShardClient(connection).Compare(t.Context(), &rpc.CompareRequest{}); status.Code(err) != codes.Unavailable {
			t.Errorf("with %s, a shard said %v", name, err)
		}
		tm.check(connection.Close())
	}
}

// The operator rotates by the month, so the test has it start afresh, which is the harder case.
func TestReplacedCertificatesNeedNoRestart(t *testing.T) {
	tm := newTeam(t)
	tm.declare("", "")
	tm.await("Ready", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 2, 5*pace)
	tm.kubectl("delete", "secret", v1.FleetSecret)
	tm.kubectl("wait", "secret/"+v1.FleetSecret, "--for=create", "--timeout=2m")
	tm.kubectl("annotate", "pods", "--all", "refresh=now") // The kubelet would otherwise take a minute or so.
	time.Sleep(sample)
	tm.kubectl("rollout", "restart", "deployments", "--selector=app.kubernetes.io/component=router")
	tm.kubectl("rollout", "status", "deployments", "--timeout", patience.String())
	load.finish(load.answers()+100, want)
}
