package controllers_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func (s space) awaitTraffic(routers appsv1.Deployment) {
	s.Helper()
	s.eventually(func() error {
		var service corev1.Service
		if err := s.get("news", &service); err != nil || !maps.Equal(service.Spec.Selector, routers.Spec.Selector.MatchLabels) {
			return fmt.Errorf("the Service selects %v, want the pods of %s (%w)", service.Spec.Selector, routers.Name, err)
		}
		return nil
	})
}

func without(deployments []appsv1.Deployment, old ...appsv1.Deployment) []appsv1.Deployment {
	return slices.DeleteFunc(deployments, func(d appsv1.Deployment) bool {
		return slices.ContainsFunc(old, func(o appsv1.Deployment) bool { return o.Name == d.Name })
	})
}

func TestLinkerWaitsForItsIndex(t *testing.T) {
	s := newSpace(t)
	s.create("Linker", "news", `{indexRef: {name: kb}}`)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonIndexNotFound, "has no EntityIndex kb")
	s.create("EntityIndex", "kb", indexSpec)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonWaitingForIndex, "prepare")
}

func TestSettingsReachTheRouters(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}, threshold: "0.4", ranking: votes, sources: [name, dense, maps], services: [
		{kind: places, url: "https://maps.example/a,b$(KEY)", requestsPerMinute: 30, keyRef: {name: google, key: places}}]}`)
	router := s.deployments(v1.ComponentRouter, 1)[0]
	s.wantArgs(router.Spec.Template, "--threshold=0.4", "--ranking=votes", "--sources=dense,maps,name",
		`--service=kind=places,"url=https://maps.example/a,b$$(KEY)",rate=30`, "--peers=news-peers."+s.name+".svc")
	for _, leaf := range append(s.deployments(v1.ComponentShard, 2), s.deployments(v1.ComponentEncoder, 1)...) {
		s.wantArgs(router.Spec.Template, fmt.Sprintf("--%s=dns:///%s.%s.svc:9091", leaf.Labels[v1.LabelComponent], leaf.Name, s.name))
	}
	env := s.startPod(router.Spec.Template).Spec.Containers[0].Env
	if key := env[len(env)-1]; key.Name != "LINKFLEET_PLACES_KEY" || key.ValueFrom.SecretKeyRef.Name != "google" {
		t.Errorf("the last variable is %+v, want the key from its Secret", key)
	}
	var peers corev1.Service
	if s.check(s.get("news-peers", &peers)); !peers.Spec.PublishNotReadyAddresses {
		t.Error("routers that are starting would not be counted")
	}
}

func TestTrafficMovesOnlyToAReadyRevisionAndOldShardsOutliveOldRouters(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	oldShards, oldRouters := s.deployments(v1.ComponentShard, 2), s.deployments(v1.ComponentRouter, 1)[0]
	draining := s.startPod(oldRouters.Spec.Template)

	s.patchIndex(&v1.EntityIndex{}, `{"shards":1}`)
	s.build(1)
	s.makeReady(without(s.deployments(v1.ComponentShard, 3), oldShards...)...)
	newRouters := without(s.deployments(v1.ComponentRouter, 2), oldRouters)[0]
	s.makeReady(s.deployments(v1.ComponentEncoder, 2)...)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonPodsNotReady, newRouters.Name)
	s.awaitTraffic(oldRouters)

	s.makeReady(newRouters)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonGating, "")
	s.awaitTraffic(oldRouters)
	s.finishJob("gate", 0, passed)
	s.awaitTraffic(newRouters)
	s.deployments(v1.ComponentRouter, 1)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonServing, "")
	s.deployments(v1.ComponentShard, 3)

	s.check(admin.Delete(t.Context(), draining))
	s.deployments(v1.ComponentShard, 1)
	s.deployments(v1.ComponentEncoder, 1)
}

func TestScaleChangesTheEncoders(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}}`)
	linker := &v1.Linker{}
	s.check(s.get("news", linker))
	s.check(admin.SubResource("scale").Patch(t.Context(), linker,
		client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"replicas":4}}`)), client.WithSubResourceBody(&autoscalingv1.Scale{})))
	s.awaitReady(linker, "news", v1.ReasonPodsNotReady, "encoder: 1 of 4 pods ready")
}

func TestEditOfAChildIsUndone(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	routers := s.deployments(v1.ComponentRouter, 1)[0]
	s.patch(&corev1.Service{}, "news", `{"selector":{"linkfleet.dev/workload":"other"}}`)
	s.awaitTraffic(routers)
}

func TestSomeoneElsesServiceIsNotTakenOver(t *testing.T) {
	s := newSpace(t)
	s.check(create(t.Context(), s.name, `{apiVersion: v1, kind: Service, metadata: {name: news}, spec: {selector: {app: theirs}, ports: [{port: 80}]}}`))
	s.create("Linker", "news", `{indexRef: {name: kb}}`)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonNameConflict, "Service news")
	var service corev1.Service
	if s.check(s.get("news", &service)); service.Spec.Selector["app"] != "theirs" {
		t.Errorf("the Service now selects %v", service.Spec.Selector)
	}
}
