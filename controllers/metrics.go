package controllers

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

var (
	conditionMetric = prometheus.NewDesc("linkfleet_condition", "1 if a condition of a resource holds, and 0 if not.",
		[]string{"kind", "namespace", "name", "type", "reason"}, nil)
	replicasMetric = prometheus.NewDesc("linkfleet_index_min_ready_replicas", "Ready pods of an EntityIndex's least-replicated shard.",
		[]string{"namespace", "name"}, nil)
)

// conditionMetrics reads the cache at each scrape, so a deleted resource leaves no series behind.
type conditionMetrics struct{ cache client.Reader }

func (conditionMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- conditionMetric
	out <- replicasMetric
}

func (m conditionMetrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var indexes v1.EntityIndexList
	var linkers v1.LinkerList
	if err := errors.Join(m.cache.List(ctx, &indexes, client.UnsafeDisableDeepCopy), m.cache.List(ctx, &linkers, client.UnsafeDisableDeepCopy)); err != nil {
		out <- prometheus.NewInvalidMetric(conditionMetric, err)
		return
	}
	export := func(kind string, object metav1.ObjectMeta, conditions []metav1.Condition) {
		for _, c := range conditions {
			holds := 0.0
			if c.Status == metav1.ConditionTrue {
				holds = 1
			}
			out <- prometheus.MustNewConstMetric(conditionMetric, prometheus.GaugeValue, holds, kind, object.Namespace, object.Name, c.Type, c.Reason)
		}
	}
	for _, index := range indexes.Items {
		export("EntityIndex", index.ObjectMeta, index.Status.Conditions)
		out <- prometheus.MustNewConstMetric(replicasMetric, prometheus.GaugeValue, float64(index.Status.ReadyReplicas), index.Namespace, index.Name)
	}
	for _, linker := range linkers.Items {
		export("Linker", linker.ObjectMeta, linker.Status.Conditions)
	}
}
