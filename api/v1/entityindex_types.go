package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxShards is the most shards that an EntityIndex serves.
const MaxShards = 256

// EntityIndex builds an index of a knowledge base and serves its shards.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=entityindexes,shortName=eidx,categories=linkfleet
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,34}[a-z0-9])?$')",message="the name starts the names of Services, so it must begin with a letter and have at most 36 lower-case letters, digits and hyphens"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.currentRevision`
// +kubebuilder:printcolumn:name="Entities",type=integer,JSONPath=`.status.entities`
// +kubebuilder:printcolumn:name="Shards",type=integer,JSONPath=`.status.shards`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.readyReplicas`,description="Ready replicas of the least-replicated shard"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type EntityIndex struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec says what to index and how to serve it.
	// +required
	Spec EntityIndexSpec `json:"spec"`

	// status lists the revisions and their state.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status EntityIndexStatus `json:"status,omitzero"`
}

// EntityIndexSpec says what to index and how to serve it.
//
// +kubebuilder:validation:XValidation:rule="!has(self.source.kb) || has(self.storage)",message="source.kb needs storage, the place to write the index to"
// +kubebuilder:validation:XValidation:rule="!has(self.source.index) || !(has(self.model) || has(self.shards) || has(self.storage))",message="source.index is served where it is, with its own model and shards: remove model, shards and storage"
// +kubebuilder:validation:XValidation:rule="!(has(self.replicas) && has(self.autoscaling))",message="replicas and autoscaling exclude each other; remove one"
type EntityIndexSpec struct {
	IndexInputs `json:",inline"`

	// secretRef names a Secret whose keys become the environment of every pod
	// that reads or writes this index, such as AWS_ACCESS_KEY_ID.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// replicas is the number of pods for each shard. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Replicas *int32 `json:"replicas,omitempty"`

	// autoscaling sets that number by the load of the busiest shard. It reaches
	// zero only while every Linker of the index has.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// resources override the requests and limits of each shard pod. The default request is a quarter of a CPU
	// and the memory that the index's manifest states.
	// +optional
	Resources Resources `json:"resources,omitzero"`

	// allowDowntime lets an upgrade stop the only replica of the shards, or of
	// a Linker's encoders, if there are no GPUs for a second.
	// +optional
	AllowDowntime bool `json:"allowDowntime,omitempty"`

	// revisionHistoryLimit is how many unused revisions are kept to roll back
	// to. The files of older ones are deleted, if the operator wrote them.
	// +optional
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=20
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`

	// build sizes the Jobs that make the index.
	// +optional
	// +kubebuilder:default={}
	Build BuildSpec `json:"build,omitzero"`
}

// IndexInputs is what a revision is made from. Changing any of it makes a new one.
type IndexInputs struct {
	// source is where the entities come from.
	// +required
	Source IndexSource `json:"source"`

	// model is a preset, small or base, or the location of a model folder.
	// The default is small.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(small|base|(s3|gs|azblob)://[a-z0-9][-a-z0-9._]*([/?][^#[:cntrl:]]*)?|pvc://[a-z0-9]([-a-z0-9.]*[a-z0-9])?(/[^?#[:cntrl:]]*)?)$') && !self.matches('/[.][.]([/?]|$)')`,message="must be small, base, or a model folder at an s3://, gs://, azblob:// or pvc:// location"
	Model string `json:"model,omitempty"`

	// storage is the folder that gets one subfolder for each revision.
	// +optional
	Storage Location `json:"storage,omitempty"`

	// shards is the number of parts to cut the index into. By default it is
	// derived from the size of the knowledge base and of the GPUs.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	Shards int32 `json:"shards,omitempty"`

	// gpu puts each shard on a GPU. Without it they run on CPUs.
	// +optional
	GPU *IndexGPU `json:"gpu,omitempty"`
}

// BuildSpec sizes the Jobs that make an index.
type BuildSpec struct {
	// parallelism is the most shards to encode at once.
	// +optional
	// +kubebuilder:default=4
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=256
	Parallelism int32 `json:"parallelism,omitempty"`

	// onCPU encodes the entities on CPUs even if the shards have GPUs, so that a build needs no spare card.
	// +optional
	OnCPU bool `json:"onCPU,omitempty"`

	// resources override the requests and limits of each build pod. The default request is one CPU and 2Gi,
	// or more for a pod that encodes a large shard.
	// +optional
	Resources Resources `json:"resources,omitzero"`
}

// EntityIndexStatus lists an index's revisions and their state.
type EntityIndexStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Available and, when it holds, Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// currentRevision is the revision that Linkers serve or move to.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	CurrentRevision string `json:"currentRevision,omitempty"`

	// entities is the number of entities in the current revision.
	// +optional
	Entities int64 `json:"entities,omitempty"`

	// shards is the number of shards of the current revision.
	// +optional
	Shards int32 `json:"shards,omitempty"`

	// readyReplicas counts the ready pods of the current revision's
	// least-replicated shard.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// desiredReplicas is the autoscaler's choice of pods for each shard.
	// +optional
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`

	// revisions are the one that the spec asks for, the current one, any
	// that a Linker pins, and those kept to roll back to, oldest first.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Revisions []IndexRevision `json:"revisions,omitempty"`
}

// IndexRevision is one immutable index.
type IndexRevision struct {
	// name is the generation that asked for the revision, and a part that is
	// particular to the EntityIndex.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`

	// inputs is what the revision is made from.
	// +required
	Inputs IndexInputs `json:"inputs"`

	// secretRef holds the credentials for its store. It follows the spec until
	// the spec asks for another revision, which may be in another store.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// location is the index's folder.
	// +required
	// +kubebuilder:validation:MaxLength=1100
	Location string `json:"location"`

	// base is the location of the revision whose vectors its build reuses.
	// +optional
	// +kubebuilder:validation:MaxLength=1100
	Base string `json:"base,omitempty"`

	// cardBytes is the GPU memory that its shards were cut to fit.
	// +optional
	CardBytes int64 `json:"cardBytes,omitempty"`

	IndexFacts `json:",inline"`

	// replicas is the number of pods that each of its shards is allotted.
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// readyReplicas counts the ready pods of its least-replicated shard.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`

	// pins are the Linkers' claims on the revision. Its shards stay for as
	// long as those do, and a Linker sends no traffic before it is listed.
	// +optional
	// +listType=map
	// +listMapKey=linker
	// +kubebuilder:validation:MaxItems=4096
	Pins []Pin `json:"pins,omitempty"`

	// failure says why its shards could not start. They are tried again when the spec changes.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Failure string `json:"failure,omitempty"`

	// retiredAt is when it went out of use. The history keeps the latest.
	// +optional
	RetiredAt *metav1.Time `json:"retiredAt,omitempty"`

	// deleting is set once its files are to go. It cannot be pinned any more.
	// +optional
	Deleting bool `json:"deleting,omitempty"`
}

// Pin is a Linker's claim on an index revision.
type Pin struct {
	// linker is the Linker's name.
	// +required
	// +kubebuilder:validation:MaxLength=36
	Linker string `json:"linker"`

	// trafficPercent is the share of its requests that the revision should have pods for.
	// +optional
	TrafficPercent int32 `json:"trafficPercent,omitempty"`
}

// IndexFacts is what the build Jobs report. The counts are known once the
// knowledge base is read, the rest once the index is complete.
type IndexFacts struct {
	// entities is the number of entities.
	// +optional
	Entities int64 `json:"entities,omitempty"`

	// shards is the number of shards.
	// +optional
	Shards int32 `json:"shards,omitempty"`

	// buildMemoryBytes is the memory that encoding a shard needs. It is set only during the build.
	// +optional
	BuildMemoryBytes int64 `json:"buildMemoryBytes,omitempty"`

	// digest identifies the index's content.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Digest string `json:"digest,omitempty"`

	// modelDigest identifies its model.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	ModelDigest string `json:"modelDigest,omitempty"`

	// shardMemoryBytes is the memory that the largest shard needs.
	// +optional
	ShardMemoryBytes int64 `json:"shardMemoryBytes,omitempty"`

	// encoderMemoryBytes is the memory that an encoder needs.
	// +optional
	EncoderMemoryBytes int64 `json:"encoderMemoryBytes,omitempty"`

	// routerMemoryBytes is the memory that a router needs.
	// +optional
	RouterMemoryBytes int64 `json:"routerMemoryBytes,omitempty"`

	// shardGPUBytes is the GPU memory that the largest shard needs.
	// +optional
	ShardGPUBytes int64 `json:"shardGPUBytes,omitempty"`

	// encoderGPUBytes is the GPU memory that an encoder needs.
	// +optional
	EncoderGPUBytes int64 `json:"encoderGPUBytes,omitempty"`
}

// Built reports whether the index is complete in its store.
func (f *IndexFacts) Built() bool { return f.Digest != "" }

// Revision returns the revision of that name, or nil if it is gone or going.
func (s *EntityIndexStatus) Revision(name string) *IndexRevision {
	for i := range s.Revisions {
		if s.Revisions[i].Name == name && !s.Revisions[i].Deleting {
			return &s.Revisions[i]
		}
	}
	return nil
}

// EntityIndexList is a list of EntityIndexes.
//
// +kubebuilder:object:root=true
type EntityIndexList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []EntityIndex `json:"items"`
}
