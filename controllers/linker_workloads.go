package controllers

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// coldStart is how long a router holds a request while encoders and shards start from zero.
const coldStart = "10m"

func routerName(linker, revision string) string {
	return fmt.Sprintf("%s-%s-router", linker, revision)
}

// frontSelector matches the routers of the serving revision. With none it
// matches no pod, and the Service keeps its address.
func (s linkerState) frontSelector(serving *v1.LinkerRevision) map[string]string {
	if serving == nil {
		return workload.Selector(routerName(s.linker.Name, "no"))
	}
	return workload.Selector(routerName(s.linker.Name, serving.Name))
}

// encoders returns a revision's encoder, or none if it uses those beside the
// shards. Revisions that differ only in other settings than the GPU share it.
func (s linkerState) encoders(revision *v1.LinkerRevision) []workload.Server {
	pinned := s.pinned(revision)
	if revision.GPU == nil && sharesWithEncoder(pinned) {
		return nil
	}
	process := s.process(revision, v1.ComponentEncoder)
	process.Name = s.encoderName(revision)
	process.Revision = revision.IndexRevision
	process.Requests = workload.Requests(500, pinned.EncoderMemoryBytes)
	process.Resources = s.linker.Spec.Resources
	process.GPU = workload.NewGPU(revision.GPU, pinned.EncoderGPUBytes)
	return []workload.Server{{Process: process, Replicas: revision.Encoders, Downtime: s.indexes[revision.Index].Spec.AllowDowntime}}
}

func (s linkerState) encoderName(revision *v1.LinkerRevision) string {
	switch {
	case revision.GPU != nil:
		return fmt.Sprintf("%s-%s-encoder", s.linker.Name, workload.Hash([]any{revision.IndexRevision, revision.GPU}))
	case sharesWithEncoder(s.pinned(revision)):
		return sharedEncodersName(revision.Index, revision.IndexRevision)
	}
	return fmt.Sprintf("%s-%s-encoder", s.linker.Name, revision.IndexRevision)
}

func (s linkerState) router(revision *v1.LinkerRevision) workload.Server {
	process := s.process(revision, v1.ComponentRouter)
	process.Name = routerName(s.linker.Name, revision.Name)
	process.Revision = revision.Name
	process.Requests = workload.Requests(250, s.pinned(revision).RouterMemoryBytes)
	process.Resources = s.linker.Spec.Router.Resources

	flag := process.Flag
	flag("--revision", revision.Name)
	flag("--canary", process.MountAnnotation("canary", v1.AnnotationCanary))
	flag("--encoder", workload.FleetTarget(s.linker.Namespace, s.encoderName(revision)))
	for shard := range s.pinned(revision).Shards {
		flag("--shard", workload.FleetTarget(s.linker.Namespace, shardName(revision.Index, revision.IndexRevision, shard)))
	}
	if s.linker.Spec.Autoscaling.Sleeps() {
		flag("--hold", coldStart)
	}
	flag("--threshold", string(revision.Threshold))
	flag("--ranking", revision.Ranking)
	flag("--sources", sourceList(revision))
	process.SecretValues = map[string]v1.SecretKeyReference{}
	for _, service := range revision.Services {
		flag("--service", serviceOptions(service))
		if service.KeyRef != nil {
			process.SecretValues["LINKFLEET_"+strings.ToUpper(service.Kind)+"_KEY"] = *service.KeyRef
		}
	}
	if len(revision.Services) > 0 {
		flag("--peers", workload.Host(s.linker.Namespace, *s.peers().Name))
	}
	s.guard(&process)
	return workload.Server{Process: process, Replicas: s.linker.RouterReplicas()}
}

func sourceList(revision *v1.LinkerRevision) string {
	names := make([]string, len(revision.Sources))
	for i, source := range revision.Sources {
		names[i] = string(source)
	}
	return strings.Join(names, ",")
}

// guard tells a router who may call it.
func (s linkerState) guard(router *workload.Process) {
	api := s.linker.Spec.API
	router.Flag("--token-file", router.MountSecret("token", s.linker.TokenSecret(), v1.TokenKey)+"/"+v1.TokenKey)
	router.Flag("--open", api.OpenFaces...)
	router.Flag("--allow-origin", api.AllowedOrigins...)
	if len(api.ServiceAccounts) > 0 {
		router.ServiceAccountToken = true // It is for reading the keys that sign the callers' tokens.
		router.Flag("--service-account", api.ServiceAccounts...)
		router.Flag("--audience", s.linker.Audience())
	}
	if api.TLSSecretRef != nil {
		folder := router.MountSecret("tls", api.TLSSecretRef.Name, corev1.TLSCertKey, corev1.TLSPrivateKeyKey)
		router.Flag("--tls-cert", folder+"/"+corev1.TLSCertKey)
		router.Flag("--tls-key", folder+"/"+corev1.TLSPrivateKeyKey)
	}
}

// gateTask has a new revision link its own names, and the golden documents beside an old one, unless that is nil.
func (s linkerState) gateTask(revision, old *v1.LinkerRevision, trial string) workload.Task {
	gate := s.linker.Spec.Rollout.Gate
	task := workload.Task{Process: s.process(revision, v1.ComponentGate)}
	task.Name = fmt.Sprintf("%s-%s-gate", s.linker.Name, workload.Hash([]string{revision.Name, trial}))
	task.Revision, task.Args, task.Requests = revision.Name, []string{"gate"}, workload.Requests(100, 256<<20)
	task.Flag("--new", s.routersOf(revision))
	task.Flag("--sources", sourceList(revision))
	if old != nil && gate.Documents != "" {
		task.Flag("--old", s.routersOf(old))
		task.Reads["--documents"] = string(gate.Documents)
		task.Secret = cmp.Or(gate.SecretRef, task.Secret)
	}
	task.JoinFleet()
	return task
}

func (s linkerState) routersOf(revision *v1.LinkerRevision) string {
	return workload.FleetTarget(s.linker.Namespace, routerName(s.linker.Name, revision.Name))
}

// serviceOptions is the value of a router's --service flag, a CSV record.
func serviceOptions(service v1.OutsideService) string {
	options := []string{"kind=" + service.Kind, "url=" + service.URL, "contact=" + service.Contact, "edition=" + service.Edition, "timeout=" + service.Timeout}
	options = slices.DeleteFunc(options, func(option string) bool { return strings.Index(option, "=") == len(option)-1 })
	if service.RequestsPerMinute > 0 {
		options = append(options, fmt.Sprint("rate=", service.RequestsPerMinute))
	}
	var record strings.Builder
	_ = csv.NewWriter(&record).WriteAll([][]string{options}) // A Builder takes any write.
	return strings.TrimSuffix(record.String(), "\n")
}

// peers has an address for each router of any revision, ready or not. By it
// they share out the outside services' rates.
func (s linkerState) peers() *corev1ac.ServiceApplyConfiguration {
	service := workload.FleetService(workload.OfLinker(s.linker), s.linker.Name+"-peers",
		map[string]string{v1.LabelLinker: s.linker.Name, v1.LabelComponent: v1.ComponentRouter})
	service.Spec.WithPublishNotReadyAddresses(true)
	return service
}

func (s linkerState) process(revision *v1.LinkerRevision, component string) workload.Process {
	index := s.pinned(revision)
	return workload.Process{
		Owner:     workload.OfLinker(s.linker),
		Component: component,
		Image:     s.image,
		Args:      []string{"serve", component},
		Reads:     map[string]string{"--index": index.Location},
		Secret:    index.SecretRef,
	}
}
