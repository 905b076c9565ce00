package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

var errNameTaken = errors.New("it exists and belongs to something else; delete it or choose another name")

// apply makes the children match the plan. A failure becomes the plan's
// verdict, so that users see it in the status.
func (r reconciler) apply(ctx context.Context, owner workload.Owner, existing children, p *plan) error {
	err := r.sync(ctx, owner, existing, *p)
	switch {
	case errors.Is(err, errNameTaken):
		p.ready = stalled(v1.ReasonNameConflict, "%v", err)
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err):
		p.ready = stalled(v1.ReasonApplyFailed, "%v", err)
	case err != nil:
		p.ready = waiting(v1.ReasonApplyFailed, "%v", err)
	}
	return err
}

// sync deletes only after everything else is applied, so that a Service has
// left its old pods before they go.
func (r reconciler) sync(ctx context.Context, owner workload.Owner, existing children, p plan) error {
	wanted := map[objectKey]bool{}
	for _, key := range p.keep {
		wanted[key] = true
	}
	for _, object := range slices.Concat(p.apply, p.shrink) {
		key := keyOf(object)
		wanted[key] = true
		if err := r.applyOne(ctx, owner, existing.objects[key], object); err != nil {
			return fmt.Errorf("apply %s %s: %w", key.kind, key.name, err)
		}
	}
	for key, object := range existing.objects {
		if wanted[key] || object.GetDeletionTimestamp() != nil {
			continue
		}
		// The cache may still show an object that was since made anew.
		err := r.client.Delete(ctx, object,
			client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("delete %s %s: %w", key.kind, key.name, err)
		}
	}
	return nil
}

// applyOne sends nothing if neither the object nor what is wanted of it has changed.
// Each event of any pod starts a pass, and an index has three objects for each shard.
func (r reconciler) applyOne(ctx context.Context, owner workload.Owner, existing client.Object, object workload.Object) error {
	apply := func() error {
		return r.client.Apply(ctx, object, client.FieldOwner(v1.ManagedBy), client.ForceOwnership)
	}
	if existing == nil {
		if err := r.checkNameIsFree(ctx, owner, keyOf(object)); err != nil {
			return err
		}
		return apply()
	}
	state := existing.GetResourceVersion() + " " + workload.Hash(object)
	if last, _ := r.applied.Get(existing.GetUID()); last == state {
		return nil
	}
	r.applied.Delete(existing.GetUID()) // A call that fails may still have taken effect.
	err := apply()
	if err == nil {
		r.applied.Set(existing.GetUID(), state, time.Hour)
	}
	return err
}

// checkNameIsFree keeps a forced apply from taking over someone else's object,
// such as the Service that a new Linker happens to be named after.
func (r reconciler) checkNameIsFree(ctx context.Context, owner workload.Owner, key objectKey) error {
	var object metav1.PartialObjectMetadata
	version, served := r.kinds[key.kind]
	if !served {
		return apierrors.NewForbidden(schema.GroupResource{Resource: key.kind}, key.name, errors.New("DRA needs Kubernetes 1.34; use the device plugin"))
	}
	object.SetGroupVersionKind(version.WithKind(key.kind))
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: key.name}, &object); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !metav1.IsControlledBy(&object, owner) {
		return errNameTaken
	}
	return nil
}
