package controllers

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// planHistory retires the revisions that nothing uses, keeps the latest of them to roll back to, and deletes the rest.
func (s indexState) planHistory(status *v1.EntityIndexStatus, target string, p *plan) {
	building := *status.Revision(target)
	status.Revisions = slices.DeleteFunc(status.Revisions, func(r v1.IndexRevision) bool { return r.Deleting && s.planDeletion(&r, p) })

	var history []*v1.IndexRevision
	for i := range slices.Backward(status.Revisions) {
		switch r := &status.Revisions[i]; {
		case r.Deleting:
		case r.Name == target, r.Name == status.CurrentRevision, len(r.Pins) > 0, s.isNamed(r), !building.Built() && r.Location == building.Base:
			r.RetiredAt = nil
		case !r.Built():
			r.Deleting = true
		case r.RetiredAt == nil:
			r.RetiredAt = new(metav1.NewTime(s.children.at))
			p.announce(v1.EventRevisionRetired, "revision %s is no longer used", r.Name)
		default:
			history = append(history, r)
		}
	}
	slices.SortStableFunc(history, func(a, b *v1.IndexRevision) int { return b.RetiredAt.Compare(a.RetiredAt.Time) })
	for _, r := range history[min(len(history), int(ptr.Deref(s.index.Spec.RevisionHistoryLimit, 0))):] {
		r.Deleting = true
	}
}

// isNamed reports whether a Linker's spec asks for the revision, which it may not have pinned yet.
func (s indexState) isNamed(revision *v1.IndexRevision) bool {
	return slices.ContainsFunc(s.linkers, func(l v1.Linker) bool {
		return l.Spec.IndexRef.Name == s.index.Name && l.Spec.IndexRef.Revision == revision.Name
	})
}

// planDeletion removes the files of a revision that the operator built, and reports whether it can be forgotten.
func (s indexState) planDeletion(revision *v1.IndexRevision, p *plan) (done bool) {
	if revision.Inputs.Source.KB == "" {
		return true
	}
	if reader := s.otherReader(revision); reader != "" {
		p.announce(v1.EventFilesRemain, "revision %s is forgotten, but its files stay at %s, since %s reads them", revision.Name, revision.Location, reader)
		return true
	}
	task := s.deleteTask(revision)
	for name, pods := range s.children.pods {
		if name != task.Name && pods[0].Labels[v1.LabelRevision] == revision.Name && s.children.hasLivePods(name) {
			return false
		}
	}
	switch health := p.runTask(s.children, task); health.State {
	case workload.TaskRunning:
		return false
	case workload.TaskSucceeded:
		p.keep = append(p.keep, objectKey{kindJob, task.Name})
		p.announce(v1.EventRevisionDeleted, "the files of revision %s are deleted", revision.Name)
	default:
		p.announce(v1.EventFilesRemain, "revision %s is forgotten, but its files stay at %s: %s", revision.Name, revision.Location, health.Trouble)
	}
	return true
}

// otherReader describes an EntityIndex that takes an index or a model from a revision's folder, or is "".
func (s indexState) otherReader(revision *v1.IndexRevision) string {
	// The folder's name is particular to this resource, so it is found however the rest of a location is spelt.
	reads := func(inputs v1.IndexInputs) bool {
		return slices.Contains(strings.FieldsFunc(string(inputs.Source.Index)+"/"+inputs.Model, func(r rune) bool { return strings.ContainsRune("/?&=", r) }), revision.Name)
	}
	for _, index := range append(slices.Clip(s.indexes), *s.index) {
		if !reads(index.Spec.IndexInputs) && !slices.ContainsFunc(index.Status.Revisions, func(r v1.IndexRevision) bool { return reads(r.Inputs) }) {
			continue
		}
		if index.Namespace != s.index.Namespace {
			return "an EntityIndex of another namespace"
		}
		return "EntityIndex " + index.Name
	}
	return ""
}
