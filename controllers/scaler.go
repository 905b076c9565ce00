package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/autoscale"
)

const scaleInterval = 3 * time.Second

// scaler writes the number of pods that the load calls for to the status, from
// where the reconcilers take it. Its history is lost with the operator, which
// only delays the next removal by a window.
type scaler struct {
	reconciler
	meters    meters
	histories map[string]*autoscale.Scaler
}

// Start implements manager.Runnable. Only the leader runs it.
func (s *scaler) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.pass(ctx); err != nil {
			ctrl.Log.Error(err, "Cannot autoscale")
		}
	}, scaleInterval)
	return nil
}

// scaling is the state of one pass.
type scaling struct {
	*scaler
	loads
	previous map[string]*autoscale.Scaler
}

func (s *scaler) pass(ctx context.Context) error {
	var linkers v1.LinkerList
	var indexes v1.EntityIndexList
	var pods corev1.PodList
	if err := errors.Join(s.client.List(ctx, &linkers), s.client.List(ctx, &indexes), s.client.List(ctx, &pods, client.UnsafeDisableDeepCopy)); err != nil {
		return err
	}
	scaled := map[string]bool{}
	for _, l := range linkers.Items {
		scaled[ownerKey(l.Namespace, v1.LabelLinker, l.Name)] = l.Spec.Autoscaling != nil || l.Spec.Router.Autoscaling != nil
	}
	for _, index := range indexes.Items {
		scaled[ownerKey(index.Namespace, v1.LabelIndex, index.Name)] = index.Spec.Autoscaling != nil
	}
	if !slices.Contains(slices.Collect(maps.Values(scaled)), true) {
		s.meters, s.histories = nil, nil
		return nil
	}
	g, err := observeGPUs(ctx, s.client, nil)
	if err != nil {
		return err
	}
	pass := scaling{s, s.meters.read(ctx, pods.Items, scaled, g), s.histories}
	s.histories = map[string]*autoscale.Scaler{}
	var errs []error
	for i := range linkers.Items { // These go first, so that one pass wakes a Linker and its index.
		errs = append(errs, pass.scaleLinker(ctx, &linkers.Items[i]))
	}
	for i := range indexes.Items {
		errs = append(errs, pass.scaleIndex(ctx, &indexes.Items[i], linkers.Items))
	}
	return errors.Join(errs...)
}

func (s scaling) scaleLinker(ctx context.Context, linker *v1.Linker) error {
	owner := ownerKey(linker.Namespace, v1.LabelLinker, linker.Name)
	routers, encoders := s.observe(owner, v1.ComponentRouter, ""), s.observe(owner, v1.ComponentEncoder, "")
	// With no encoder, only the routers see a request. A revision that is starting needs its pods too.
	encoders.Wanted, encoders.Unknown = routers.Wanted || isStarting(linker), encoders.Unknown || routers.Unknown
	return errors.Join(
		s.decide(ctx, linker, "desiredReplicas", linker.Spec.Autoscaling, linker.EncoderReplicas(), encoders),
		s.decide(ctx, linker, "desiredRouters", linker.Spec.Router.Autoscaling, linker.RouterReplicas(), routers))
}

func isStarting(linker *v1.Linker) bool {
	return linker.Status.Serving() == nil || linker.Status.InRole(v1.RoleStarting) != nil
}

func (s scaling) scaleIndex(ctx context.Context, index *v1.EntityIndex, linkers []v1.Linker) error {
	if index.Spec.Autoscaling == nil {
		return nil
	}
	busiest := autoscale.Observation{At: s.at, Wanted: index.Status.CurrentRevision == ""}
	for shard := range max(index.Status.Shards, 1) {
		o := s.observe(ownerKey(index.Namespace, v1.LabelIndex, index.Name), v1.ComponentShard, fmt.Sprint(shard))
		busiest.Busy, busiest.Backlog, busiest.Unknown = max(busiest.Busy, o.Busy), max(busiest.Backlog, o.Backlog), busiest.Unknown || o.Unknown
	}
	for i := range linkers {
		if l := &linkers[i]; l.Namespace == index.Namespace && slices.Contains(indexesUsedBy(l), index.Name) {
			busiest.Wanted = busiest.Wanted || l.EncoderReplicas() > 0
		}
	}
	return s.decide(ctx, index, "desiredReplicas", index.Spec.Autoscaling, index.ShardReplicas(), busiest)
}

func (s scaling) decide(ctx context.Context, object client.Object, field string, spec *v1.Autoscaling, current int32, o autoscale.Observation) error {
	if spec == nil {
		return nil
	}
	key := string(object.GetUID()) + field
	s.histories[key] = cmp.Or(s.previous[key], &autoscale.Scaler{})
	policy := autoscale.Policy{
		Min: spec.MinReplicas, Max: spec.MaxReplicas,
		Target: float64(spec.TargetGPUUtilization) / 100, Window: time.Duration(spec.ScaleDownSeconds) * time.Second,
	}
	next := s.histories[key].Next(policy, current, o)
	if next == current {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{%q:%d}}`, field, next))
	if err := s.client.Status().Patch(ctx, object, patch); err != nil {
		return client.IgnoreNotFound(err)
	}
	s.send(object, corev1.EventTypeNormal, event{v1.EventScaled,
		fmt.Sprintf("%s goes from %d to %d: %.1f pods are busy, and %.1f seconds of work wait", field, current, next, o.Busy, o.Backlog)})
	return nil
}
