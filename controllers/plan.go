package controllers

import (
	"fmt"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// plan is what a pass should do, apart from the status particular to its kind.
type plan struct {
	// apply is applied and keep is left alone. Any other child is deleted.
	apply []workload.Object
	keep  []objectKey

	ready, available verdict
	// events are sent once the status that they describe is stored.
	events []event
	// recheck is set if the plan depends on the GPUs, whose changes start no pass.
	recheck bool
}

const recheckInterval = 10 * time.Second

func (p *plan) result() ctrl.Result {
	if p.recheck || p.ready.reason == v1.ReasonGPUsDoNotFit {
		return ctrl.Result{RequeueAfter: recheckInterval}
	}
	return ctrl.Result{}
}

type event struct{ reason, message string }

func (p *plan) announce(reason, format string, args ...any) {
	p.events = append(p.events, event{reason, fmt.Sprintf(format, args...)})
}

// addLeaf adds the objects of a server that routers call.
func (p *plan) addLeaf(c children, g gpus, server workload.Server) {
	p.addClaimTemplate(c, g, server.Process)
	p.apply = append(p.apply, server.HeadlessService(), server.DisruptionBudget(), server.Deployment())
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
