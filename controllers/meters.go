package controllers

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/autoscale"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/load"
)

// meterClient goes only to the address that a kubelet gave a pod: through no proxy, and after no redirect.
var meterClient = &http.Client{
	Timeout: 2 * time.Second, Transport: &http.Transport{IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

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
	const atOnce = 64
	pods := slices.DeleteFunc(slices.Clone(all), func(pod corev1.Pod) bool {
		return !scaled[ownerOf(&pod)] || !workload.IsReady(&pod) || pod.Spec.HostNetwork || pod.Labels[v1.LabelComponent] == v1.ComponentBuild
	})
	readings := make([]reading, len(pods))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range pods {
		group.Go(func() error {
			readings[i] = readMeter(ctx, pods[i].Status.PodIP)
			return nil
		})
	}
	_ = group.Wait() // A failed reading has no time.

	result, previous := loads{time.Now(), map[[3]string]autoscale.Observation{}}, *m
	*m = meters{}
	for i := range pods {
		pod := &pods[i]
		(*m)[pod.UID] = readings[i]
		key := [3]string{ownerOf(pod), pod.Labels[v1.LabelComponent], pod.Labels[v1.LabelShard]}
		sum, own := result.servers[key], g.loadOf(pod, previous[pod.UID], readings[i])
		result.servers[key] = autoscale.Observation{
			Busy: sum.Busy + own.Busy, Backlog: sum.Backlog + own.Backlog, Wanted: sum.Wanted || own.Wanted, Unknown: sum.Unknown || own.Unknown,
		}
	}
	return result
}

func readMeter(ctx context.Context, ip string) (r reading) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(ip, strconv.Itoa(workload.HTTPPort))+load.Path, http.NoBody)
	if err != nil {
		return r
	}
	response, err := meterClient.Do(request)
	if err != nil {
		return r
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(response.Body, 1<<10)).Decode(&r.Report) == nil {
		r.at = time.Now()
	}
	return r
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
