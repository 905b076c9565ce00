package workload

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	resourceac "k8s.io/client-go/applyconfigurations/resource/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
)

const claimName = "gpu"

// GPU is the device that each of a Process's pods gets.
type GPU struct {
	placement.Need
	// Claimed is set under DRA, where the scheduler picks the device by a ClaimTemplate.
	Claimed bool
}

// NewGPU returns nil if spec is.
func NewGPU(spec *v1.GPU, bytes int64) *GPU {
	if spec == nil {
		return nil
	}
	return &GPU{placement.Need{Product: spec.Product, Profile: spec.MIG, Bytes: bytes}, spec.Allocation == v1.AllocationDRA}
}

// template finishes a pod. The node is chosen for each pod while a gate holds it
// back, and is no part of the template: a change of plan then replaces no other pod.
func (p Process) template(labels map[string]string, pod *corev1ac.PodSpecApplyConfiguration) *corev1ac.PodTemplateSpecApplyConfiguration {
	template := corev1ac.PodTemplateSpec().WithLabels(labels).WithSpec(pod)
	if p.GPU == nil {
		return template
	}
	container := pod.Containers[0].WithImage(p.Image.GPUName).WithArgs("--gpu")
	pod.WithTolerations(corev1ac.Toleration().WithKey(placement.WholeCard).WithOperator(corev1.TolerationOpExists))
	if p.Image.GPURuntimeClass != "" {
		pod.WithRuntimeClassName(p.Image.GPURuntimeClass)
	}
	if p.GPU.Claimed {
		pod.WithResourceClaims(corev1ac.PodResourceClaim().WithName(claimName).WithResourceClaimTemplateName(p.Name))
		container.Resources.WithClaims(corev1ac.ResourceClaim().WithName(claimName))
		return template
	}
	limits := resourceList(p.Resources.Limits)
	limits[placement.Resource(p.GPU.Profile)] = resource.MustParse("1")
	container.Resources.WithLimits(limits)
	pod.WithSchedulingGates(corev1ac.PodSchedulingGate().WithName(v1.PlacementGate))
	need, _ := json.Marshal(p.GPU.Need) // Plain fields cannot fail.
	return template.WithAnnotations(map[string]string{v1.AnnotationNeed: string(need)})
}

// NeedOf returns what device a pod waits for or has, if the operator chooses its node.
func NeedOf(pod *corev1.Pod) (need placement.Need, placed bool) {
	err := json.Unmarshal([]byte(pod.Annotations[v1.AnnotationNeed]), &need)
	return need, err == nil
}

// ClaimTemplate selects a device of NVIDIA's DRA driver that fits, and is none of some sick ones.
func (p Process) ClaimTemplate(sick []string) *resourceac.ResourceClaimTemplateApplyConfiguration {
	const attributes = `device.attributes["gpu.nvidia.com"]`
	class := "gpu.nvidia.com"
	rules := []string{fmt.Sprintf(`device.capacity["gpu.nvidia.com"].memory.compareTo(quantity("%d")) >= 0`, p.GPU.Bytes)}
	for _, word := range placement.Words(p.GPU.Product) {
		rules = append(rules, fmt.Sprintf("%s.productName.matches(%q)", attributes, `(?i)\b`+word+`\b`))
	}
	if p.GPU.Profile != "" {
		class, rules = "mig.nvidia.com", append(rules, fmt.Sprintf("%s.profile == %q", attributes, p.GPU.Profile))
	}
	if len(sick) > 0 {
		list, _ := json.Marshal(sick) // JSON's strings are CEL's too.
		rules = append(rules, fmt.Sprintf("!(%s.uuid in %s)", attributes, list))
	}
	spec := resourceac.ResourceClaimTemplateSpec().WithSpec(resourceac.ResourceClaimSpec().WithDevices(resourceac.DeviceClaim().WithRequests(
		resourceac.DeviceRequest().WithName(claimName).WithExactly(resourceac.ExactDeviceRequest().WithDeviceClassName(class).WithSelectors(
			resourceac.DeviceSelector().WithCEL(resourceac.CELDeviceSelector().WithExpression(strings.Join(rules, " && "))))))))
	return resourceac.ResourceClaimTemplate(p.Name, p.Owner.GetNamespace()).
		WithLabels(p.labels()).WithOwnerReferences(p.Owner.reference()).
		WithAnnotations(map[string]string{TemplateAnnotation: Hash(spec)}).WithSpec(spec)
}
