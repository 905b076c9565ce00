// Package e2e_test drives a real cluster as a user does, with helm, kubectl and
// linkfleet. docs/development.md lists the variables that say where.
package e2e_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/linkfleet/linkfleet/internal/hub"
)

const (
	root              = "../.."
	operatorNamespace = "linkfleet-e2e"
	patience          = 10 * time.Minute
)

var (
	// bucket takes the place of the samples' own.
	bucket = strings.TrimSuffix(cmp.Or(os.Getenv("E2E_STORE"), "s3://linkfleet"), "/")
	// localIP is where pods reach this process. It is "" on a cluster that is not the local one.
	localIP = os.Getenv("E2E_LOCAL_IP")
	// hubMirror is "" if pods reach the real hub.
	hubMirror string
)

func TestMain(m *testing.M) {
	if os.Getenv("E2E_KUBECONFIG") == "" || os.Getenv("E2E_IMAGE") == "" {
		log.Fatal("run `make e2e`, or for a cluster of your own set E2E_KUBECONFIG and E2E_IMAGE")
	}
	ctrllog.SetLogger(logr.Discard())
	if err := errors.Join(mirrorHub(), install()); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if _, err := run("", "helm", "uninstall", "linkfleet", "--namespace", operatorNamespace, "--wait"); err != nil {
		log.Fatal(err)
	}
}

func install() error {
	if _, err := run(restrictedNamespace(operatorNamespace), "kubectl", "apply", "--filename=-"); err != nil {
		return err
	}
	_, err := run("", "helm", "install", "linkfleet", root+"/charts/linkfleet", "--namespace", operatorNamespace,
		"--set", "image="+os.Getenv("E2E_IMAGE"), "--set", "gpu.image=localhost/linkfleet:simulated", "--wait")
	return err
}

func restrictedNamespace(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}`, name)
}

// mirrorHub serves the model cache to the local cluster, which has no route out.
func mirrorHub() error {
	if localIP == "" {
		return nil
	}
	cache, err := hub.CacheDir()
	if err != nil {
		return err
	}
	files := os.DirFS(filepath.Join(cache, "hub"))
	hubMirror, err = serveToPods(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, strings.Replace(r.URL.Path, "/resolve/", "/", 1))
	}))
	return err
}

func serveToPods(handler http.Handler) (url string, err error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", localIP+":0")
	if err != nil {
		return "", err
	}
	go func() { _ = http.Serve(listener, handler) }()
	return "http://" + listener.Addr().String(), nil
}

func run(input, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience+time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+os.Getenv("E2E_KUBECONFIG"))
	var problems bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &problems
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &problems)
	}
	return string(output), nil
}

func mustRun(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	output, err := run(input, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func needsLocalCluster(t *testing.T, why string) {
	t.Helper()
	if localIP == "" {
		t.Skip("only the local cluster lets the test " + why)
	}
}
