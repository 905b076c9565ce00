package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

type indexReconciler struct{ reconciler }

// Reconcile makes one pass over an EntityIndex.
func (r indexReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	index := &v1.EntityIndex{}
	if err := r.live.Get(ctx, req.NamespacedName, index); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Garbage collection removes the children.
	}
	state, err := r.observe(ctx, index)
	if err != nil {
		return ctrl.Result{}, err
	}
	if kept, err := r.protect(ctx, state); err != nil || !kept && index.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	next := index.DeepCopy()
	var p plan
	next.Status, p = state.plan()
	applyErr := r.apply(ctx, workload.OfIndex(index), state.children, &p)
	return p.result(), errors.Join(applyErr, r.report(ctx, index, next, &next.Status.Conditions, p))
}

// protect keeps an index from being deleted while it is pinned, unless it is deleted together with its children.
func (r indexReconciler) protect(ctx context.Context, s indexState) (kept bool, err error) {
	before := s.index.DeepCopy()
	kept = slices.ContainsFunc(s.index.Status.Revisions, func(r v1.IndexRevision) bool { return len(s.pins(r.Name)) > 0 }) &&
		!controllerutil.ContainsFinalizer(s.index, metav1.FinalizerDeleteDependents)
	if kept && s.index.DeletionTimestamp == nil && controllerutil.AddFinalizer(s.index, v1.FinalizerInUse) ||
		!kept && controllerutil.RemoveFinalizer(s.index, v1.FinalizerInUse) {
		err = r.client.Patch(ctx, s.index, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	return kept, err
}

func (r indexReconciler) observe(ctx context.Context, index *v1.EntityIndex) (indexState, error) {
	var linkers v1.LinkerList
	if err := r.live.List(ctx, &linkers, client.InNamespace(index.Namespace)); err != nil {
		return indexState{}, fmt.Errorf("list Linkers: %w", err)
	}
	var indexes v1.EntityIndexList
	if err := r.client.List(ctx, &indexes, client.UnsafeDisableDeepCopy); err != nil {
		return indexState{}, fmt.Errorf("list EntityIndexes: %w", err)
	}
	found, err := r.observeChildren(ctx, workload.OfIndex(index))
	onGPU := func(revision v1.IndexRevision) bool { return revision.Inputs.GPU != nil }
	devices, devicesErr := r.observeGPUs(ctx, slices.ContainsFunc(index.Status.Revisions, onGPU))
	return indexState{index: index, linkers: linkers.Items, indexes: indexes.Items, children: found, gpus: devices, image: r.image}, errors.Join(err, devicesErr)
}

// indexesOf maps a Linker to the EntityIndexes that it refers to or still pins.
func indexesOf(_ context.Context, linker client.Object) (requests []ctrl.Request) {
	for _, name := range indexesUsedBy(linker.(*v1.Linker)) {
		requests = append(requests, request(linker.GetNamespace(), name))
	}
	return requests
}
