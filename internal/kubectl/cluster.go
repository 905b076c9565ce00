package kubectl

import (
	"context"
	"errors"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// cluster is the API server, and the namespace to look in.
type cluster struct {
	client.Client
	namespace string
	config    *rest.Config
	// core reaches the pods' subresources.
	core corev1client.CoreV1Interface
}

func newCluster(kubeconfig clientcmd.ClientConfig) (c *cluster, err error) {
	c = &cluster{}
	if c.config, err = kubeconfig.ClientConfig(); err != nil {
		return nil, err
	}
	c.config.QPS = -1 // The server has its own limits.
	if c.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(v1.AddToScheme(scheme), corev1.AddToScheme(scheme), batchv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	if c.core, err = corev1client.NewForConfig(c.config); err != nil {
		return nil, err
	}
	c.Client, err = client.New(c.config, client.Options{Scheme: scheme})
	return c, err
}

func explain(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("this cluster lacks Linkfleet's CRDs; install the Helm chart: %w", err)
	}
	return err
}

func (c *cluster) get(ctx context.Context, name string, object client.Object) error {
	return explain(c.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name}, object))
}

// linker takes a name as kubectl does too, such as linker/news.
func (c *cluster) linker(ctx context.Context, name string) (*v1.Linker, error) {
	linker := &v1.Linker{}
	err := c.get(ctx, name[strings.LastIndex(name, "/")+1:], linker)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("namespace %s has no Linker %s; its Linkers are %v", c.namespace, name, c.linkerNames(ctx))
	}
	return linker, err
}

func (c *cluster) linkerNames(ctx context.Context) (names []string) {
	var linkers v1.LinkerList
	_ = c.List(ctx, &linkers, client.InNamespace(c.namespace)) // The names are only a help.
	for _, linker := range linkers.Items {
		names = append(names, linker.Name)
	}
	return names
}

// fleet is everything of Linkfleet's in one namespace.
type fleet struct {
	namespace string
	indexes   v1.EntityIndexList
	linkers   v1.LinkerList
	pods      corev1.PodList
	// gpus is empty for a user who may not read what is outside the namespace.
	gpus v1.GPUNodeList
}

func (c *cluster) fleet(ctx context.Context) (*fleet, error) {
	f, inNamespace := &fleet{namespace: c.namespace}, client.InNamespace(c.namespace)
	for _, list := range []client.ObjectList{&f.indexes, &f.linkers} {
		if err := c.List(ctx, list, inNamespace); err != nil {
			return nil, explain(err)
		}
	}
	if err := c.List(ctx, &f.gpus); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	return f, c.List(ctx, &f.pods, inNamespace, client.MatchingLabels{v1.LabelManagedBy: v1.ManagedBy})
}

// cardOf returns the GPU that a pod is known to have, or nil.
func (f *fleet) cardOf(pod *corev1.Pod) *v1.Card {
	for _, node := range f.gpus.Items {
		for _, card := range node.Status.Cards {
			if card.Serves(pod.Namespace + "/" + pod.Name) {
				return &card
			}
		}
	}
	return nil
}
