package controllers

import (
	"fmt"
	"maps"
	"strings"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// What a step of a build asks for, unless it is known to need more.
const buildMilliCPU, buildMemory = 1000, 2 << 30

func (s indexState) prepareTask(revision *v1.IndexRevision) workload.Task {
	task := s.writingTask(revision, "prepare")
	source := revision.Inputs.Source
	task.Reads = map[string]string{
		"--kb": string(source.KB), "--model": revision.Inputs.Model, "--base": revision.Base,
		"--links": string(source.Links), "--query-log": string(source.QueryLog), "--morphology": string(source.Morphology),
	}
	maps.DeleteFunc(task.Reads, func(_, location string) bool { return location == "" })
	for _, column := range source.Columns {
		task.Flag("--column", column.Field+"="+column.Heading)
	}
	task.Flag("--sheet", source.Sheet)
	if filter := source.Wikidata; filter != nil {
		task.Flag("--wikidata-languages", strings.Join(filter.Languages, ","))
		task.Flag("--wikidata-classes", strings.Join(filter.Classes, ","))
		task.Flag("--wikidata-exclude-classes", strings.Join(filter.ExcludeClasses, ","))
		task.Flag("--wikidata-min-sitelinks", fmt.Sprint(filter.MinSitelinks))
	}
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
	task.Requests = workload.Requests(buildMilliCPU, max(buildMemory, revision.BuildMemoryBytes))
	if !s.index.Spec.Build.OnCPU {
		task.GPU = deviceOf(revision, revision.EncoderGPUBytes)
	}
	return task
}

func (s indexState) finalizeTask(revision *v1.IndexRevision) workload.Task {
	return s.writingTask(revision, "finalize")
}

// verifyTask reads all of an index that was built elsewhere, so that no replica is given up for a damaged one.
func (s indexState) verifyTask(revision *v1.IndexRevision) workload.Task {
	task := s.task(revision, "verify")
	task.Reads = map[string]string{"--index": revision.Location}
	task.Requests = workload.Requests(100, 256<<20)
	return task
}

func (s indexState) deleteTask(revision *v1.IndexRevision) workload.Task {
	task := s.task(revision, "delete")
	task.Writes = map[string]string{"--index": revision.Location}
	task.Requests, task.Resources = workload.Requests(100, 128<<20), v1.Resources{}
	return task
}

func (s indexState) writingTask(revision *v1.IndexRevision, step string) workload.Task {
	task := s.task(revision, step)
	task.Writes = map[string]string{"--out": revision.Location}
	task.Requests = workload.Requests(buildMilliCPU, buildMemory)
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
