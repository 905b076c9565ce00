package controllers

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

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

// encoder is named after the index revision, so revisions that differ only in
// their settings share it.
func (s linkerState) encoder(revision *v1.LinkerRevision) workload.Server {
	process := s.process(revision, v1.ComponentEncoder)
	process.Name = fmt.Sprintf("%s-%s-encoder", s.linker.Name, revision.IndexRevision)
	process.Revision = revision.IndexRevision
	process.Requests = workload.Requests(500, s.pinned(revision).EncoderMemoryBytes)
	process.Resources = s.linker.Spec.Resources
	return workload.Server{Process: process, Replicas: ptr.Deref(s.linker.Spec.Replicas, 1)}
}

func (s linkerState) router(revision *v1.LinkerRevision) workload.Server {
	process := s.process(revision, v1.ComponentRouter)
	process.Name = routerName(s.linker.Name, revision.Name)
	process.Revision = revision.Name
	process.Requests = workload.Requests(250, s.pinned(revision).RouterMemoryBytes)
	process.Resources = s.linker.Spec.Router.Resources

	flag := func(name, value string) {
		if value != "" {
			process.Args = append(process.Args, name+"="+workload.Literal(value))
		}
	}
	flag("--encoder", workload.GRPCTarget(s.linker.Namespace, s.encoder(revision).Name))
	for shard := range s.pinned(revision).Shards {
		flag("--shard", workload.GRPCTarget(s.linker.Namespace, shardName(revision.Index, revision.IndexRevision, shard)))
	}
	flag("--threshold", revision.Threshold)
	flag("--ranking", revision.Ranking)
	sources := make([]string, len(revision.Sources))
	for i, source := range revision.Sources {
		sources[i] = string(source)
	}
	flag("--sources", strings.Join(sources, ","))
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
	return workload.Server{Process: process, Replicas: s.linker.Spec.Router.Replicas}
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
	service := workload.Service(workload.OfLinker(s.linker), s.linker.Name+"-peers",
		map[string]string{v1.LabelLinker: s.linker.Name, v1.LabelComponent: v1.ComponentRouter})
	service.Spec.WithClusterIP(corev1.ClusterIPNone).WithPublishNotReadyAddresses(true)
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
