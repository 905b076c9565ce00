package controllers_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// The tests run the operator, with only its own role's rights, against a real
// API server. They play the kubelet and the built-in controllers themselves.
var admin, operator client.Client

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	server := &envtest.Environment{CRDDirectoryPaths: []string{"../config/crd/bases"}, ErrorIfCRDPathMissing: true}
	// With no default route, the API server cannot find an address of its own.
	server.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "192.0.2.1").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	ctx, cancel := context.WithCancel(context.Background())
	err := startOperator(ctx, server)
	if err == nil {
		m.Run()
	}
	cancel()
	if err := errors.Join(err, server.Stop()); err != nil {
		log.Fatal(err)
	}
}

func startOperator(ctx context.Context, server *envtest.Environment) error {
	config, err := server.Start()
	if err != nil {
		return err
	}
	config.QPS = -1
	scheme, err := controllers.NewScheme()
	if err := errors.Join(err, rbacv1.AddToScheme(scheme)); err != nil {
		return err
	}
	if admin, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	role, err := os.ReadFile("../config/rbac/role.yaml")
	if err != nil {
		return err
	}
	user, err := server.AddUser(envtest.User{Name: "operator"}, config)
	if err := errors.Join(err, create(ctx, "", string(role)), create(ctx, "", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
		metadata: {name: operator}, roleRef: {kind: ClusterRole, name: linkfleet-operator}, subjects: [{kind: User, name: operator}]}`)); err != nil {
		return err
	}
	if operator, err = client.New(user.Config(), client.Options{Scheme: scheme}); err != nil {
		return err
	}
	options := ctrl.Options{}
	options.Metrics.BindAddress = "0"
	manager, err := controllers.NewManager(user.Config(), options, workload.Image{Name: "linkfleet:test", GPUName: "linkfleet:cuda", PullPolicy: corev1.PullNever})
	if err == nil {
		go func() { _ = manager.Start(ctx) }() // If it fails, so does every test.
	}
	return err
}

func create(ctx context.Context, namespace, manifest string) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), &object.Object); err != nil {
		return err
	}
	object.SetNamespace(namespace)
	return admin.Create(ctx, &object)
}

func manifest(kind, name, spec string) string {
	return fmt.Sprintf(`{apiVersion: linkfleet.dev/v1, kind: %s, metadata: {name: %s}, spec: %s}`, kind, name, spec)
}

// space is one test's namespace, which admits only restricted pods.
type space struct {
	*testing.T
	name string
}

func newSpace(t *testing.T) space {
	t.Helper()
	t.Parallel()
	s := space{t, "test-" + strings.ToLower(rand.Text()[:8])}
	s.check(create(t.Context(), "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+s.name+`, labels: {pod-security.kubernetes.io/enforce: restricted}}}`))
	return s
}

func (s space) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s space) create(kind, name, spec string) {
	s.Helper()
	s.check(create(s.Context(), s.name, manifest(kind, name, spec)))
}

func (s space) patchIndex(object *v1.EntityIndex, spec string) {
	s.Helper()
	s.patch(object, "kb", spec)
}

func (s space) patch(object client.Object, name, spec string) {
	s.Helper()
	object.SetNamespace(s.name)
	object.SetName(name)
	s.check(admin.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func (s space) get(name string, object client.Object) error {
	return admin.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, object)
}

func (s space) eventually(attempt func() error) {
	s.Helper()
	deadline := time.Now().Add(3 * time.Minute)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			s.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// awaitReady waits for the Ready condition of the latest spec to have a reason, and a message that holds some text.
func (s space) awaitReady(object client.Object, name, reason, text string) {
	s.Helper()
	s.eventually(func() error {
		reflect.ValueOf(object).Elem().SetZero() // Decoding would keep the fields that have since gone.
		if err := s.get(name, object); err != nil {
			return err
		}
		var conditions []metav1.Condition
		switch object := object.(type) {
		case *v1.EntityIndex:
			conditions = object.Status.Conditions
		case *v1.Linker:
			conditions = object.Status.Conditions
		}
		ready := meta.FindStatusCondition(conditions, v1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != object.GetGeneration() || ready.Reason != reason || !strings.Contains(ready.Message, text) {
			return fmt.Errorf("%s is %+v, want %s with %q", name, ready, reason, text)
		}
		return nil
	})
}
