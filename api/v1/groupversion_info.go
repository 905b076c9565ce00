// Package v1 holds the custom resources of the linkfleet.dev API group.
//
// +kubebuilder:object:generate=true
// +groupName=linkfleet.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "linkfleet.dev", Version: "v1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &EntityIndex{}, &EntityIndexList{}, &Linker{}, &LinkerList{}, &GPUNode{}, &GPUNodeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
