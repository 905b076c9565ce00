package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/autoscale"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/load"
)

// meters has each pod's last reading.
type meters map[types.UID]reading

type reading struct {
	load.Report
	at time.Time
}

// loads has the load of each server, summed over its ready pods of all revisions.
type loads struct {
	at      time.Time
	servers map[[3]string]autoscale.Observation
}

func ownerKey(namespace, label, name string) string { return namespace + "/" + label + "=" + name }

func (l loads) observe(owner, component, shard string) autoscale.Observation {
	o := l.servers[[3]string{owner, component, shard}]
	o.At = l.at
	return o
}

func ownerOf(pod *corev1.Pod) string {
	if name, isLinker := pod.Labels[v1.LabelLinker]; isLinker {
		return ownerKey(pod.Namespace, v1.LabelLinker, name)
	}
	return ownerKey(pod.Namespace, v1.LabelIndex, pod.Labels[v1.LabelIndex])
}

// read asks the ready pods of the owners that are scaled.
func (m *meters) read(ctx context.Context, all []corev1.Pod, scaled map[string]bool, g gpus) loads {
	var pods []*corev1.Pod
	for i := range all {
		if pod := &all[i]; scaled[ownerOf(pod)] && workload.IsReady(pod) && pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			pods = append(pods, pod)
		}
	}
	began, reports := time.Now(), askAll[load.Report](ctx, pods, load.Path)

	result, previous := loads{time.Now(), map[[3]string]autoscale.Observation{}}, *m
	*m = meters{}
	for i, pod := range pods {
		if reports[i] != nil {
			(*m)[pod.UID] = reading{*reports[i], began}
		}
		key := [3]string{ownerOf(pod), pod.Labels[v1.LabelComponent], pod.Labels[v1.LabelShard]}
		sum, own := result.servers[key], g.loadOf(pod, previous[pod.UID], (*m)[pod.UID])
		result.servers[key] = autoscale.Observation{
			Busy: sum.Busy + own.Busy, Backlog: sum.Backlog + own.Backlog, Wanted: sum.Wanted || own.Wanted, Unknown: sum.Unknown || own.Unknown,
		}
	}
	return result
}

// loadOf is one pod's load between two readings.
func (g gpus) loadOf(pod *corev1.Pod, before, now reading) (o autoscale.Observation) {
	o.Wanted = now.Running > 0 || now.Finished != before.Finished
	if o.Unknown = before.at.IsZero() || now.at.IsZero() || now.Finished < before.Finished; !o.Unknown {
		busySeconds := max(0, now.BusySeconds-before.BusySeconds)
		o.Busy = busySeconds / now.at.Sub(before.at).Seconds()
		o.Backlog = float64(now.Waiting) * busySeconds / float64(max(now.Finished-before.Finished, 1))
	}
	if pod.Labels[v1.LabelComponent] == v1.ComponentRouter {
		o.Busy /= max(1, pod.Spec.Containers[0].Resources.Requests.Cpu().AsApproximateFloat64())
	}
	// Where no agent has ever reported, and on a slice, the pod's own meter is all there is.
	if need, onGPU := workload.NeedOf(pod); onGPU && need.Profile == "" && g.agents[pod.Spec.NodeName] {
		if card := g.cardOf(pod); card != nil && card.Utilization != nil {
			o.Busy = max(o.Busy, float64(*card.Utilization)/100)
		} else {
			o.Unknown = true
		}
	}
	return o
}
