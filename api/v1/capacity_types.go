package v1

import "k8s.io/utils/ptr"

// GPU is the device that each pod gets to itself.
type GPU struct {
	// product is words that the card's name must hold, such as A100 or "A100 80GB". Empty means any.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9 ]*$`
	Product string `json:"product,omitempty"`

	// mig asks for a slice of this profile, such as 3g.20gb, instead of a whole card.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:Pattern=`^[1-7]g\.[0-9]+gb$`
	MIG string `json:"mig,omitempty"`

	// allocation is how the cluster hands out GPUs: by NVIDIA's DevicePlugin, the default, or its DRA driver.
	// +optional
	// +kubebuilder:validation:Enum=DevicePlugin;DRA
	Allocation string `json:"allocation,omitempty"`
}

// AllocationDRA is the GPU.Allocation that makes ResourceClaims.
const AllocationDRA = "DRA"

// IndexGPU is the device of each shard.
type IndexGPU struct {
	GPU `json:",inline"`

	// withEncoder also runs an encoder on each shard's device. A Linker with no
	// gpu of its own then uses those, and has none. It is meant for a single Linker.
	// +optional
	WithEncoder bool `json:"withEncoder,omitempty"`
}

// Autoscaling lets the operator choose a number of pods from their load.
//
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not exceed maxReplicas"
type Autoscaling struct {
	// minReplicas may be 0 for encoders and shards, which then stop when no request comes.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	MinReplicas int32 `json:"minReplicas"`

	// maxReplicas bounds the cost.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	MaxReplicas int32 `json:"maxReplicas"`

	// targetGPUUtilization is the percentage of its time that a pod should be
	// busy. On a CPU or a MIG slice, the pod's own meter stands in for the GPU's.
	// +optional
	// +kubebuilder:default=70
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=95
	TargetGPUUtilization int32 `json:"targetGPUUtilization,omitempty"`

	// scaleDownSeconds is how long the load must stay lower before pods are removed.
	// +optional
	// +kubebuilder:default=180
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=86400
	ScaleDownSeconds int32 `json:"scaleDownSeconds,omitempty"`
}

// Replicas is the number of pods to run: the autoscaler's choice within its
// bounds or, if there is no autoscaling, the fixed number. Each defaults to 1.
func (a *Autoscaling) Replicas(chosen, fixed *int32) int32 {
	if a == nil {
		return ptr.Deref(fixed, 1)
	}
	return min(max(ptr.Deref(chosen, 1), a.MinReplicas), a.MaxReplicas)
}

// Sleeps reports whether the count may reach zero.
func (a *Autoscaling) Sleeps() bool { return a != nil && a.MinReplicas == 0 }

// ShardReplicas is the number of pods that each shard of the current revision should have.
func (e *EntityIndex) ShardReplicas() int32 {
	return e.Spec.Autoscaling.Replicas(e.Status.DesiredReplicas, e.Spec.Replicas)
}

// EncoderReplicas is the number of encoders that the serving revision should have.
func (l *Linker) EncoderReplicas() int32 {
	return l.Spec.Autoscaling.Replicas(l.Status.DesiredReplicas, l.Spec.Replicas)
}

// RouterReplicas is the number of routers that each revision should have.
func (l *Linker) RouterReplicas() int32 {
	return l.Spec.Router.Autoscaling.Replicas(l.Status.DesiredRouters, l.Spec.Router.Replicas)
}
