package controllers

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/linkfleet/linkfleet/controllers/workload"
)

// podClient goes only to the address that a kubelet gave a pod: through no proxy, and after no redirect.
var podClient = &http.Client{
	Timeout: 2 * time.Second, Transport: &http.Transport{IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// ask decodes what a pod's admin port answers at a path.
func ask(ctx context.Context, pod *corev1.Pod, path string, answer any) (answered bool) {
	if pod.Spec.HostNetwork { // Its address is its node's.
		return false
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(workload.AdminPort))+path, http.NoBody)
	if err != nil || pod.Status.PodIP == "" {
		return false
	}
	response, err := podClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(response.Body, 8<<10)).Decode(answer) == nil
}

// askAll returns each pod's answer, or nil.
func askAll[T any](ctx context.Context, pods []*corev1.Pod, path string) []*T {
	const atOnce = 64
	answers := make([]*T, len(pods))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, pod := range pods {
		group.Go(func() error {
			if answer := new(T); ask(ctx, pod, path, answer) {
				answers[i] = answer
			}
			return nil
		})
	}
	_ = group.Wait() // None fails.
	return answers
}
