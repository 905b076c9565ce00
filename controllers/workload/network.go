package workload

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

const (
	// HTTPPort and grpcPort have a router's public API.
	HTTPPort, grpcPort = 8080, 9090
	// AdminPort has any server's health checks, metrics and load.
	AdminPort = 8081
	// fleetPort takes gRPC calls from the other pods of the fleet, over mutual TLS.
	fleetPort = 9091
)

// PublicService exposes the API of the selected routers.
func PublicService(owner Owner, name string, selector map[string]string) *corev1ac.ServiceApplyConfiguration {
	return service(owner, name, corev1ac.ServiceSpec().WithSelector(selector).WithPorts(servicePort("http", HTTPPort), servicePort("grpc", grpcPort)))
}

// FleetService publishes each ready pod's address, so that callers balance calls rather than connections.
func FleetService(owner Owner, name string, selector map[string]string) *corev1ac.ServiceApplyConfiguration {
	return service(owner, name, corev1ac.ServiceSpec().WithSelector(selector).WithClusterIP(corev1.ClusterIPNone).WithPorts(servicePort("fleet", fleetPort)))
}

func service(owner Owner, name string, spec *corev1ac.ServiceSpecApplyConfiguration) *corev1ac.ServiceApplyConfiguration {
	return corev1ac.Service(name, owner.GetNamespace()).WithLabels(owner.labels(nil)).WithOwnerReferences(owner.reference()).WithSpec(spec)
}

func servicePort(name string, port int32) *corev1ac.ServicePortApplyConfiguration {
	return corev1ac.ServicePort().WithName(name).WithPort(port).WithProtocol(corev1.ProtocolTCP)
}

// NetworkPolicy lets only Linkfleet's pods of the same namespace reach the fleet
// port of an owner's pods. The other ports have a token, or show no one's text.
func NetworkPolicy(owner Owner) *networkingv1ac.NetworkPolicyApplyConfiguration {
	ports := func(numbers ...int32) *networkingv1ac.NetworkPolicyIngressRuleApplyConfiguration {
		rule := networkingv1ac.NetworkPolicyIngressRule()
		for _, number := range numbers {
			rule.WithPorts(networkingv1ac.NetworkPolicyPort().WithProtocol(corev1.ProtocolTCP).WithPort(intstr.FromInt32(number)))
		}
		return rule
	}
	open, suffix := []int32{AdminPort}, "-index"
	if owner.Label == v1.LabelLinker {
		open, suffix = append(open, HTTPPort, grpcPort), "-linker"
	}
	fleet := networkingv1ac.NetworkPolicyPeer().WithPodSelector(metav1ac.LabelSelector().WithMatchLabels(map[string]string{labelName: appName}))
	return networkingv1ac.NetworkPolicy(owner.GetName()+suffix, owner.GetNamespace()).
		WithLabels(owner.labels(nil)).WithOwnerReferences(owner.reference()).
		WithSpec(networkingv1ac.NetworkPolicySpec().
			WithPodSelector(metav1ac.LabelSelector().WithMatchLabels(map[string]string{owner.Label: owner.GetName()})).
			WithPolicyTypes(networkingv1.PolicyTypeIngress).
			WithIngress(ports(fleetPort).WithFrom(fleet), ports(open...)))
}

// Host is a Service's name in the cluster's DNS.
func Host(namespace, service string) string { return service + "." + namespace + ".svc" }

// FleetTarget is how one pod names those behind a FleetService.
func FleetTarget(namespace, service string) string {
	return fmt.Sprintf("dns:///%s:%d", Host(namespace, service), fleetPort)
}

// URL is a Linker's HTTP address inside the cluster.
func URL(linker *v1.Linker) string {
	scheme := "http"
	if linker.Spec.API.TLSSecretRef != nil {
		scheme = "https"
	}
	return fmt.Sprintf("%s://%s:%d", scheme, Host(linker.Namespace, linker.Name), HTTPPort)
}

// ServingRouters names the FleetService of a Linker's serving revision.
func ServingRouters(linker string) string { return linker + "-routers" }
