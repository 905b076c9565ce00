package controllers_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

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
	started, created := pod.DeepCopy(), job.DeepCopy()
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
	// Patches, because the operator may have written to either since.
	s.check(errors.Join(admin.Status().Patch(s.Context(), pod, client.MergeFrom(started)), admin.Status().Patch(s.Context(), &job, client.MergeFrom(created))))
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

// keepReady has every Deployment's pods start at once, for the rest of the test.
func (s space) keepReady() {
	ctx, stop := context.WithCancel(s.Context())
	var running sync.WaitGroup
	s.Cleanup(func() { stop(); running.Wait() })
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			var list appsv1.DeploymentList
			_ = admin.List(ctx, &list, client.InNamespace(s.name)) // The next round makes up for any failure.
			for _, d := range list.Items {
				if n := *d.Spec.Replicas; d.Status.ObservedGeneration != d.Generation {
					d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n}
					_ = admin.Status().Update(ctx, &d)
				}
			}
		}, 100*time.Millisecond)
	})
}
