package workload

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

const (
	containerName = "linkfleet"
	scratchVolume = "scratch"
	// imageGroup is the group that the image's user belongs to.
	imageGroup = 65532
)

// Image is the image that holds the linkfleet command.
type Image struct {
	Name       string
	PullPolicy corev1.PullPolicy
	// PullSecrets are looked up in each pod's own namespace.
	PullSecrets []string
	// GPUName is the CUDA variant, and GPURuntimeClass the runtime that it needs, or "".
	GPUName, GPURuntimeClass string
	// TraceEndpoint is the OTLP collector that servers send traces to, or "".
	TraceEndpoint string
}

// ImageOf is the image that one of the operator's pods runs.
func ImageOf(pod *corev1.Pod) (image Image) {
	for _, container := range pod.Spec.Containers {
		if container.Name == containerName {
			image.Name, image.PullPolicy = container.Image, container.ImagePullPolicy
		}
	}
	for _, secret := range pod.Spec.ImagePullSecrets {
		image.PullSecrets = append(image.PullSecrets, secret.Name)
	}
	return image
}

// Process is one linkfleet command and what its pods need.
type Process struct {
	Owner Owner
	// Name is the name of the Deployment or Job.
	Name      string
	Component string
	Revision  string
	Image     Image
	// Args follow "linkfleet". Users' text in them must go through Literal.
	Args []string
	// Reads and Writes map flags to locations, whose claims are mounted.
	Reads, Writes map[string]string
	// All of Secret becomes the environment, and SecretValues add single variables.
	Secret       *v1.LocalReference
	SecretValues map[string]v1.SecretKeyReference
	// Files are mounted as folders below /var/run/linkfleet, by the volumes' names.
	Files []*corev1ac.VolumeApplyConfiguration
	// ServiceAccountToken mounts the token of the namespace's default account.
	ServiceAccountToken bool
	// Requests are the defaults that Resources overrides.
	Requests  corev1.ResourceList
	Resources v1.Resources
	// GPU is nil for a process that runs on CPUs.
	GPU *GPU
}

// Requests returns a list of requests, with the memory rounded up to whole MiB.
func Requests(milliCPU, memoryBytes int64) corev1.ResourceList {
	const mib = 1 << 20
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity((memoryBytes+mib-1)/mib*mib, resource.BinarySI),
	}
}

// Literal keeps Kubernetes from expanding an argument. Otherwise
// $(AWS_SECRET_ACCESS_KEY) in it would be replaced by the secret.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// Flag adds an argument, unless its value is empty.
func (p *Process) Flag(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			p.Args = append(slices.Clip(p.Args), name+"="+Literal(value))
		}
	}
}

func (p Process) labels() map[string]string {
	return p.Owner.labels(map[string]string{
		v1.LabelComponent: p.Component,
		v1.LabelRevision:  p.Revision,
		v1.LabelWorkload:  p.Name,
	})
}

// pod returns a pod that meets the restricted Pod Security level, and its one
// container, for the caller to finish.
func (p Process) pod() (*corev1ac.PodSpecApplyConfiguration, *corev1ac.ContainerApplyConfiguration) {
	pod := corev1ac.PodSpec().
		WithAutomountServiceAccountToken(p.ServiceAccountToken).
		WithEnableServiceLinks(false).
		WithSecurityContext(corev1ac.PodSecurityContext().
			WithRunAsNonRoot(true).
			WithSeccompProfile(corev1ac.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithVolumes(corev1ac.Volume().WithName(scratchVolume).WithEmptyDir(corev1ac.EmptyDirVolumeSource())).
		WithContainers(corev1ac.Container().
			WithName(containerName).
			WithImage(p.Image.Name).WithImagePullPolicy(p.Image.PullPolicy).
			WithCommand("linkfleet").WithArgs(p.Args...).
			WithEnv(
				corev1ac.EnvVar().WithName("TMPDIR").WithValue("/tmp"),
				corev1ac.EnvVar().WithName("LINKFLEET_CACHE").WithValue("/tmp/cache")).
			WithVolumeMounts(corev1ac.VolumeMount().WithName(scratchVolume).WithMountPath("/tmp")).
			WithResources(p.resources()).
			WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
			WithSecurityContext(corev1ac.SecurityContext().
				WithAllowPrivilegeEscalation(false).
				WithReadOnlyRootFilesystem(true).
				WithCapabilities(corev1ac.Capabilities().WithDrop("ALL"))))
	for _, name := range p.Image.PullSecrets {
		pod.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(name))
	}
	container := &pod.Containers[0]
	if p.Secret != nil {
		container.WithEnvFrom(corev1ac.EnvFromSource().WithSecretRef(corev1ac.SecretEnvSource().WithName(p.Secret.Name)))
	}
	for _, name := range slices.Sorted(maps.Keys(p.SecretValues)) {
		container.WithEnv(corev1ac.EnvVar().WithName(name).WithValueFrom(corev1ac.EnvVarSource().WithSecretKeyRef(
			corev1ac.SecretKeySelector().WithName(p.SecretValues[name].Name).WithKey(p.SecretValues[name].Key))))
	}
	for _, volume := range p.Files {
		pod.WithVolumes(volume)
		container.WithVolumeMounts(corev1ac.VolumeMount().WithName(*volume.Name).WithMountPath(filesRoot + *volume.Name).WithReadOnly(true))
	}
	p.addLocations(pod, container)
	return pod, container
}

func (p Process) addLocations(pod *corev1ac.PodSpecApplyConfiguration, container *corev1ac.ContainerApplyConfiguration) {
	readOnly := map[string]bool{}
	add := func(locations map[string]string, reading bool) {
		for _, flag := range slices.Sorted(maps.Keys(locations)) {
			inPod, claim := resolve(locations[flag])
			container.WithArgs(flag + "=" + Literal(inPod))
			if claim != "" {
				readOnly[claim] = reading
			}
		}
	}
	add(p.Reads, true)
	add(p.Writes, false) // last, so that a claim used both ways is writable

	for _, claim := range slices.Sorted(maps.Keys(readOnly)) {
		volume := "claim-" + Hash(claim) // a claim's name need not be a valid volume name
		pod.WithVolumes(corev1ac.Volume().WithName(volume).WithPersistentVolumeClaim(
			corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(claim).WithReadOnly(readOnly[claim])))
		container.WithVolumeMounts(corev1ac.VolumeMount().
			WithName(volume).WithMountPath(mountRoot + "/" + claim).WithReadOnly(readOnly[claim]))
		if !readOnly[claim] {
			pod.SecurityContext.WithFSGroup(imageGroup).WithFSGroupChangePolicy(corev1.FSGroupChangeOnRootMismatch)
		}
	}
}

func (p Process) resources() *corev1ac.ResourceRequirementsApplyConfiguration {
	requests, limits := corev1.ResourceList{}, resourceList(p.Resources.Limits)
	for name, quantity := range p.Requests {
		// A default request could exceed the limit. Without one, Kubernetes
		// requests the limit.
		if _, limited := limits[name]; !limited {
			requests[name] = quantity
		}
	}
	maps.Copy(requests, resourceList(p.Resources.Requests))
	resources := corev1ac.ResourceRequirements().WithRequests(requests)
	if len(limits) > 0 {
		resources.WithLimits(limits)
	}
	return resources
}

func resourceList(amounts v1.Amounts) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range map[corev1.ResourceName]*resource.Quantity{
		corev1.ResourceCPU:              amounts.CPU,
		corev1.ResourceMemory:           amounts.Memory,
		corev1.ResourceEphemeralStorage: amounts.EphemeralStorage,
	} {
		if amount != nil {
			list[name] = *amount
		}
	}
	return list
}
