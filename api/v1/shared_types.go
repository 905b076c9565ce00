package v1

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Location is a file or folder in a bucket (s3://, gs:// or azblob://, with
// gocloud.dev's query options) or on a PersistentVolumeClaim of the resource's
// namespace (pvc://claim/path).
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=1024
// +kubebuilder:validation:XValidation:rule=`self.matches('^((s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$')`,message="must be s3://bucket/path, gs://bucket/path, azblob://container/path or pvc://claim/path; credentials belong in secretRef"
// +kubebuilder:validation:XValidation:rule=`!self.matches('/[.][.]([/?]|$)')`,message="must not contain a '..' segment"
type Location string

// Fraction is a decimal from 0 to 1, as text, since Kubernetes' APIs avoid floats.
//
// +kubebuilder:validation:MaxLength=12
// +kubebuilder:validation:XValidation:rule="self.matches('^(0([.][0-9]+)?|1([.]0+)?)$')",message=`must be a decimal from 0 to 1, such as "0.4"`
type Fraction string

// NewFraction rounds to four decimals.
func NewFraction(value float64) Fraction { return Fraction(strconv.FormatFloat(value, 'f', 4, 64)) }

// Value is 0 for a Fraction that is not set.
func (f Fraction) Value() float64 {
	value, _ := strconv.ParseFloat(string(f), 64) // The schema admits only numbers.
	return value
}

// LocalReference names an object in the resource's own namespace.
type LocalReference struct {
	// name is the object's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Resources overrides a container's requests and limits. A resource that is in
// neither keeps its default request.
type Resources struct {
	// requests is what the scheduler reserves for each pod.
	// +optional
	Requests Amounts `json:"requests,omitzero"`

	// limits caps each pod. A CPU limit also sets its number of threads.
	// +optional
	Limits Amounts `json:"limits,omitzero"`
}

// Amounts is how much of each resource a pod may use.
// ---
// The stock schema of a quantity admits text that does not parse, such as
// 1e1.5. One such object would stop the operator from listing any.
type Amounts struct {
	// cpu is in cores.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$')",message="must be an amount such as 2, 500m or 4Gi"
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// memory is in bytes.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$')",message="must be an amount such as 2, 500m or 4Gi"
	Memory *resource.Quantity `json:"memory,omitempty"`

	// ephemeral-storage is in bytes. It holds the files that a pod downloads.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]+([.][0-9]+)?(m|k|Ki|[MGT]i?)?$')",message="must be an amount such as 2, 500m or 4Gi"
	EphemeralStorage *resource.Quantity `json:"ephemeral-storage,omitempty"`
}
