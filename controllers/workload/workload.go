// Package workload builds the Kubernetes objects that run linkfleet's
// processes, and reads their health. It makes no API calls and no decisions.
package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// TemplateAnnotation holds the hash of the pod template that was applied. The
// stored template cannot be compared, because the API server adds to it.
const TemplateAnnotation = "linkfleet.dev/template-hash"

const labelName, appName = "app.kubernetes.io/name", "linkfleet"

// Object is an object to be applied.
type Object interface {
	runtime.ApplyConfiguration
	GetKind() *string
	GetName() *string
}

// Owner is the EntityIndex or Linker that objects are made for.
type Owner struct {
	metav1.Object
	kind string
	// Label is the key under which its objects and pods carry its name.
	Label string
}

// OfIndex returns the Owner for an EntityIndex's objects.
func OfIndex(index *v1.EntityIndex) Owner { return Owner{index, "EntityIndex", v1.LabelIndex} }

// OfLinker returns the Owner for a Linker's objects.
func OfLinker(linker *v1.Linker) Owner { return Owner{linker, "Linker", v1.LabelLinker} }

func (o Owner) reference() *metav1ac.OwnerReferenceApplyConfiguration {
	return metav1ac.OwnerReference().
		WithAPIVersion(v1.GroupVersion.String()).WithKind(o.kind).
		WithName(o.GetName()).WithUID(o.GetUID()).
		WithController(true).WithBlockOwnerDeletion(true)
}

func (o Owner) labels(more map[string]string) map[string]string {
	labels := map[string]string{
		labelName:         appName,
		v1.LabelManagedBy: v1.ManagedBy,
		o.Label:           o.GetName(),
	}
	maps.Copy(labels, more)
	return labels
}

// Hash returns eight hexadecimal digits that depend on the value's JSON form.
func Hash(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // API types always have a JSON form.
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:4])
}
