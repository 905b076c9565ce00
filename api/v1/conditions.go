package v1

// The conditions of both kinds.
const (
	// ConditionReady is true when the latest spec is served with every replica.
	ConditionReady = "Ready"
	// ConditionAvailable is true while requests can be answered, even if by an
	// earlier revision or with replicas missing.
	ConditionAvailable = "Available"
	// ConditionStalled is present when waiting will not make the resource ready.
	ConditionStalled = "Stalled"
	// ConditionRolloutHealthy, on a Linker, is false while the revision that the spec asks for stands rejected.
	ConditionRolloutHealthy = "RolloutHealthy"
)

// The reasons of conditions. docs/operating.md gives the remedy for each.
const (
	ReasonServing         = "Serving"
	ReasonNoRevision      = "NoRevision"
	ReasonBuilding        = "Building"
	ReasonBadInput        = "BadInput"
	ReasonBuildFailed     = "BuildFailed"
	ReasonPodsNotReady    = "PodsNotReady"
	ReasonPodsStuck       = "PodsStuck"
	ReasonIndexNotFound   = "IndexNotFound"
	ReasonWaitingForIndex = "WaitingForIndex"
	ReasonSwitching       = "Switching"
	ReasonGating          = "Gating"
	ReasonCanary          = "Canary"
	ReasonPaused          = "Paused"
	ReasonGateFailed      = "GateFailed"
	ReasonGateError       = "GateError"
	ReasonCanaryFailed    = "CanaryFailed"
	ReasonPodsFailed      = "PodsFailed"
	ReasonRejected        = "Rejected"
	ReasonNotRejected     = "NotRejected"
	ReasonInUse           = "InUse"
	ReasonGPUsDoNotFit    = "GPUsDoNotFit"
	ReasonNameConflict    = "NameConflict"
	ReasonApplyFailed     = "ApplyFailed"
)

// The reasons of events that mark a step in a revision's life.
const (
	EventRevisionCreated  = "RevisionCreated"
	EventRevisionBuilt    = "RevisionBuilt"
	EventRevisionPromoted = "RevisionPromoted"
	EventTrafficMoved     = "TrafficMoved"
	EventRevisionDeleted  = "RevisionDeleted"
	EventFilesRemain      = "FilesRemain"
	EventRevisionRetired  = "RevisionRetired"
)

// The reasons of the autoscaler's events, and of those about a pod that is taken off its GPU.
const (
	EventScaled    = "Scaled"
	EventEvacuated = "Evacuated"
)
