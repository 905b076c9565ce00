package workload

import (
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

const (
	// startupSeconds is long because a server listens only once it has
	// downloaded and loaded its files, which can be tens of gigabytes.
	startupSeconds = 3600
	// dnsSeconds is how long cluster DNS commonly caches an answer. A pod is
	// replaced only once its successor has been ready for that long, so that
	// a router that looks the Service up again finds the successor.
	dnsSeconds = 30
	// graceSeconds covers the drain and the requests still running after it.
	graceSeconds = 60
)

// Server is a Process that serves gRPC and HTTP from identical pods.
type Server struct {
	Process
	Replicas int32
	// Downtime lets a change of template stop the only replica, to free its GPU.
	Downtime bool
	// Labels are added to the Process's own.
	Labels map[string]string
}

// Selector matches the pods of the Deployment or Job of that name.
func Selector(name string) map[string]string {
	return map[string]string{v1.LabelWorkload: name}
}

func (s Server) labels() map[string]string {
	labels := s.Process.labels()
	maps.Copy(labels, s.Labels)
	return labels
}

// Deployment runs the server. A change replaces its pods without lowering the
// number that are ready, or on GPUs by one: the new pod may need the old one's card.
func (s Server) Deployment() *appsv1ac.DeploymentApplyConfiguration {
	var unavailable int32
	if s.GPU != nil && (s.Replicas > 1 || s.Downtime) {
		unavailable = 1
	}
	s.JoinFleet()
	pod, container := s.pod()
	pod.WithTerminationGracePeriodSeconds(graceSeconds).WithAffinity(s.spread())
	if s.Image.TraceEndpoint != "" {
		container.WithEnv(corev1ac.EnvVar().WithName("OTEL_EXPORTER_OTLP_ENDPOINT").WithValue(s.Image.TraceEndpoint),
			corev1ac.EnvVar().WithName("OTEL_SERVICE_NAME").WithValue("linkfleet-"+s.Component))
	}
	listen := func(flag, name string, port int32) {
		container.WithArgs(fmt.Sprintf("%s=:%d", flag, port)).WithPorts(corev1ac.ContainerPort().WithName(name).WithContainerPort(port))
	}
	if s.Component == v1.ComponentRouter {
		listen("--http", "http", HTTPPort)
		listen("--grpc", "grpc", grpcPort)
		listen("--fleet-grpc", "fleet", fleetPort)
	} else {
		container.WithArgs("--http=")
		listen("--grpc", "fleet", fleetPort)
	}
	listen("--admin", "admin", AdminPort)
	container.WithArgs("--drain=5s").
		WithStartupProbe(probe("/healthz", 2, startupSeconds/2)).
		WithReadinessProbe(probe("/readyz", 2, 3)).
		WithLivenessProbe(probe("/healthz", 10, 6))
	template := s.template(s.labels(), pod)

	return appsv1ac.Deployment(s.Name, s.Owner.GetNamespace()).
		WithLabels(s.labels()).WithOwnerReferences(s.Owner.reference()).
		WithAnnotations(map[string]string{TemplateAnnotation: Hash(template)}).
		WithSpec(appsv1ac.DeploymentSpec().
			WithReplicas(s.Replicas).
			WithSelector(metav1ac.LabelSelector().WithMatchLabels(Selector(s.Name))).
			WithMinReadySeconds(dnsSeconds).
			WithProgressDeadlineSeconds(startupSeconds).
			WithRevisionHistoryLimit(1).
			WithStrategy(appsv1ac.DeploymentStrategy().
				WithType(appsv1.RollingUpdateDeploymentStrategyType).
				WithRollingUpdate(appsv1ac.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(unavailable)))).
			WithTemplate(template))
}

func probe(path string, periodSeconds, failures int32) *corev1ac.ProbeApplyConfiguration {
	return corev1ac.Probe().
		WithHTTPGet(corev1ac.HTTPGetAction().WithPath(path).WithPort(intstr.FromString("admin"))).
		WithPeriodSeconds(periodSeconds).WithFailureThreshold(failures).WithTimeoutSeconds(5)
}

// spread keeps replicas apart, so that one failure takes only one, and with
// less weight the shards of a revision, since each query runs on all at once.
// These are preferences: a cluster of one node still works.
func (s Server) spread() *corev1ac.AffinityApplyConfiguration {
	apart := func(weight int32, topology string, labels map[string]string) *corev1ac.WeightedPodAffinityTermApplyConfiguration {
		return corev1ac.WeightedPodAffinityTerm().WithWeight(weight).WithPodAffinityTerm(corev1ac.PodAffinityTerm().
			WithTopologyKey(topology).WithLabelSelector(metav1ac.LabelSelector().WithMatchLabels(labels)))
	}
	siblings := map[string]string{s.Owner.Label: s.Owner.GetName(), v1.LabelComponent: s.Component, v1.LabelRevision: s.Revision}
	return corev1ac.Affinity().WithPodAntiAffinity(corev1ac.PodAntiAffinity().
		WithPreferredDuringSchedulingIgnoredDuringExecution(
			apart(100, corev1.LabelHostname, Selector(s.Name)),
			apart(50, corev1.LabelTopologyZone, Selector(s.Name)),
			apart(5, corev1.LabelHostname, siblings)))
}

// DisruptionBudget lets a drain take one of the server's pods at a time.
func (s Server) DisruptionBudget() *policyv1ac.PodDisruptionBudgetApplyConfiguration {
	return policyv1ac.PodDisruptionBudget(s.Name, s.Owner.GetNamespace()).
		WithLabels(s.labels()).WithOwnerReferences(s.Owner.reference()).
		WithSpec(policyv1ac.PodDisruptionBudgetSpec().
			WithSelector(metav1ac.LabelSelector().WithMatchLabels(Selector(s.Name))).
			WithMaxUnavailable(intstr.FromInt32(1)).
			WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow))
}

// Service is the server's FleetService.
func (s Server) Service() *corev1ac.ServiceApplyConfiguration {
	return FleetService(s.Owner, s.Name, Selector(s.Name)).WithLabels(s.labels())
}
