// Package controllers reconciles EntityIndexes and Linkers.
//
// A pass observes the cluster, computes a plan with a pure function, applies
// the plan's objects, and reports its status.
//
// The status is the operator's only memory. A plan records a decision in the
// next status, but derives its objects from the status that was observed. So
// nothing is acted on before it is stored, and the operator may stop at any
// point. Writing the status starts the pass that acts on it.
package controllers

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// +kubebuilder:rbac:groups=linkfleet.dev,resources=entityindexes;linkers,verbs=get;list;watch
// +kubebuilder:rbac:groups=linkfleet.dev,resources=entityindexes/status;linkers/status;entityindexes/finalizers;linkers/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// reconciler is what the two controllers share.
type reconciler struct {
	client client.Client
	// live reads past the cache. Custom resources are read this way, because
	// a stale status would undo a decision or miss a pin.
	live     client.Reader
	recorder events.EventRecorder
	image    workload.Image
}

// NewScheme returns the kinds that the controllers read and write.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(v1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, policyv1.AddToScheme)
	return scheme, kinds.AddToScheme(scheme)
}

// NewManager returns a manager with both controllers, whose pods run image.
func NewManager(config *rest.Config, options ctrl.Options, image workload.Image) (ctrl.Manager, error) {
	var err error
	if options.Scheme, err = NewScheme(); err != nil {
		return nil, err
	}
	// Memory follows the size of the fleets, not that of the cluster.
	options.Cache = cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{v1.LabelManagedBy: v1.ManagedBy}),
		DefaultTransform:     cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&v1.EntityIndex{}: {Label: labels.Everything()},
			&v1.Linker{}:      {Label: labels.Everything()},
		},
	}
	options.Controller.MaxConcurrentReconciles = 4
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster (are the CRDs installed?): %w", err)
	}

	shared := reconciler{manager.GetClient(), manager.GetAPIReader(), manager.GetEventRecorder(v1.ManagedBy), image}
	linkers := linkerReconciler{shared}
	return manager, errors.Join(
		controllerFor(manager, &v1.EntityIndex{}, v1.LabelIndex).
			Watches(&v1.Linker{}, handler.EnqueueRequestsFromMapFunc(pinnedIndexes)).
			Complete(indexReconciler{shared}),
		controllerFor(manager, &v1.Linker{}, v1.LabelLinker).
			Watches(&v1.EntityIndex{}, handler.EnqueueRequestsFromMapFunc(linkers.usersOf)).
			Complete(linkers))
}

// controllerFor watches a kind, the objects it owns, and their pods.
func controllerFor(manager ctrl.Manager, kind client.Object, ownerLabel string) *builder.Builder {
	ownerOfPod := func(_ context.Context, pod client.Object) []ctrl.Request {
		if name, ok := pod.GetLabels()[ownerLabel]; ok {
			return []ctrl.Request{request(pod.GetNamespace(), name)}
		}
		return nil
	}
	return ctrl.NewControllerManagedBy(manager).For(kind).
		Owns(&appsv1.Deployment{}).Owns(&batchv1.Job{}).Owns(&corev1.Service{}).Owns(&policyv1.PodDisruptionBudget{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(ownerOfPod))
}

func request(namespace, name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}
}
