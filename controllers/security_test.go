package controllers_test

import (
	"crypto/tls"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func TestFleetIsClosedByDefault(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}}`)
	var token, certificates corev1.Secret
	s.eventually(func() error { return errors.Join(s.get("news-token", &token), s.get(v1.FleetSecret, &certificates)) })
	if _, err := tls.X509KeyPair(certificates.Data["tls.crt"], certificates.Data["tls.key"]); err != nil || len(token.Data[v1.TokenKey]) < 26 {
		t.Errorf("the token has %d bytes, and the certificate the error %v", len(token.Data[v1.TokenKey]), err)
	}
	router := s.deployments(v1.ComponentRouter, 1)[0]
	s.wantArgs(router.Spec.Template, "--token-file=/var/run/linkfleet/token/token")
	for _, d := range append(s.deployments(v1.ComponentShard, 2), s.deployments(v1.ComponentEncoder, 1)[0], router) {
		s.wantArgs(d.Spec.Template, "--fleet-tls=/var/run/linkfleet/fleet-tls")
		var budget policyv1.PodDisruptionBudget
		if s.check(s.get(d.Name, &budget)); *s.startPod(d.Spec.Template).Spec.AutomountServiceAccountToken || budget.Spec.MaxUnavailable.IntValue() != 1 {
			t.Errorf("%s has a ServiceAccount's token, or no budget of its own", d.Name)
		}
	}
	for _, name := range []string{"kb-index", "news-linker"} {
		var policy networkingv1.NetworkPolicy
		s.check(s.get(name, &policy))
		if rule := policy.Spec.Ingress[0]; rule.Ports[0].Port.IntValue() != 9091 || rule.From[0].NamespaceSelector != nil || rule.From[0].PodSelector == nil {
			t.Errorf("%s opens the fleet's port to %+v", name, rule)
		}
	}
}

func TestAccessSettingsReachTheRouters(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}, api: {serviceAccounts: [apps/*], tlsSecretRef: {name: cert}, openFaces: [nif], allowedOrigins: ["https://a.example"]}}`)
	s.wantArgs(s.deployments(v1.ComponentRouter, 1)[0].Spec.Template, "--service-account=apps/*", "--audience=linkfleet.dev/"+s.name+"/news",
		"--tls-cert=/var/run/linkfleet/tls/tls.crt", "--open=nif", "--allow-origin=https://a.example")
	if url := s.settle().Status.URL; url != "https://news."+s.name+".svc:8080" {
		t.Errorf("the URL is %s", url)
	}
}

func TestOperatorCannotReadUsersSecrets(t *testing.T) {
	s := newSpace(t)
	s.check(create(t.Context(), s.name, `{apiVersion: v1, kind: Secret, metadata: {name: store}}`))
	for _, err := range []error{
		operator.Get(t.Context(), client.ObjectKey{Namespace: s.name, Name: "store"}, &corev1.Secret{}),
		operator.List(t.Context(), &corev1.SecretList{}),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("got %v", err)
		}
	}
}
