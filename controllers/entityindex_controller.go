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

type indexReconciler struct{ reconciler }

// Reconcile makes one pass over an EntityIndex.
func (r indexReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	index := &v1.EntityIndex{}
	if err := r.live.Get(ctx, req.NamespacedName, index); err != nil || index.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err) // Garbage collection removes the children.
	}
	state, err := r.observe(ctx, index)
	if err != nil {
		return ctrl.Result{}, err
	}

	next := index.DeepCopy()
	var p plan
	next.Status, p = state.plan()
	applyErr := r.apply(ctx, workload.OfIndex(index), state.children, &p)
	return p.result(), errors.Join(applyErr, r.report(ctx, index, next, &next.Status.Conditions, p))
}

func (r indexReconciler) observe(ctx context.Context, index *v1.EntityIndex) (indexState, error) {
	var linkers v1.LinkerList
	if err := r.live.List(ctx, &linkers, client.InNamespace(index.Namespace)); err != nil {
		return indexState{}, fmt.Errorf("list Linkers: %w", err)
	}
	found, err := r.observeChildren(ctx, workload.OfIndex(index))
	onGPU := func(revision v1.IndexRevision) bool { return revision.Inputs.GPU != nil }
	devices, devicesErr := r.observeGPUs(ctx, slices.ContainsFunc(index.Status.Revisions, onGPU))
	return indexState{index: index, linkers: linkers.Items, children: found, gpus: devices, image: r.image}, errors.Join(err, devicesErr)
}

// pinnedIndexes maps a Linker to the EntityIndexes that keep shards for it.
func pinnedIndexes(_ context.Context, linker client.Object) []ctrl.Request {
	var requests []ctrl.Request
	for _, revision := range linker.(*v1.Linker).Status.Revisions {
		requests = append(requests, request(linker.GetNamespace(), revision.Index))
	}
	return requests
}
