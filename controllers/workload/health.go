package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// ServerHealth is the state of one Server.
type ServerHealth struct {
	Replicas, Ready int32
	// Problem is empty if all the wanted pods are ready and up to date.
	Problem string
	// Stuck is set if the Deployment has given up waiting for them, or one keeps refusing its input.
	Stuck bool
}

// Check compares the server with its Deployment, which may be nil. The pods
// supply the cause of a shortfall.
func (s Server) Check(deployment *appsv1.Deployment, pods []*corev1.Pod) ServerHealth {
	if deployment == nil {
		return ServerHealth{Problem: "not created yet"}
	}
	status := deployment.Status
	health := ServerHealth{Replicas: status.Replicas, Ready: status.ReadyReplicas}
	switch {
	case status.ReadyReplicas < s.Replicas:
		health.Problem = fmt.Sprintf("%d of %d pods ready", status.ReadyReplicas, s.Replicas)
	case deployment.Annotations[TemplateAnnotation] != s.Deployment().Annotations[TemplateAnnotation],
		status.ObservedGeneration < deployment.Generation,
		status.UpdatedReplicas < status.Replicas:
		health.Problem = "replacing its pods"
	default:
		return health
	}
	cause := firstTrouble(pods)
	if at := slices.IndexFunc(pods, keepsRefusing); at >= 0 {
		cause, health.Stuck = firstTrouble(pods[at:]), true
	}
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure {
			cause = condition.Message
		}
		health.Stuck = health.Stuck || condition.Reason == "ProgressDeadlineExceeded"
	}
	if cause != "" {
		health.Problem += ": " + cause
	}
	return health
}

func keepsRefusing(pod *corev1.Pod) bool {
	status := containerStatus(pod)
	exit := status.LastTerminationState.Terminated
	return pod.DeletionTimestamp == nil && !status.Ready && status.RestartCount >= 2 && exit != nil && exit.ExitCode == exitBadInput
}

// TaskState is how far a Job has come.
type TaskState int

// The states of a Job.
const (
	TaskRunning TaskState = iota
	TaskSucceeded
	// TaskRefused means that the command found its input bad.
	TaskRefused
	// TaskFailed means that the retries are used up.
	TaskFailed
)

// TaskHealth is the state of one Task.
type TaskHealth struct {
	State TaskState
	// Report is what a successful pod wrote. It is nil if that pod is gone.
	Report *string
	// Outdated is set if the Job runs other pods than the Task would now.
	Outdated bool
	// Trouble is why a pod failed or cannot run, if one did.
	Trouble string
}

// Check reads the state of the task's Job and its pods, which come newest first.
func (t Task) Check(job *batchv1.Job, pods []*corev1.Pod) TaskHealth {
	health := TaskHealth{Outdated: job.Annotations[TemplateAnnotation] != t.Job().Annotations[TemplateAnnotation]}
	var own []*corev1.Pod
	for _, pod := range pods {
		if !metav1.IsControlledBy(pod, job) {
			continue
		}
		own = append(own, pod)
		if exit := containerStatus(pod).State.Terminated; exit != nil && exit.ExitCode == 0 {
			health.Report = &exit.Message
		}
	}
	health.Trouble = firstTrouble(own)
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			health.State = TaskSucceeded
		case condition.Type == batchv1.JobFailed:
			health.State = TaskFailed
			if condition.Reason == batchv1.JobReasonPodFailurePolicy {
				health.State = TaskRefused
			}
			health.Trouble = cmp.Or(health.Trouble, condition.Message)
		}
	}
	return health
}

func firstTrouble(pods []*corev1.Pod) string {
	for _, pod := range pods {
		if trouble := Trouble(pod); trouble != "" && pod.DeletionTimestamp == nil {
			return fmt.Sprintf("pod %s: %s", pod.Name, trouble)
		}
	}
	return ""
}

// IsReady reports whether a pod takes requests.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Trouble says why a pod cannot run or why it failed. It is empty for a pod
// that is ready, done, or starting normally.
func Trouble(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Message != "" {
		return pod.Status.Message // evicted, or refused by its node
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return cmp.Or(pod.Annotations[v1.AnnotationUnplaced], condition.Message)
		}
	}
	status := containerStatus(pod)
	if exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); exit != nil && exit.ExitCode != 0 && !status.Ready {
		return explainExit(exit)
	}
	if waiting := status.State.Waiting; waiting != nil {
		return waiting.Message
	}
	return ""
}

func explainExit(exit *corev1.ContainerStateTerminated) string {
	if exit.Reason == "OOMKilled" {
		return "ran out of memory; raise the memory in its resources"
	}
	var report struct{ Error string }
	if json.Unmarshal([]byte(exit.Message), &report) == nil && report.Error != "" {
		return report.Error
	}
	// Without a report, the message is the end of the log.
	log := strings.TrimSpace(exit.Message)
	lastLine := log[strings.LastIndexByte(log, '\n')+1:]
	return fmt.Sprintf("exit status %d: %s", exit.ExitCode, cmp.Or(lastLine, exit.Reason))
}

// containerStatus skips the sidecars that admission webhooks add.
func containerStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == containerName {
			return status
		}
	}
	return corev1.ContainerStatus{}
}
