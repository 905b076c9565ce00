package controllers

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// maxMessageBytes is the API server's limit on the note of an event.
const maxMessageBytes = 1024

// report stores next's status if it differs from observed's, after writing the
// plan's verdicts to conditions, which points into next.
func (r reconciler) report(ctx context.Context, observed, next client.Object, conditions *[]metav1.Condition, p plan) error {
	previous := meta.FindStatusCondition(*conditions, v1.ConditionReady)
	newReason := previous == nil || previous.Reason != p.ready.reason
	setConditions(conditions, next.GetGeneration(), p)
	if equality.Semantic.DeepEqual(observed, next) {
		return nil
	}

	err := r.client.Status().Update(ctx, next)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // The change that got in between starts another pass.
	}
	if err != nil {
		return fmt.Errorf("update status: %w", err)
	}

	for _, e := range p.events {
		r.send(next, corev1.EventTypeNormal, e)
	}
	if newReason {
		severity := corev1.EventTypeNormal
		if p.ready.stalled {
			severity = corev1.EventTypeWarning
		}
		r.send(next, severity, event{p.ready.reason, p.ready.message})
	}
	return nil
}

func (r reconciler) send(about client.Object, severity string, e event) {
	r.recorder.Eventf(about, nil, severity, e.reason, "Reconcile", "%s", truncate(e.message))
}

func setConditions(conditions *[]metav1.Condition, generation int64, p plan) {
	set := func(conditionType string, holds bool, why verdict) {
		status := metav1.ConditionFalse
		if holds {
			status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(conditions, metav1.Condition{
			Type: conditionType, Status: status, ObservedGeneration: generation,
			Reason: why.reason, Message: truncate(why.message),
		})
	}
	set(v1.ConditionReady, p.ready.ok, p.ready)
	set(v1.ConditionAvailable, p.available.ok, p.available)
	if p.rollout != nil {
		set(v1.ConditionRolloutHealthy, p.rollout.ok, *p.rollout)
	}
	if p.ready.stalled {
		set(v1.ConditionStalled, true, p.ready)
	} else {
		meta.RemoveStatusCondition(conditions, v1.ConditionStalled)
	}
}

func truncate(message string) string {
	const ellipsis = "…"
	if len(message) <= maxMessageBytes {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessageBytes-len(ellipsis)], "") + ellipsis
}
