package workload

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	batchv1ac "k8s.io/client-go/applyconfigurations/batch/v1"
)

const (
	// CompletionIndex in a Task's Args stands for the number of the pod's part.
	CompletionIndex = "$(JOB_COMPLETION_INDEX)"

	// exitBadInput is linkfleet's exit status for errors that a retry cannot fix.
	exitBadInput = 2
	retries      = 6
)

// Task is a Process that runs to completion and leaves a report.
type Task struct {
	Process
	// Parts, if not zero, runs that many numbered pods, Parallelism at a time.
	Parts, Parallelism int32
}

// Job runs the task. It retries failures other than bad input, and does not
// count evictions against the retries.
func (t Task) Job() *batchv1ac.JobApplyConfiguration {
	pod, container := t.pod()
	pod.WithRestartPolicy(corev1.RestartPolicyNever)
	container.WithArgs("--report=" + corev1.TerminationMessagePathDefault)

	spec := batchv1ac.JobSpec().
		WithTemplate(t.template(t.labels(), pod)).
		WithBackoffLimit(retries + t.Parts).
		WithPodFailurePolicy(batchv1ac.PodFailurePolicy().WithRules(
			batchv1ac.PodFailurePolicyRule().WithAction(batchv1.PodFailurePolicyActionIgnore).
				WithOnPodConditions(batchv1ac.PodFailurePolicyOnPodConditionsPattern().
					WithType(corev1.DisruptionTarget).WithStatus(corev1.ConditionTrue)),
			batchv1ac.PodFailurePolicyRule().WithAction(batchv1.PodFailurePolicyActionFailJob).
				WithOnExitCodes(batchv1ac.PodFailurePolicyOnExitCodesRequirement().
					WithOperator(batchv1.PodFailurePolicyOnExitCodesOpIn).WithValues(exitBadInput))))
	if t.Parts > 0 {
		spec.WithCompletionMode(batchv1.IndexedCompletion).WithCompletions(t.Parts).WithParallelism(t.Parallelism)
	}
	return batchv1ac.Job(t.Name, t.Owner.GetNamespace()).
		WithLabels(t.labels()).WithOwnerReferences(t.Owner.reference()).
		WithAnnotations(map[string]string{TemplateAnnotation: Hash(spec.Template)}).
		WithSpec(spec)
}
