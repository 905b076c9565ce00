package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutSpec says how a new revision earns a Linker's traffic.
type RolloutSpec struct {
	// paused holds a rollout where it is. A new revision still starts and goes
	// through the gate, and a canary that fails is still rolled back.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// attempt is any text. Change it to try a rejected revision again.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Attempt string `json:"attempt,omitempty"`

	// gate judges the new revision's links before it gets any traffic.
	// +optional
	Gate GateSpec `json:"gate,omitzero"`

	// canary moves the traffic in steps.
	// +optional
	// +kubebuilder:default={}
	Canary CanarySpec `json:"canary,omitzero"`
}

// GateSpec says how the links of a new revision are judged.
type GateSpec struct {
	// documents are golden documents: a file or folder of JSON Lines with every
	// name marked. Without them, only the knowledge base's own names are checked.
	// +optional
	Documents Location `json:"documents,omitempty"`

	// secretRef holds the credentials for them, and must open the index too. The default is the EntityIndex's.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// maxF1Drop is how far F1 may fall, on its scale from "0" to "1". The default is "0.01".
	// +optional
	MaxF1Drop Fraction `json:"maxF1Drop,omitempty"`

	// minOwnNames is the share of a sample of its own names that the new
	// revision must link rightly. The default is "0.7", and "0" passes any index.
	// +optional
	MinOwnNames Fraction `json:"minOwnNames,omitempty"`
}

// CanarySpec says how traffic moves, and what sends it back.
type CanarySpec struct {
	// steps are the percentages of requests that the new revision gets in turn. An empty list moves all at once.
	// +optional
	// +listType=atomic
	// +kubebuilder:default={10,50,100}
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:Minimum=1
	// +kubebuilder:validation:items:Maximum=100
	// +kubebuilder:validation:XValidation:rule="self.isSorted()",message="steps must be in rising order"
	Steps []int32 `json:"steps"`

	// stepSeconds is how long each step is watched.
	// +optional
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=604800
	StepSeconds int32 `json:"stepSeconds,omitempty"`

	// maxErrorPercent is how many percentage points more of its requests the new revision may fail than the old.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxErrorPercent *int32 `json:"maxErrorPercent,omitempty"`

	// maxLatencyRatio is how many times the old revision's 90th percentile the new one's may be, plus 100 ms.
	// +optional
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	MaxLatencyRatio int32 `json:"maxLatencyRatio,omitempty"`
}

// RolloutStatus is how far the latest new revision has come.
type RolloutStatus struct {
	// revision names the Linker's revision that is rolled out.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Revision string `json:"revision"`

	// indexRevision names the revision of the EntityIndex in it.
	// +required
	// +kubebuilder:validation:MaxLength=32
	IndexRevision string `json:"indexRevision"`

	// trial is a hash of what it is judged by. When that changes, an unfinished or rejected rollout starts again.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Trial string `json:"trial"`

	// phase is the stage that it is in.
	// +required
	Phase RolloutPhase `json:"phase"`

	// step counts the canary steps that it has passed.
	// +optional
	Step int32 `json:"step,omitempty"`

	// plannedPercent is the share of the requests that it is getting pods for.
	// +optional
	PlannedPercent int32 `json:"plannedPercent,omitempty"`

	// trafficPercent is the share that it gets.
	// +optional
	TrafficPercent int32 `json:"trafficPercent,omitempty"`

	// watchedSince is when it began to get the present step's share.
	// +optional
	WatchedSince *metav1.Time `json:"watchedSince,omitempty"`

	// gate is what the gate measured.
	// +optional
	Gate *GateResult `json:"gate,omitempty"`

	// reason is why it was rejected, in a word.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason,omitempty"`

	// message is why it was rejected, with the figures.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
}

// RolloutPhase is a stage of a rollout.
//
// +kubebuilder:validation:Enum=Starting;Gating;Canary;Complete;Rejected
type RolloutPhase string

// The phases, in order. Rejected may follow any of the first three.
const (
	PhaseStarting RolloutPhase = "Starting"
	PhaseGating   RolloutPhase = "Gating"
	PhaseCanary   RolloutPhase = "Canary"
	PhaseComplete RolloutPhase = "Complete"
	PhaseRejected RolloutPhase = "Rejected"
)

// GateResult is what the gate's Job reports. It holds no text of any document.
type GateResult struct {
	// ownNames is the share of a sample of its own names that the new revision links rightly.
	// An index without names has none.
	// +optional
	OwnNames Fraction `json:"ownNames,omitempty"`

	// oldF1 is the serving revision's F1 on the golden documents.
	// +optional
	OldF1 Fraction `json:"oldF1,omitempty"`

	// newF1 is the new revision's.
	// +optional
	NewF1 Fraction `json:"newF1,omitempty"`

	// changed counts the mentions that the two link differently.
	// +optional
	Changed int32 `json:"changed,omitempty"`

	// changes are some of them, those that became wrong first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Changes []ChangedMention `json:"changes,omitempty"`
}

// ChangedMention is a span that two revisions link differently.
type ChangedMention struct {
	// document is its id or, if it has none, its file and number.
	// +required
	Document string `json:"document"`

	// start is in code points.
	// +required
	Start int32 `json:"start"`

	// end is exclusive.
	// +required
	End int32 `json:"end"`

	// old is the serving revision's entity, if any.
	// +optional
	Old string `json:"old,omitempty"`

	// new is the new revision's entity, if any.
	// +optional
	New string `json:"new,omitempty"`

	// golden is the right entity, if any.
	// +optional
	Golden string `json:"golden,omitempty"`
}

// PlannedPercent is the share of the Linker's requests that a revision should have pods for.
func (s *LinkerStatus) PlannedPercent(revision *LinkerRevision) int32 {
	var moving int32
	if starting := s.InRole(RoleStarting); starting != nil && s.Rollout != nil && s.Rollout.Revision == starting.Name {
		moving = s.Rollout.PlannedPercent
	}
	switch revision.Role {
	case RoleStarting:
		return moving
	case RoleServing:
		return 100 - moving
	}
	return 0
}

// Pin returns the Linker's claim on a revision of an EntityIndex, if it has one.
func (l *Linker) Pin(index, revision string) (pin Pin, pinned bool) {
	pin.Linker = l.Name
	for i := range l.Status.Revisions {
		if r := &l.Status.Revisions[i]; r.Index == index && r.IndexRevision == revision {
			pin.TrafficPercent += l.Status.PlannedPercent(r)
			pinned = true
		}
	}
	return pin, pinned
}
