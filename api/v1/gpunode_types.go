package v1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// ReportInterval is the longest that an agent waits between reports.
	ReportInterval = 20 * time.Second
	// ReportLifetime is how long a report counts.
	ReportLifetime = time.Minute
)

// GPUNode is what the agent on the Node of the same name sees through NVML.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:printcolumn:name="Product",type=string,JSONPath=`.status.cards[0].product`
// +kubebuilder:printcolumn:name="Summary",type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name="Reported",type=date,JSONPath=`.status.reportedAt`
type GPUNode struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// status is the agent's report.
	// +optional
	Status GPUNodeStatus `json:"status,omitzero"`
}

// GPUNodeStatus is one report. A value that could not be read is absent, never zero.
type GPUNodeStatus struct {
	// reportedAt is when the cards were read.
	// +required
	ReportedAt metav1.Time `json:"reportedAt"`

	// summary counts the cards by health, or says why there are none.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Summary string `json:"summary,omitempty"`

	// cards are in NVML's order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Cards []Card `json:"cards,omitempty"`
}

// Health says whether a card may be given work.
//
// +kubebuilder:validation:Enum=Healthy;Unhealthy;Unknown
type Health string

// The states of a card. Work leaves only one that is known to be Unhealthy.
const (
	Healthy       Health = "Healthy"
	Unhealthy     Health = "Unhealthy"
	UnknownHealth Health = "Unknown"
)

// Card is one GPU.
type Card struct {
	Device `json:",inline"`

	// product is NVML's name for it.
	// +optional
	Product string `json:"product,omitempty"`

	// health follows its Xid events and ECC errors.
	// +required
	Health Health `json:"health"`

	// reason says why it is not Healthy.
	// +optional
	Reason string `json:"reason,omitempty"`

	// utilization is the percentage of time in which any kernel ran. MIG has none.
	// +optional
	Utilization *int32 `json:"utilization,omitempty"`

	// mig is set if the card is handed out only in slices.
	// +optional
	MIG bool `json:"mig,omitempty"`

	// slices are its MIG devices.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Slices []Slice `json:"slices,omitempty"`
}

// Slice is a MIG device.
type Slice struct {
	Device `json:",inline"`

	// profile is such as 3g.20gb.
	// +required
	Profile string `json:"profile"`
}

// Device is what a pod can be given: a card or a slice.
type Device struct {
	// uuid is NVML's.
	// +optional
	UUID string `json:"uuid,omitempty"`

	// memoryBytes is all its memory.
	// +optional
	MemoryBytes *int64 `json:"memoryBytes,omitempty"`

	// freeBytes is the memory that no process holds.
	// +optional
	FreeBytes *int64 `json:"freeBytes,omitempty"`

	// pod is the namespace/name that the kubelet has given it to.
	// +optional
	Pod string `json:"pod,omitempty"`
}

// Devices returns the card's slices of a profile or, for "", the card itself unless it is sliced.
func (c Card) Devices(profile string) (devices []Device) {
	if profile == "" && !c.MIG {
		return []Device{c.Device}
	}
	for _, slice := range c.Slices {
		if slice.Profile == profile {
			devices = append(devices, slice.Device)
		}
	}
	return devices
}

// Serves reports whether a pod has the card or a slice of it.
func (c Card) Serves(pod string) bool {
	for _, slice := range c.Slices {
		if slice.Pod == pod {
			return true
		}
	}
	return c.Pod == pod
}

// GPUNodeList is a list of GPUNodes.
//
// +kubebuilder:object:root=true
type GPUNodeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []GPUNode `json:"items"`
}
