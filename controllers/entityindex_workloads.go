package controllers

import (
	"fmt"
	"maps"
	"strconv"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

func shardName(index, revision string, shard int32) string {
	return fmt.Sprintf("%s-%s-shard-%d", index, revision, shard)
}

// shards returns a revision's servers, of which it has none until it is built.
func (s indexState) shards(revision *v1.IndexRevision) []workload.Server {
	if !revision.Built() {
		return nil
	}
	servers := make([]workload.Server, revision.Shards)
	for shard := range revision.Shards {
		number := strconv.Itoa(int(shard))
		servers[shard] = workload.Server{
			Process: workload.Process{
				Owner:     workload.OfIndex(s.index),
				Name:      shardName(s.index.Name, revision.Name, shard),
				Component: v1.ComponentShard,
				Revision:  revision.Name,
				Image:     s.image,
				Args:      []string{"serve", "shard", "--shard=" + number},
				Reads:     map[string]string{"--index": revision.Location},
				Secret:    revision.SecretRef,
				Requests:  workload.Requests(250, revision.ShardMemoryBytes),
				Resources: s.index.Spec.Resources,
			},
			Replicas: s.index.Spec.Replicas,
			Labels:   map[string]string{v1.LabelShard: number},
		}
	}
	return servers
}

func (s indexState) prepareTask(revision *v1.IndexRevision) workload.Task {
	task := s.writingTask(revision, "prepare")
	source := revision.Inputs.Source
	task.Reads = map[string]string{
		"--kb": string(source.KB), "--model": revision.Inputs.Model,
		"--links": string(source.Links), "--query-log": string(source.QueryLog), "--morphology": string(source.Morphology),
	}
	maps.DeleteFunc(task.Reads, func(_, location string) bool { return location == "" })
	if shards := revision.Inputs.Shards; shards > 0 {
		task.Args = append(task.Args, fmt.Sprintf("--shards=%d", shards))
	}
	return task
}

func (s indexState) encodeTask(revision *v1.IndexRevision) workload.Task {
	task := s.writingTask(revision, "encode")
	task.Args = append(task.Args, "--shard="+workload.CompletionIndex)
	task.Parts, task.Parallelism = revision.Shards, s.index.Spec.Build.Parallelism
	return task
}

func (s indexState) finalizeTask(revision *v1.IndexRevision) workload.Task {
	return s.writingTask(revision, "finalize")
}

func (s indexState) inspectTask(revision *v1.IndexRevision) workload.Task {
	task := s.task(revision, "inspect")
	task.Reads = map[string]string{"--index": revision.Location}
	task.Requests = workload.Requests(100, 128<<20) // It reads only the manifest.
	return task
}

func (s indexState) writingTask(revision *v1.IndexRevision, step string) workload.Task {
	task := s.task(revision, step)
	task.Writes = map[string]string{"--out": revision.Location}
	task.Requests = workload.Requests(1000, 2<<30)
	return task
}

func (s indexState) task(revision *v1.IndexRevision, step string) workload.Task {
	return workload.Task{Process: workload.Process{
		Owner:     workload.OfIndex(s.index),
		Name:      fmt.Sprintf("%s-%s-%s", s.index.Name, revision.Name, step),
		Component: v1.ComponentBuild,
		Revision:  revision.Name,
		Image:     s.image,
		Args:      []string{"index", step},
		Secret:    revision.SecretRef,
		Resources: s.index.Spec.Build.Resources,
	}}
}
