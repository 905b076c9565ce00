package controllers_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

const (
	noCanary = `{indexRef: {name: kb}, rollout: {canary: {steps: []}}}`
	passed   = `{"ownNames":"0.9900"}`
)

// upgrade builds another revision of the index, and waits for the Linker's gate to be reached.
func (s space) upgrade(version string) {
	s.Helper()
	s.patchIndex(&v1.EntityIndex{}, fmt.Sprintf(`{"source":{"version":%q}}`, version))
	s.build(1)
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonGating, "")
}

// settle waits until the Linker serves its latest spec, with nothing left of other revisions.
func (s space) settle() (linker v1.Linker) {
	s.Helper()
	s.eventually(func() error {
		if s.awaitReady(&linker, "news", v1.ReasonServing, ""); len(linker.Status.Revisions) > 1 {
			return errors.New("an old revision remains")
		}
		return nil
	})
	return linker
}

func TestWorseRevisionIsRejectedUntilItIsTriedAgain(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}, rollout: {canary: {steps: []}, gate: {documents: "s3://kb/golden.jsonl", secretRef: {name: golden}}}}`)
	s.keepReady()
	old := s.deployments(v1.ComponentRouter, 1)[0]
	s.upgrade("2")
	gate := s.finishJob("gate", 0, `{"ownNames":"1.0000","oldF1":"0.8000","newF1":"0.7899","changed":7,"changes":[{"document":"d1","start":0,"end":6,"old":"Q64"}]}`)
	s.wantArgs(gate.Spec.Template, "--documents=s3://kb/golden.jsonl", "--old=dns:///"+old.Name+"."+s.name+".svc:9091")
	if secret := gate.Spec.Template.Spec.Containers[0].EnvFrom[0].SecretRef.Name; secret != "golden" {
		t.Errorf("the gate reads with Secret %s", secret)
	}

	var linker v1.Linker
	s.awaitReady(&linker, "news", v1.ReasonGateFailed, "falls from 0.8000 to 0.7899")
	if c := linker.Status.Conditions; !meta.IsStatusConditionFalse(c, v1.ConditionRolloutHealthy) || !meta.IsStatusConditionTrue(c, v1.ConditionAvailable) ||
		linker.Status.Rollout.Gate.Changes[0].Document != "d1" {
		t.Errorf("status %+v", linker.Status)
	}
	s.awaitReady(&v1.EntityIndex{}, "kb", v1.ReasonRejected, "")
	s.deployments(v1.ComponentShard, 2)
	s.deployments(v1.ComponentRouter, 1)
	s.awaitTraffic(old)

	s.patch(&linker, "news", `{"rollout":{"attempt":"2"}}`)
	s.finishJob("gate", 0, `{"ownNames":"1.0000","oldF1":"0.8000","newF1":"0.7900"}`)
	s.settle()
	s.deployments(v1.ComponentShard, 1)
}

func TestCanaryGetsItsShareAndIsTakenOffAgain(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}, rollout: {paused: true}}`)
	s.keepReady()
	router := s.startPod(s.deployments(v1.ComponentRouter, 1)[0].Spec.Template)
	awaitRoute := func(want string) {
		t.Helper()
		s.eventually(func() error {
			var pod corev1.Pod
			s.check(s.get(router.Name, &pod))
			if got := pod.Annotations[v1.AnnotationCanary]; !strings.HasSuffix(got, want) || (got == "") != (want == "") {
				return fmt.Errorf("the route is %q, want %q", got, want)
			}
			return nil
		})
	}
	var linker v1.Linker
	s.patch(&linker, "news", `{"threshold":"0.4"}`)
	s.finishJob("gate", 0, passed)
	s.awaitReady(&linker, "news", v1.ReasonPaused, "held at 0%")
	s.deployments(v1.ComponentEncoder, 1)

	s.patch(&linker, "news", `{"rollout":{"paused":false}}`)
	s.awaitReady(&linker, "news", v1.ReasonCanary, "has 10%")
	awaitRoute(fmt.Sprintf(`"target":"dns:///news-%s-router.%s.svc:9091","percent":10}`, linker.Status.Rollout.Revision, s.name))

	s.patch(&linker, "news", `{"threshold":null}`)
	awaitRoute("")
	if status := s.settle().Status; status.Rollout != nil || status.Serving().Threshold != "" {
		t.Errorf("status %+v", status)
	}
}

func TestAnotherIndexTakesOverThroughTheGate(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	s.keepReady()
	s.create("EntityIndex", "next", `{source: {index: "s3://elsewhere"}, secretRef: {name: other}}`)
	s.patch(&v1.Linker{}, "news", `{"indexRef":{"name":"next"}}`)
	s.finishJob("verify", 0, `{"entities":5,"shards":1,"digest":"e"}`)
	s.finishJob("gate", 0, passed)
	if serving := s.settle().Status.Revisions[0]; serving.Index != "next" {
		t.Errorf("%+v serves", serving)
	}
	if secret := s.deployments(v1.ComponentRouter, 1)[0].Spec.Template.Spec.Containers[0].EnvFrom[0].SecretRef.Name; secret != "other" {
		t.Errorf("the routers read with Secret %s", secret)
	}
}

func TestScalingDuringAnUpgradeDoesNotKeepTheOldRevision(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	s.keepReady()
	s.upgrade("2")
	var linker v1.Linker
	s.check(s.get("news", &linker))
	s.check(admin.SubResource("scale").Patch(t.Context(), &linker,
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":3}}`)), client.WithSubResourceBody(&autoscalingv1.Scale{})))
	s.finishJob("gate", 0, passed)
	s.settle()
	if encoders := s.deployments(v1.ComponentEncoder, 1)[0]; *encoders.Spec.Replicas != 3 {
		t.Errorf("%d encoders remain", *encoders.Spec.Replicas)
	}
}

func TestHistoryIsKeptToRollBackToAndThenDeleted(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	s.keepReady()
	var index v1.EntityIndex
	s.patchIndex(&index, `{"revisionHistoryLimit":1}`)
	first := index.Status.Revisions[0]

	s.patchIndex(&index, `{"source":{"version":"2"}}`)
	s.wantArgs(s.finishJob("prepare", 0, `{"entities":5,"shards":1}`).Spec.Template, "--base="+first.Location)
	s.finishJob("encode", 0, "{}")
	s.finishJob("finalize", 0, `{"entities":5,"shards":1,"digest":"e"}`)
	s.finishJob("gate", 0, passed)
	s.deployments(v1.ComponentShard, 1)
	s.settle()

	// Going back needs no build and no gate.
	s.patch(&v1.Linker{}, "news", fmt.Sprintf(`{"indexRef":{"revision":%q}}`, first.Name))
	if linker := s.settle(); linker.Status.Serving().IndexRevision != first.Name || len(linker.Status.History) != 1 {
		t.Errorf("status %+v", linker.Status)
	}
	s.deployments(v1.ComponentShard, 2)
	s.patch(&v1.Linker{}, "news", `{"indexRef":{"revision":null}}`)
	s.finishJob("gate", 0, passed)
	s.settle()

	s.upgrade("3")
	s.finishJob("gate", 0, passed)
	s.wantArgs(s.finishJob("delete", 0, `{"deleted":9}`).Spec.Template, "--index="+first.Location)
	s.eventually(func() error {
		s.awaitReady(&index, "kb", v1.ReasonServing, "")
		if len(index.Status.Revisions) != 2 || slices.ContainsFunc(index.Status.Revisions, func(r v1.IndexRevision) bool { return r.Name == first.Name }) {
			return fmt.Errorf("the revisions are %+v", index.Status.Revisions)
		}
		return nil
	})
}

func TestShardsThatRefuseTheirFilesAreStopped(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	old := s.deployments(v1.ComponentShard, 2)
	s.patchIndex(&v1.EntityIndex{}, `{"shards":1}`)
	s.build(1)
	pod := s.startPod(without(s.deployments(v1.ComponentShard, 3), old...)[0].Spec.Template)
	s.check(admin.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, []byte(
		`{"status":{"containerStatuses":[{"name":"linkfleet","restartCount":2,"lastState":{"terminated":{"exitCode":2,"message":"names.faiss is damaged"}}}]}}`))))
	s.awaitReady(&v1.EntityIndex{}, "kb", v1.ReasonPodsFailed, "names.faiss is damaged")
	s.deployments(v1.ComponentShard, 2)
	s.settle()
}

func TestDeletedIndexStaysWhileItIsPinned(t *testing.T) {
	s := newSpace(t)
	s.serve(noCanary)
	var index v1.EntityIndex
	s.check(errors.Join(s.get("kb", &index), admin.Delete(t.Context(), &index)))
	s.awaitReady(&index, "kb", v1.ReasonInUse, "")
	linker := s.settle()
	s.check(admin.Delete(t.Context(), &linker))
	s.eventually(func() error {
		if !apierrors.IsNotFound(s.get("kb", &index)) {
			return errors.New("the index remains")
		}
		return nil
	})
}
