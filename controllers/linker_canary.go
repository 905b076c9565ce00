package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/canary"
)

// canaryRoute is what the recorded rollout has the serving routers do. It is nil if they answer everything themselves.
func (s linkerState) canaryRoute() *canary.Route {
	r, starting := s.linker.Status.Rollout, s.linker.Status.InRole(v1.RoleStarting)
	if r == nil || starting == nil || r.Revision != starting.Name || r.TrafficPercent == 0 {
		return nil
	}
	return &canary.Route{Step: workload.Hash([]any{r.Revision, r.Trial, r.TrafficPercent}), Target: s.routersOf(starting), Percent: r.TrafficPercent}
}

func (s linkerState) servingRouters() []*corev1.Pod {
	if serving := s.linker.Status.Serving(); serving != nil {
		return slices.Clone(s.children.pods[routerName(s.linker.Name, serving.Name)])
	}
	return nil
}

// observeCanary sums what the serving routers have seen of the present step.
func (s linkerState) observeCanary(ctx context.Context) (sum canary.Report, heard bool) {
	route := s.canaryRoute()
	if route == nil {
		return sum, false
	}
	routers := slices.DeleteFunc(s.servingRouters(), func(pod *corev1.Pod) bool { return !workload.IsReady(pod) })
	heard = len(routers) > 0
	for _, report := range askAll[canary.Report](ctx, routers, canary.Path) {
		if report == nil || report.Step != route.Step {
			heard = false
			continue
		}
		sum.Old.Add(report.Old)
		sum.New.Add(report.New)
	}
	return sum, heard
}

// route annotates each serving router, whose kubelet then puts the route in a
// file at once. A router that has none yet is safe: it answers with its own revision.
func (r linkerReconciler) route(ctx context.Context, s linkerState) error {
	var annotation []byte
	if route := s.canaryRoute(); route != nil {
		annotation, _ = json.Marshal(route) // Plain fields cannot fail.
	}
	var errs []error
	for _, pod := range s.servingRouters() {
		if pod.Annotations[v1.AnnotationCanary] != string(annotation) {
			next := pod.DeepCopy()
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, v1.AnnotationCanary, string(annotation))
			errs = append(errs, client.IgnoreNotFound(r.client.Patch(ctx, next, client.MergeFrom(pod))))
		}
	}
	return errors.Join(errs...)
}
