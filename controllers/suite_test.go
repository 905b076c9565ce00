package controllers_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
var admin client.Client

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
	object.SetNamespace(s.name)
	object.SetName("kb")
	s.check(admin.Patch(s.Context(), object, client.RawPatch("application/merge-patch+json", []byte(`{"spec":`+spec+`}`))))
}

func (s space) get(name string, object client.Object) error {
	return admin.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, object)
}

func (s space) eventually(attempt func() error) {
	s.Helper()
	deadline := time.Now().Add(time.Minute)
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

// finishJob waits for the Job of a build step, and ends it as its pod would with a report.
func (s space) finishJob(step string, exitCode int32, report string) *batchv1.Job {
	s.Helper()
	var job batchv1.Job
	s.eventually(func() error {
		var jobs batchv1.JobList
		s.check(admin.List(s.Context(), &jobs, client.InNamespace(s.name)))
		at := slices.IndexFunc(jobs.Items, func(j batchv1.Job) bool { return strings.HasSuffix(j.Name, step) && j.Status.StartTime == nil })
		if at < 0 {
			return fmt.Errorf("there is no new %s Job", step)
		}
		job = jobs.Items[at]
		return nil
	})
	pod := s.startPod(job.Spec.Template, metav1.NewControllerRef(&job, batchv1.SchemeGroupVersion.WithKind("Job")))
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "linkfleet", State: corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{ExitCode: exitCode, Message: report},
	}}}
	job.Status.StartTime = new(metav1.Now())
	ends, reason := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}, batchv1.JobReasonPodFailurePolicy
	if pod.Status.Phase = corev1.PodFailed; exitCode == 0 {
		pod.Status.Phase, job.Status.CompletionTime = corev1.PodSucceeded, job.Status.StartTime
		ends, reason = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}, batchv1.JobReasonCompletionsReached
	}
	for _, end := range ends {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: end, Status: corev1.ConditionTrue, Reason: reason})
	}
	job.ResourceVersion = ""
	s.check(errors.Join(admin.Status().Update(s.Context(), pod), admin.Status().Update(s.Context(), &job)))
	return &job
}

// startPod fails unless the template meets the restricted Pod Security level.
func (s space) startPod(template corev1.PodTemplateSpec, owners ...*metav1.OwnerReference) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-", Namespace: s.name, Labels: template.Labels, Annotations: template.Annotations}, Spec: template.Spec}
	for _, owner := range owners {
		pod.OwnerReferences = append(pod.OwnerReferences, *owner)
	}
	s.check(admin.Create(s.Context(), pod))
	return pod
}

func (s space) build(shards int) {
	s.Helper()
	counts := fmt.Sprintf(`"entities":330,"shards":%d`, shards)
	s.finishJob("prepare", 0, "{"+counts+"}")
	s.finishJob("encode", 0, "{}")
	s.finishJob("finalize", 0, "{"+counts+`,"digest":"d","modelDigest":"m","shardMemoryBytes":314572800,"encoderMemoryBytes":1,"routerMemoryBytes":1}`)
}

// deployments waits until there are n of a component.
func (s space) deployments(component string, n int) []appsv1.Deployment {
	s.Helper()
	var list appsv1.DeploymentList
	s.eventually(func() error {
		s.check(admin.List(s.Context(), &list, client.InNamespace(s.name), client.MatchingLabels{v1.LabelComponent: component}))
		if len(list.Items) != n {
			return fmt.Errorf("there are %d %s Deployments, want %d", len(list.Items), component, n)
		}
		return nil
	})
	return list.Items
}

func (s space) makeReady(deployments ...appsv1.Deployment) {
	s.Helper()
	for _, d := range deployments {
		n := *d.Spec.Replicas
		d.ResourceVersion, d.Status = "", appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n}
		s.check(admin.Status().Update(s.Context(), &d))
	}
}

const indexSpec = `{source: {kb: "s3://kb/a"}, storage: "s3://indexes/?region=x", secretRef: {name: store}}`

// serve brings up the EntityIndex "kb", of two shards, and the Linker "news".
func (s space) serve(linkerSpec string) {
	s.Helper()
	s.create("EntityIndex", "kb", indexSpec)
	s.create("Linker", "news", linkerSpec)
	s.build(2)
	s.makeReady(s.deployments(v1.ComponentShard, 2)...)
	s.makeReady(append(s.deployments(v1.ComponentEncoder, 1), s.deployments(v1.ComponentRouter, 1)...)...)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonServing, "")
}

func (s space) wantArgs(template corev1.PodTemplateSpec, want ...string) {
	s.Helper()
	for _, arg := range want {
		if args := template.Spec.Containers[0].Args; !slices.Contains(args, arg) {
			s.Errorf("%q is not among %q", arg, args)
		}
	}
}
