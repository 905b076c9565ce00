package controllers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/fleettls"
)

// credentialsInterval is how soon a deleted Secret is made again. To watch them, the operator would need the right to read all.
const credentialsInterval = time.Minute

// credentials keeps a namespace's fleet certificates, and a token for each of its Linkers.
type credentials struct{ reconciler }

// Reconcile makes one pass over a namespace.
func (c credentials) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var linkers v1.LinkerList
	var indexes v1.EntityIndexList
	inNamespace := client.InNamespace(req.Namespace)
	if err := errors.Join(c.client.List(ctx, &linkers, inNamespace), c.client.List(ctx, &indexes, inNamespace)); err != nil {
		return ctrl.Result{}, err
	}
	var owners []client.Object
	var errs []error
	for i := range linkers.Items {
		owners, errs = append(owners, &linkers.Items[i]), append(errs, c.issueToken(ctx, &linkers.Items[i]))
	}
	for i := range indexes.Items {
		owners = append(owners, &indexes.Items[i])
	}
	if len(owners) == 0 {
		return ctrl.Result{}, nil // Garbage collection removes the Secrets.
	}
	if err := errors.Join(append(errs, c.rotate(ctx, req.NamespacedName, owners))...); err != nil {
		for _, owner := range owners {
			c.send(owner, corev1.EventTypeWarning, event{v1.ReasonApplyFailed, err.Error()})
		}
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: credentialsInterval}, nil
}

// issueToken leaves a Secret that exists alone, so that users can bring or add their own tokens.
func (c credentials) issueToken(ctx context.Context, linker *v1.Linker) error {
	secret := newSecret(client.ObjectKey{Namespace: linker.Namespace, Name: linker.TokenSecret()})
	secret.Data = map[string][]byte{v1.TokenKey: []byte(rand.Text())}
	if err := controllerutil.SetOwnerReference(linker, secret, c.client.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.client.Create(ctx, secret))
}

// rotate renews the certificates when they are due. They go with the last of their owners.
func (c credentials) rotate(ctx context.Context, key client.ObjectKey, owners []client.Object) error {
	secret := newSecret(key)
	if err := c.live.Get(ctx, key, secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	next := secret.DeepCopy()
	next.OwnerReferences = nil
	slices.SortFunc(owners, func(a, b client.Object) int { return strings.Compare(string(a.GetUID()), string(b.GetUID())) })
	for _, owner := range owners {
		if err := controllerutil.SetOwnerReference(owner, next, c.client.Scheme()); err != nil {
			return err
		}
	}
	var err error
	switch next.Data, err = fleettls.Rotate(next.Data, time.Now()); {
	case err != nil:
		return fmt.Errorf("issue the certificates of Secret %s: %w", key.Name, err)
	case secret.UID == "":
		return c.client.Create(ctx, next)
	case !equality.Semantic.DeepEqual(secret, next):
		return c.client.Update(ctx, next)
	}
	return nil
}

func newSecret(key client.ObjectKey) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{v1.LabelManagedBy: v1.ManagedBy}}}
}
