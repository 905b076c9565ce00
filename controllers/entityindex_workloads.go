package controllers

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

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
	replicas, args, memory, gpu := s.index.ShardReplicas(), []string{"serve", "shard"}, revision.ShardMemoryBytes, revision.ShardGPUBytes
	if revision.Name != s.index.Status.CurrentRevision { // It is starting, or a Linker has yet to leave it.
		replicas = max(replicas, 1)
	}
	if sharesWithEncoder(revision) {
		args, memory, gpu = append(args, "--with-encoder"), memory+revision.EncoderMemoryBytes, gpu+revision.EncoderGPUBytes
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
				Args:      append(slices.Clone(args), "--shard="+number),
				Reads:     map[string]string{"--index": revision.Location},
				Secret:    revision.SecretRef,
				Requests:  workload.Requests(250, memory),
				GPU:       deviceOf(revision, gpu),
				Resources: s.index.Spec.Resources,
			},
			Replicas: replicas,
			Labels:   map[string]string{v1.LabelShard: number},
		}
	}
	return servers
}

// deviceOf is the GPU of a revision's pods, or nil.
func deviceOf(revision *v1.IndexRevision, bytes int64) *workload.GPU {
	if revision.Inputs.GPU == nil {
		return nil
	}
	return workload.NewGPU(&revision.Inputs.GPU.GPU, bytes)
}

func sharesWithEncoder(revision *v1.IndexRevision) bool {
	return revision.Inputs.GPU != nil && revision.Inputs.GPU.WithEncoder
}

func sharedEncodersName(index, revision string) string {
	return fmt.Sprintf("%s-%s-shards", index, revision)
}

// sharedEncoders has an address for each pod of any shard.
func (s indexState) sharedEncoders(revision *v1.IndexRevision) *corev1ac.ServiceApplyConfiguration {
	service := workload.Service(workload.OfIndex(s.index), sharedEncodersName(s.index.Name, revision.Name),
		map[string]string{v1.LabelIndex: s.index.Name, v1.LabelComponent: v1.ComponentShard, v1.LabelRevision: revision.Name})
	service.Spec.WithClusterIP(corev1.ClusterIPNone)
	return service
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
	if revision.CardBytes > 0 {
		task.Args = append(task.Args, fmt.Sprint("--card-bytes=", revision.CardBytes), fmt.Sprint("--with-encoder=", sharesWithEncoder(revision)))
	}
	return task
}

func (s indexState) encodeTask(revision *v1.IndexRevision) workload.Task {
	task := s.writingTask(revision, "encode")
	task.Args = append(task.Args, "--shard="+workload.CompletionIndex)
	task.Parts, task.Parallelism = revision.Shards, s.index.Spec.Build.Parallelism
	if !s.index.Spec.Build.OnCPU {
		task.GPU = deviceOf(revision, revision.EncoderGPUBytes)
	}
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
