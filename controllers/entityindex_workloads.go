package controllers

import (
	"fmt"
	"slices"
	"strconv"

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
	args, memory := []string{"serve", "shard"}, revision.ShardMemoryBytes
	if sharesWithEncoder(revision) {
		args, memory = append(args, "--with-encoder"), memory+revision.EncoderMemoryBytes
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
				GPU:       shardDevice(revision),
				Resources: s.index.Spec.Resources,
			},
			Replicas: revision.Replicas,
			Downtime: s.index.Spec.AllowDowntime,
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

func shardDevice(revision *v1.IndexRevision) *workload.GPU {
	if sharesWithEncoder(revision) {
		return deviceOf(revision, revision.ShardGPUBytes+revision.EncoderGPUBytes)
	}
	return deviceOf(revision, revision.ShardGPUBytes)
}

func sharesWithEncoder(revision *v1.IndexRevision) bool {
	return revision.Inputs.GPU != nil && revision.Inputs.GPU.WithEncoder
}

func sharedEncodersName(index, revision string) string {
	return fmt.Sprintf("%s-%s-shards", index, revision)
}

// sharedEncoders has an address for each pod of any shard.
func (s indexState) sharedEncoders(revision *v1.IndexRevision) *corev1ac.ServiceApplyConfiguration {
	return workload.FleetService(workload.OfIndex(s.index), sharedEncodersName(s.index.Name, revision.Name),
		map[string]string{v1.LabelIndex: s.index.Name, v1.LabelComponent: v1.ComponentShard, v1.LabelRevision: revision.Name})
}
