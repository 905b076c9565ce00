package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

const (
	kindDeployment = "Deployment"
	kindJob        = "Job"
	kindService    = "Service"
	kindBudget     = "PodDisruptionBudget"
	kindPolicy     = "NetworkPolicy"
	// kindClaimTemplate is a child only in a cluster that has it: from 1.34.
	kindClaimTemplate = "ResourceClaimTemplate"
)

// childKinds are the kinds that the operator makes, with their API versions.
var childKinds = map[string]schema.GroupVersion{
	kindDeployment: appsv1.SchemeGroupVersion,
	kindJob:        batchv1.SchemeGroupVersion,
	kindService:    corev1.SchemeGroupVersion,
	kindBudget:     policyv1.SchemeGroupVersion,
	kindPolicy:     networkingv1.SchemeGroupVersion,
}

type objectKey struct{ kind, name string }

func keyOf(object workload.Object) objectKey { return objectKey{*object.GetKind(), *object.GetName()} }

// children is what exists for one EntityIndex or Linker.
type children struct {
	owner   workload.Owner
	at      time.Time
	objects map[objectKey]client.Object
	// pods are listed under their Deployment's or Job's name, newest first.
	pods map[string][]*corev1.Pod
}

func (r reconciler) observeChildren(ctx context.Context, owner workload.Owner) (children, error) {
	found := children{owner: owner, at: time.Now(), objects: map[objectKey]client.Object{}, pods: map[string][]*corev1.Pod{}}
	labelled := []client.ListOption{client.InNamespace(owner.GetNamespace()), client.MatchingLabels{owner.Label: owner.GetName()}}

	for kind, version := range r.kinds {
		list, err := r.client.Scheme().New(version.WithKind(kind + "List"))
		if err != nil {
			return children{}, err
		}
		if err := r.client.List(ctx, list.(client.ObjectList), labelled...); err != nil {
			return children{}, fmt.Errorf("list %ss: %w", kind, err)
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if object := item.(client.Object); metav1.IsControlledBy(object, owner) {
				found.objects[objectKey{kind, object.GetName()}] = object
			}
			return nil
		})
		if err != nil {
			return children{}, err
		}
	}

	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, labelled...); err != nil {
		return children{}, fmt.Errorf("list pods: %w", err)
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return newestFirst(&a, &b) })
	for i := range pods.Items {
		name := pods.Items[i].Labels[v1.LabelWorkload]
		found.pods[name] = append(found.pods[name], &pods.Items[i])
	}
	return found, nil
}

func (c children) deployment(name string) *appsv1.Deployment {
	deployment, _ := c.objects[objectKey{kindDeployment, name}].(*appsv1.Deployment)
	return deployment
}

func (c children) job(name string) *batchv1.Job {
	job, _ := c.objects[objectKey{kindJob, name}].(*batchv1.Job)
	return job
}

// couldHaveRun reports whether a namespace/name is one that a Deployment among them gives its pods.
func (c children) couldHaveRun(pod string) bool {
	// Kubernetes cuts the stem of a generated name at this length.
	const stem = 58
	name, inNamespace := strings.CutPrefix(pod, c.owner.GetNamespace()+"/")
	for key := range c.objects {
		if prefix := key.name + "-"; inNamespace && key.kind == kindDeployment && strings.HasPrefix(name, prefix[:min(len(prefix), stem)]) {
			return true
		}
	}
	return false
}

func (c children) hasLivePods(name string) bool { return slices.ContainsFunc(c.pods[name], isLive) }

func isLive(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

func newestFirst(a, b *corev1.Pod) int {
	return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

func (c children) checkServer(server workload.Server) workload.ServerHealth {
	return server.Check(c.deployment(server.Name), c.pods[server.Name])
}

// fleetHealth is the state of servers that can only answer together.
type fleetHealth struct {
	// leastReady counts the ready pods of the server that has fewest.
	leastReady int32
	// available holds if each server has a ready pod, complete if it has all.
	available, complete verdict
}

func (c children) checkFleet(revision string, servers ...workload.Server) fleetHealth {
	fleet := fleetHealth{available: serving(revision), complete: serving(revision)}
	for i, server := range servers {
		health := c.checkServer(server)
		if i == 0 || health.Ready < fleet.leastReady {
			fleet.leastReady = health.Ready
		}
		if health.Problem == "" {
			continue
		}
		problem := waiting(v1.ReasonPodsNotReady, "Deployment %s: %s", server.Name, health.Problem)
		if health.Ready == 0 && server.Replicas > 0 && fleet.available.ok {
			fleet.available = problem
		}
		if health.Stuck {
			fleet.complete = stalled(v1.ReasonPodsStuck, "%s", problem.message)
		} else if fleet.complete.ok {
			fleet.complete = problem
		}
	}
	return fleet
}

// broken says why the fleet's pods will not start, or is "".
func (f fleetHealth) broken() string {
	if f.complete.reason == v1.ReasonPodsStuck {
		return truncate(f.complete.message)
	}
	return ""
}
