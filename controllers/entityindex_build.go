package controllers

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// planBuild runs the next Job of a revision that is not built, and records what
// a finished one reported. The revision's facts say which Job is next.
func (s indexState) planBuild(revision *v1.IndexRevision, p *plan) {
	switch {
	case revision.Inputs.Source.Index != "":
		s.planReport(s.verifyTask(revision), revision, true, p)
	case revision.Shards == 0 && revision.Inputs.Shards == 0 && revision.Inputs.GPU != nil && revision.CardBytes == 0:
		s.planCardSize(revision, p)
	case revision.Shards == 0:
		s.planReport(s.prepareTask(revision), revision, false, p)
	default:
		encode := s.encodeTask(revision)
		if s.planTask(encode, p).State == workload.TaskSucceeded {
			p.keep = append(p.keep, objectKey{kindJob, encode.Name})
			s.planReport(s.finalizeTask(revision), revision, true, p)
		}
	}
}

// planCardSize records the size that the shards are cut to: that of the largest
// devices of which there are enough for a shard's replicas. Cards in use count
// too, or the size would depend on what happens to be running.
func (s indexState) planCardSize(revision *v1.IndexRevision, p *plan) {
	gpu, replicas := deviceOf(revision, 1), int(max(s.index.ShardReplicas(), 1))
	pools, known := s.gpus.emptied().poolsFor(gpu)
	p.ready = waiting(v1.ReasonBuilding, "starting revision %s", revision.Name)
	// The driver keeps a part of each card.
	if revision.CardBytes = placement.CardBytes(pools, gpu.Need, replicas) / 100 * 97; !known {
		p.ready = stalled(v1.ReasonGPUsDoNotFit, "no agent reports the size of the GPUs; install it, or set shards")
	} else if revision.CardBytes == 0 {
		p.ready = stalled(v1.ReasonGPUsDoNotFit, "the cluster has fewer than %d healthy devices of the kind %q, so 0 bytes are available; add some, or ask for another",
			replicas, strings.TrimSpace(gpu.Product+" "+gpu.Profile))
	}
}

// planReport runs a task and stores its report in the revision. The last task
// of a build reports the digests too.
func (s indexState) planReport(task workload.Task, revision *v1.IndexRevision, last bool, p *plan) {
	health := s.planTask(task, p)
	if !p.awaitReport(s.children, task, health) {
		return
	}
	facts, err := parseReport(*health.Report, last)
	if err != nil {
		p.ready = stalled(v1.ReasonBuildFailed, "Job %s: %v", task.Name, err)
		return
	}
	revision.IndexFacts = facts
	if last {
		p.announce(v1.EventRevisionBuilt, "revision %s has %d entities in %d shards", revision.Name, facts.Entities, facts.Shards)
	}
}

// planTask runs a step of a build, and says in the plan how it goes.
func (s indexState) planTask(task workload.Task, p *plan) workload.TaskHealth {
	job := s.children.job(task.Name)
	if task.GPU != nil && job == nil {
		if shortfall := s.gpus.shortfall(task.GPU, 1); shortfall != "" {
			p.ready = stalled(v1.ReasonGPUsDoNotFit, "the build %s, or set build.onCPU", shortfall)
			return workload.TaskHealth{}
		}
	}
	p.addClaimTemplate(s.children, s.gpus, task.Process)
	health := p.runTask(s.children, task)
	switch health.State {
	case workload.TaskRefused:
		p.ready = stalled(v1.ReasonBadInput, "%s; correct the spec, or correct the data and change source.version", health.Trouble)
	case workload.TaskFailed:
		p.ready = stalled(v1.ReasonBuildFailed, "%s; delete Job %s to try again", health.Trouble, task.Name)
	default:
		p.ready = waiting(v1.ReasonBuilding, "waiting for Job %s", task.Name)
		if task.Parts > 0 && job != nil {
			p.ready.message += fmt.Sprintf(" (%d of %d shards done)", job.Status.Succeeded, task.Parts)
		}
		if health.Trouble != "" {
			p.ready.message += ": " + health.Trouble
		}
	}
	return health
}

func parseReport(report string, last bool) (v1.IndexFacts, error) {
	var facts v1.IndexFacts
	if err := json.Unmarshal([]byte(report), &facts); err != nil {
		return facts, fmt.Errorf("its report is unreadable (%w); check that the worker image matches the operator", err)
	}
	if facts.Shards < 1 || facts.Shards > v1.MaxShards {
		return facts, fmt.Errorf("the index has %d shards; build it with 1 to %d", facts.Shards, v1.MaxShards)
	}
	if facts.Built() != last {
		return facts, errors.New("its report is for another step; check that the worker image matches the operator")
	}
	return facts, nil
}
