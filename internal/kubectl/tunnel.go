package kubectl

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/inert"
)

// tunnelClient checks no certificate: the API server vouches for the pod at the other end, under any name.
var tunnelClient = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

// firstToken passes over blank lines and comments, as routers do.
var firstToken = regexp.MustCompile(`(?m)^[\s\x{feff}]*([^#\s\x{feff}]\S*)`)

// tunnel is a port-forward to a router of one revision.
type tunnel struct{ revision, url, token string }

// router returns a ready router of a Linker's revision.
func (c *cluster) router(ctx context.Context, linker *v1.Linker, revision *v1.LinkerRevision) (*corev1.Pod, error) {
	var pods corev1.PodList
	if revision != nil {
		labels := client.MatchingLabels{v1.LabelLinker: linker.Name, v1.LabelComponent: v1.ComponentRouter, v1.LabelRevision: revision.Name}
		if err := c.List(ctx, &pods, client.InNamespace(c.namespace), labels); err != nil {
			return nil, err
		}
	}
	at := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return workload.IsReady(&pod) })
	if at < 0 {
		return nil, fmt.Errorf("no router is ready; Linker %s is %s", linker.Name, inert.Line(summary(linker.Generation, linker.Status.Conditions)))
	}
	return &pods.Items[at], nil
}

// openTunnel forwards a free loopback port until ctx ends.
func (c *cluster) openTunnel(ctx context.Context, linker *v1.Linker, revision *v1.LinkerRevision) (*tunnel, error) {
	pod, err := c.router(ctx, linker, revision)
	if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	if err := c.get(ctx, linker.TokenSecret(), &secret); err != nil {
		return nil, fmt.Errorf("reading the Linker's token: %w", err)
	}
	token := firstToken.FindSubmatch(secret.Data[v1.TokenKey])
	if token == nil {
		return nil, fmt.Errorf("the Secret %s has no token under the key %s; delete it, and the operator makes one", secret.Name, v1.TokenKey)
	}

	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	address := c.core.RESTClient().Post().Namespace(c.namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	ready, failed := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddresses(spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, address),
		[]string{"127.0.0.1"}, []string{fmt.Sprint("0:", workload.HTTPPort)}, ctx.Done(), ready, io.Discard, io.Discard)
	if err != nil {
		return nil, err
	}
	go func() { failed <- forwarder.ForwardPorts() }()
	select {
	case err := <-failed:
		return nil, fmt.Errorf("forwarding a port to pod %s: %w", pod.Name, cmp.Or(err, ctx.Err()))
	case <-ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return nil, err
	}
	scheme, _, _ := strings.Cut(workload.URL(linker), ":")
	return &tunnel{revision.Name, fmt.Sprintf("%s://127.0.0.1:%d/v1/link", scheme, ports[0].Local), string(token[1])}, nil
}

// link returns the answer for one document, and the revision that gave it.
func (t *tunnel) link(ctx context.Context, document []byte) (linked json.RawMessage, revision string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(fmt.Appendf(nil, `{"documents":[%s]}`, document)))
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := tunnelClient.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	var answer struct {
		Revision, Detail string
		Documents        []json.RawMessage
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Documents) != 1 {
		return nil, "", fmt.Errorf("the router answered %s: %s", response.Status, inert.Line(answer.Detail))
	}
	return answer.Documents[0], answer.Revision, nil
}
