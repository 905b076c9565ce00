package controllers

import (
	"cmp"
	"fmt"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// plan is what a pass should do, apart from the status particular to its kind.
type plan struct {
	// apply and then shrink are applied, and keep is left alone. Any other child is deleted.
	apply, shrink []workload.Object
	keep          []objectKey

	ready, available verdict
	// events are sent once the status that they describe is stored.
	events []event
	// rollout is for Linkers only.
	rollout *verdict
	// recheck, unless 0, is when to look again at what starts no pass by changing: GPUs, canaries and the clock.
	recheck time.Duration
}

const recheckInterval = 10 * time.Second

func (p *plan) recheckWithin(wait time.Duration) { p.recheck = min(cmp.Or(p.recheck, wait), wait) }

func (p *plan) result() ctrl.Result {
	if p.ready.reason == v1.ReasonGPUsDoNotFit {
		p.recheckWithin(recheckInterval)
	}
	return ctrl.Result{RequeueAfter: p.recheck}
}

type event struct{ reason, message string }

func (p *plan) announce(reason, format string, args ...any) {
	p.events = append(p.events, event{reason, fmt.Sprintf(format, args...)})
}

// addServer applies a Deployment that shrinks after those that grow, so that
// the pod that is to have its GPU is already waiting when the GPU comes free.
func (p *plan) addServer(c children, g gpus, server workload.Server) {
	p.addClaimTemplate(c, g, server.Process)
	p.apply = append(p.apply, server.Service(), server.DisruptionBudget())
	if existing := c.deployment(server.Name); existing != nil && *existing.Spec.Replicas > server.Replicas {
		p.shrink = append(p.shrink, server.Deployment())
	} else {
		p.apply = append(p.apply, server.Deployment())
	}
}

// runTask runs a task until it ends. One that has succeeded is deleted unless the caller keeps it.
func (p *plan) runTask(c children, task workload.Task) workload.TaskHealth {
	job := c.job(task.Name)
	if job == nil {
		// A deleted Job's pods may still be writing to the same folder.
		if !c.hasLivePods(task.Name) {
			p.apply = append(p.apply, task.Job())
		}
		return workload.TaskHealth{}
	}
	health := task.Check(job, c.pods[task.Name])
	if health.State == workload.TaskSucceeded {
		return health
	}
	if health.Outdated {
		return workload.TaskHealth{} // A Job's pods cannot be changed, so it is deleted and made anew.
	}
	p.apply = append(p.apply, task.Job())
	return health
}

// awaitReport keeps a Job that has succeeded, and reports whether its report is there to be read.
// The cache may have the Job's end before the pod's. If the report went with the pod, the Job is run again.
func (p *plan) awaitReport(c children, task workload.Task, health workload.TaskHealth) bool {
	if health.State != workload.TaskSucceeded {
		return false
	}
	if ended := c.job(task.Name).Status.CompletionTime; health.Report != nil || ended != nil && c.at.Sub(ended.Time) < time.Minute {
		p.keep = append(p.keep, objectKey{kindJob, task.Name})
		p.recheckWithin(recheckInterval)
	}
	return health.Report != nil
}

// verdict is the content of a condition.
type verdict struct {
	ok, stalled     bool
	reason, message string
}

func serving(revision string) verdict {
	return verdict{ok: true, reason: v1.ReasonServing, message: "serving revision " + revision}
}

func waiting(reason, format string, args ...any) verdict {
	return verdict{reason: reason, message: fmt.Sprintf(format, args...)}
}

func stalled(reason, format string, args ...any) verdict {
	return verdict{stalled: true, reason: reason, message: fmt.Sprintf(format, args...)}
}

// noFleet is the health of a resource that has no revision to serve.
var noFleet = fleetHealth{available: waiting(v1.ReasonNoRevision, "no revision is ready")}
