package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

type linkerReconciler struct{ reconciler }

// Reconcile makes one pass over a Linker.
func (r linkerReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	linker := &v1.Linker{}
	if err := r.live.Get(ctx, req.NamespacedName, linker); err != nil || linker.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Garbage collection removes the children.
	}
	state, err := r.observe(ctx, linker)
	if err != nil {
		return ctrl.Result{}, err
	}

	next := linker.DeepCopy()
	var p plan
	next.Status, p = state.plan()
	routeErr := r.route(ctx, state) // First, so that routers stop calling a canary before it goes.
	applyErr := r.apply(ctx, workload.OfLinker(linker), state.children, &p)
	return p.result(), errors.Join(routeErr, applyErr, r.report(ctx, linker, next, &next.Status.Conditions, p))
}

func (r linkerReconciler) observe(ctx context.Context, linker *v1.Linker) (linkerState, error) {
	indexes := map[string]*v1.EntityIndex{}
	for _, name := range indexesUsedBy(linker) {
		index := &v1.EntityIndex{}
		err := r.live.Get(ctx, client.ObjectKey{Namespace: linker.Namespace, Name: name}, index)
		if client.IgnoreNotFound(err) != nil {
			return linkerState{}, fmt.Errorf("get EntityIndex %s: %w", name, err)
		}
		if err == nil {
			indexes[name] = index
		}
	}
	found, err := r.observeChildren(ctx, workload.OfLinker(linker))
	devices, devicesErr := r.observeGPUs(ctx, slices.ContainsFunc(linker.Status.Revisions, func(r v1.LinkerRevision) bool { return r.GPU != nil }))
	state := linkerState{linker: linker, indexes: indexes, children: found, gpus: devices, image: r.image}
	state.canary, state.heard = state.observeCanary(ctx)
	return state, errors.Join(err, devicesErr)
}

// usersOf maps an EntityIndex to the Linkers that refer to it or still pin it.
func (r linkerReconciler) usersOf(ctx context.Context, index client.Object) []ctrl.Request {
	var linkers v1.LinkerList
	if err := r.client.List(ctx, &linkers, client.InNamespace(index.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the Linkers of an EntityIndex", "index", client.ObjectKeyFromObject(index))
		return nil
	}
	var requests []ctrl.Request
	for i := range linkers.Items {
		if linker := &linkers.Items[i]; slices.Contains(indexesUsedBy(linker), index.GetName()) {
			requests = append(requests, request(linker.Namespace, linker.Name))
		}
	}
	return requests
}

func indexesUsedBy(linker *v1.Linker) []string {
	names := []string{linker.Spec.IndexRef.Name}
	for _, revision := range linker.Status.Revisions {
		names = append(names, revision.Index)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
