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
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// +kubebuilder:rbac:groups=linkfleet.dev,resources=entityindexes;linkers;gpunodes,verbs=get;list;watch
// +kubebuilder:rbac:groups=linkfleet.dev,resources=entityindexes/status;linkers/status;entityindexes/finalizers;linkers/finalizers,verbs=update
// +kubebuilder:rbac:groups=linkfleet.dev,resources=entityindexes/status;linkers/status,verbs=patch
// +kubebuilder:rbac:groups=linkfleet.dev,resources=entityindexes,verbs=patch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=linkfleet-fleet-tls,verbs=get;update;delete
// +kubebuilder:rbac:groups=resource.k8s.io,resources=resourceclaimtemplates,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// reconciler is what the controllers share.
type reconciler struct {
	client client.Client
	// live reads past the cache. Custom resources are read this way, because
	// a stale status would undo a decision or miss a pin.
	live     client.Reader
	recorder events.EventRecorder
	image    workload.Image
	// kinds are the childKinds that this cluster has.
	kinds map[string]schema.GroupVersion
	// applied has, for each child's UID, its version and what was last applied to that.
	applied *utilcache.Expiring
}

// NewScheme returns the kinds that the controllers read and write.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(v1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme,
		policyv1.AddToScheme, networkingv1.AddToScheme, resourcev1.AddToScheme)
	return scheme, kinds.AddToScheme(scheme)
}

// NewManager returns a manager with the controllers, whose pods run image.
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
			&v1.GPUNode{}:     {Label: labels.Everything()},
			&corev1.Node{}:    {Label: labels.Everything(), Transform: slimNode},
		},
	}
	options.Controller.MaxConcurrentReconciles = 4
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, fmt.Errorf("connect to the cluster (are the CRDs installed?): %w", err)
	}

	shared := reconciler{manager.GetClient(), manager.GetAPIReader(), manager.GetEventRecorder(v1.ManagedBy), image, maps.Clone(childKinds), utilcache.NewExpiring()}
	if _, err := manager.GetRESTMapper().RESTMapping(schema.GroupKind{Group: resourcev1.GroupName, Kind: kindClaimTemplate}, "v1"); err == nil {
		shared.kinds[kindClaimTemplate] = resourcev1.SchemeGroupVersion
	} else if !meta.IsNoMatchError(err) {
		return nil, err
	}
	linkers := linkerReconciler{shared}
	wholeCluster := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{request("", "gpus")} })
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []ctrl.Request {
		return []ctrl.Request{request(o.GetNamespace(), v1.FleetSecret)}
	})
	return manager, errors.Join(
		shared.controllerFor(manager, &v1.EntityIndex{}, v1.LabelIndex).
			Watches(&v1.Linker{}, handler.EnqueueRequestsFromMapFunc(indexesOf)).
			Complete(indexReconciler{shared}),
		shared.controllerFor(manager, &v1.Linker{}, v1.LabelLinker).
			Watches(&v1.EntityIndex{}, handler.EnqueueRequestsFromMapFunc(linkers.usersOf)).
			Complete(linkers),
		ctrl.NewControllerManagedBy(manager).Named("placement").
			Watches(&corev1.Pod{}, wholeCluster, builder.WithPredicates(predicate.NewPredicateFuncs(needsGPU))).
			Watches(&v1.GPUNode{}, wholeCluster, builder.WithPredicates(predicate.NewPredicateFuncs(hasSickCard))).
			Complete(&placer{reconciler: shared}),
		ctrl.NewControllerManagedBy(manager).Named("credentials").WithEventFilter(predicate.GenerationChangedPredicate{}).
			Watches(&v1.EntityIndex{}, itsNamespace).Watches(&v1.Linker{}, itsNamespace).
			Complete(credentials{shared}),
		metrics.Registry.Register(conditionMetrics{manager.GetClient()}),
		manager.Add(&scaler{reconciler: shared}))
}

func needsGPU(pod client.Object) bool { return pod.GetAnnotations()[v1.AnnotationNeed] != "" }

// hasSickCard picks the reports that cannot wait for the placer's next round.
func hasSickCard(report client.Object) bool {
	return slices.ContainsFunc(report.(*v1.GPUNode).Status.Cards, func(card v1.Card) bool { return card.Health == v1.Unhealthy })
}

// slimNode keeps only what placement reads.
func slimNode(object any) (any, error) {
	if node, is := object.(*corev1.Node); is {
		node.ManagedFields, node.Annotations, node.Status = nil, nil, corev1.NodeStatus{Allocatable: node.Status.Allocatable}
	}
	return object, nil
}

// controllerFor watches a kind, the objects it owns, and their pods.
func (r reconciler) controllerFor(manager ctrl.Manager, kind client.Object, ownerLabel string) *builder.Builder {
	ownerOfPod := func(_ context.Context, pod client.Object) []ctrl.Request {
		if name, ok := pod.GetLabels()[ownerLabel]; ok {
			return []ctrl.Request{request(pod.GetNamespace(), name)}
		}
		return nil
	}
	controller := ctrl.NewControllerManagedBy(manager).For(kind)
	if _, served := r.kinds[kindClaimTemplate]; served {
		controller.Owns(&resourcev1.ResourceClaimTemplate{})
	}
	return controller.
		Owns(&appsv1.Deployment{}).Owns(&batchv1.Job{}).Owns(&corev1.Service{}).Owns(&policyv1.PodDisruptionBudget{}).Owns(&networkingv1.NetworkPolicy{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(ownerOfPod))
}

func request(namespace, name string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}
}
