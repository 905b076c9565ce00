package v1

// The labels on the objects and pods that the operator makes.
const (
	// LabelManagedBy has the value ManagedBy on all of them.
	LabelManagedBy = "app.kubernetes.io/managed-by"
	// LabelComponent is one of the components below.
	LabelComponent = "app.kubernetes.io/component"
	// LabelIndex names the owning EntityIndex.
	LabelIndex = "linkfleet.dev/index"
	// LabelLinker names the owning Linker.
	LabelLinker = "linkfleet.dev/linker"
	// LabelRevision is the Linker's revision on routers and gates, and the index's elsewhere.
	LabelRevision = "linkfleet.dev/revision"
	// LabelShard is a shard's number, from 0.
	LabelShard = "linkfleet.dev/shard"
	// LabelWorkload names the Deployment or Job that runs a pod.
	LabelWorkload = "linkfleet.dev/workload"
)

// How a pod that needs a GPU waits for the operator to choose its node.
const (
	// PlacementGate is the scheduling gate that it is made with.
	PlacementGate = "linkfleet.dev/placement"
	// AnnotationNeed says, as JSON, what device it needs.
	AnnotationNeed = "linkfleet.dev/gpu-need"
	// AnnotationNode is the node that was chosen, and AnnotationUnplaced why none could be.
	AnnotationNode     = "linkfleet.dev/node"
	AnnotationUnplaced = "linkfleet.dev/unplaced"
)

// AnnotationCanary tells a router's pod which share of its requests to pass to which other routers.
const AnnotationCanary = "linkfleet.dev/canary"

// FinalizerInUse keeps a deleted EntityIndex for as long as a Linker pins it.
const FinalizerInUse = "linkfleet.dev/in-use"

// ManagedBy is the operator's name in labels, events and field ownership.
const ManagedBy = "linkfleet-operator"

// The values of LabelComponent.
const (
	ComponentBuild   = "build"
	ComponentGate    = "gate"
	ComponentBatch   = "batch"
	ComponentShard   = "shard"
	ComponentEncoder = "encoder"
	ComponentRouter  = "router"
)
