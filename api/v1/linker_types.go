package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Linker serves the linking API for an EntityIndex, at a Service of its own name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:resource:categories=linkfleet
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,34}[a-z0-9])?$')",message="the name starts the names of Services, so it must begin with a letter and have at most 36 lower-case letters, digits and hyphens"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Index",type=string,JSONPath=`.spec.indexRef.name`
// +kubebuilder:printcolumn:name="Serving",type=string,JSONPath=`.status.revisions[?(@.role=="Serving")].indexRevision`,description="The index revision that answers requests"
// +kubebuilder:printcolumn:name="Canary",type=integer,JSONPath=`.status.rollout.trafficPercent`,description="The percentage of requests that a new revision gets"
// +kubebuilder:printcolumn:name="Encoders",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Routers",type=integer,JSONPath=`.status.readyRouters`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.status.url`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Linker struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says what to link against, and with how many pods.
	// +required
	Spec LinkerSpec `json:"spec"`

	// status lists the revisions and their state.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status LinkerStatus `json:"status,omitzero"`
}

// LinkerSpec says what to link against, and with how many pods.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.replicas) && has(self.autoscaling))",message="replicas and autoscaling exclude each other; remove one"
type LinkerSpec struct {
	// indexRef names the EntityIndex to link against.
	// +required
	IndexRef IndexReference `json:"indexRef"`

	LinkSettings `json:",inline"`

	// replicas is the number of encoders, and what the scale subresource
	// changes. The default is 1; a HorizontalPodAutoscaler needs it to be set.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Replicas *int32 `json:"replicas,omitempty"`

	// autoscaling sets the number of encoders by their GPUs' utilisation and their queued work.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// resources override the requests and limits of each encoder pod. The default request is half a CPU and the
	// memory that the index's manifest states.
	// +optional
	Resources Resources `json:"resources,omitzero"`

	// router sizes the pods that take requests.
	// +optional
	// +kubebuilder:default={}
	Router RouterSpec `json:"router,omitzero"`

	// rollout says how a new revision earns the traffic.
	// +optional
	// +kubebuilder:default={}
	Rollout RolloutSpec `json:"rollout,omitzero"`

	// api says who may call the Linker, and how.
	// +optional
	API APISpec `json:"api,omitzero"`
}

// IndexReference names an EntityIndex in the Linker's own namespace.
type IndexReference struct {
	LocalReference `json:",inline"`

	// revision holds the Linker on one of the index's revisions. By default it follows the current one.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Revision string `json:"revision,omitempty"`
}

// LinkSettings are the settings that change answers. Changing any of them
// makes a new revision.
type LinkSettings struct {
	// threshold is the lowest score that is still a link, from "0" to "1". The
	// default is the model's.
	// +optional
	Threshold Fraction `json:"threshold,omitempty"`

	// sources are the ways to find candidates. Empty means the default set.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	Sources []CandidateSource `json:"sources,omitempty"`

	// ranking is learnt, the default, or votes: the number of sources that
	// proposed a candidate times its cosine with the mention.
	// +optional
	// +kubebuilder:validation:Enum=learnt;votes
	Ranking string `json:"ranking,omitempty"`

	// services are sent the names that the local sources are unsure of.
	// There are none by default.
	// +optional
	// +listType=map
	// +listMapKey=kind
	// +kubebuilder:validation:MaxItems=5
	Services []OutsideService `json:"services,omitempty"`

	// gpu puts each encoder on a GPU, where it computes in half precision.
	// +optional
	GPU *GPU `json:"gpu,omitempty"`
}

// CandidateSource is a way to find the entities that a mention may refer to.
//
// +kubebuilder:validation:Enum=name;word;part;abbreviation;anchor;morphology;translation;transliteration;pivot;dense;document;querylog;search;maps
type CandidateSource string

// RouterSpec sizes a Linker's routers.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.replicas) && has(self.autoscaling))",message="replicas and autoscaling exclude each other; remove one"
// +kubebuilder:validation:XValidation:rule="!has(self.autoscaling) || self.autoscaling.minReplicas > 0",message="a router must stay to take the first request; set minReplicas to 1 or more"
type RouterSpec struct {
	// replicas is the number of routers. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	Replicas *int32 `json:"replicas,omitempty"`

	// autoscaling sets that number by their use of the CPUs that they request, or of one if they request less.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// resources override the requests and limits of each router pod. The default request is a quarter of a CPU
	// and the memory that the index's manifest states.
	// +optional
	Resources Resources `json:"resources,omitzero"`
}

// LinkerStatus lists a Linker's revisions and their state.
type LinkerStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Available, RolloutHealthy and, when it holds, Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// url is the HTTP address inside the cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	URL string `json:"url,omitempty"`

	// audience is what the tokens of api.serviceAccounts must be made for.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Audience string `json:"audience,omitempty"`

	// replicas counts the encoders of the serving revision.
	// +optional
	Replicas int32 `json:"replicas"`

	// readyReplicas counts those that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// selector matches those encoders, for autoscalers.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Selector string `json:"selector,omitempty"`

	// readyRouters counts the ready routers of the serving revision.
	// +optional
	ReadyRouters int32 `json:"readyRouters"`

	// desiredReplicas is the autoscaler's choice of encoders.
	// +optional
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`

	// desiredRouters is its choice of routers.
	// +optional
	DesiredRouters *int32 `json:"desiredRouters,omitempty"`

	// revisions are those that have pods, oldest first. Each pins an index
	// revision, whose shards the EntityIndex keeps.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Revisions []LinkerRevision `json:"revisions,omitempty"`

	// rollout is how far the latest new revision has come.
	// +optional
	Rollout *RolloutStatus `json:"rollout,omitempty"`

	// history has the last ten revisions that served before, newest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	History []RevisionInputs `json:"history,omitempty"`
}

// LinkerRevision is a revision that has pods.
type LinkerRevision struct {
	RevisionInputs `json:",inline"`

	// role says whether the revision gets traffic.
	// +required
	Role RevisionRole `json:"role"`

	// encoders is the number of encoders that it is allotted.
	// +optional
	Encoders int32 `json:"encoders,omitempty"`
}

// RevisionInputs are one index revision and one set of settings.
type RevisionInputs struct {
	// name is a hash of the rest. Responses name the revision by it.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`

	// index names the EntityIndex.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Index string `json:"index"`

	// indexRevision names the pinned revision of that EntityIndex.
	// +required
	// +kubebuilder:validation:MaxLength=32
	IndexRevision string `json:"indexRevision"`

	LinkSettings `json:",inline"`
}

// RevisionRole says whether a Linker's revision gets traffic.
//
// +kubebuilder:validation:Enum=Starting;Serving;Draining
type RevisionRole string

const (
	// RoleStarting is being rolled out. At most one revision has this role.
	RoleStarting RevisionRole = "Starting"
	// RoleServing is behind the Service. At most one revision has this role.
	RoleServing RevisionRole = "Serving"
	// RoleDraining finishes its requests, and goes with its last router.
	RoleDraining RevisionRole = "Draining"
)

// Serving returns the revision behind the Service, or nil.
func (s *LinkerStatus) Serving() *LinkerRevision { return s.InRole(RoleServing) }

// InRole returns the first revision that has a role, or nil.
func (s *LinkerStatus) InRole(role RevisionRole) *LinkerRevision {
	for i := range s.Revisions {
		if s.Revisions[i].Role == role {
			return &s.Revisions[i]
		}
	}
	return nil
}

// LinkerList is a list of Linkers.
//
// +kubebuilder:object:root=true
type LinkerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Linker `json:"items"`
}
