package auth

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"k8s.io/client-go/rest"

	"github.com/linkfleet/linkfleet/internal/fault"
)

const (
	// keysLast is how long a key that the cluster has retired is still trusted, while the API server is within reach.
	keysLast = 10 * time.Minute
	// fetchPause keeps a flood of forged tokens from becoming a flood on the API server.
	fetchPause   = 10 * time.Second
	fetchTimeout = 5 * time.Second
)

var accountPattern = regexp.MustCompile(`^[a-z0-9-]+/([a-z0-9.-]+|\*)$`)

// ServiceAccounts accepts the tokens that Kubernetes issues to some accounts. It checks them
// against the cluster's public keys, which every pod may read, so it needs no role. A token
// therefore works until it expires, even if its pod is gone.
type ServiceAccounts struct {
	accounts []string
	audience string
	host     string
	client   *http.Client
	now      func() time.Time

	fetching sync.Mutex
	keys     atomic.Pointer[clusterKeys]
}

// clusterKeys is the outcome of the last attempt to fetch them. A failure keeps the verifier from before it.
type clusterKeys struct {
	verifier *oidc.IDTokenVerifier
	tried    time.Time
	err      error
}

// NewServiceAccounts takes accounts as NAMESPACE/NAME, where NAME may be *. It does not yet call the API server.
func NewServiceAccounts(cluster *rest.Config, accounts []string, audience string) (*ServiceAccounts, error) {
	for _, account := range accounts {
		if !accountPattern.MatchString(account) {
			return nil, fault.Input("%q is not a service account; write NAMESPACE/NAME, or NAMESPACE/* for all of a namespace", account)
		}
	}
	if audience == "" {
		return nil, fault.Input("the audience is empty; name the one that clients' tokens are issued for")
	}
	client, err := rest.HTTPClientFor(cluster)
	return &ServiceAccounts{accounts: accounts, audience: audience, host: strings.TrimSuffix(cluster.Host, "/"), client: client, now: time.Now}, err
}

// Verify implements Verifier.
func (s *ServiceAccounts) Verify(ctx context.Context, token string) error {
	if strings.Count(token, ".") != 2 {
		return ErrRefused
	}
	keys := s.keysWithin(ctx, keysLast)
	subject, valid := keys.subject(ctx, token)
	if !valid { // It may be signed with a new key.
		keys = s.keysWithin(ctx, fetchPause)
		subject, valid = keys.subject(ctx, token)
	}
	if keys.verifier == nil {
		return keys.err
	}
	account, isAccount := strings.CutPrefix(subject, "system:serviceaccount:")
	namespace, name, _ := strings.Cut(account, ":")
	if valid && isAccount && (slices.Contains(s.accounts, namespace+"/"+name) || slices.Contains(s.accounts, namespace+"/*")) {
		return nil
	}
	return ErrRefused
}

func (k *clusterKeys) subject(ctx context.Context, token string) (subject string, valid bool) {
	if k.verifier == nil {
		return "", false
	}
	verified, err := k.verifier.Verify(ctx, token)
	if err != nil {
		return "", false
	}
	return verified.Subject, true
}

// keysWithin fetches the keys again if the last attempt is older than age.
func (s *ServiceAccounts) keysWithin(ctx context.Context, age time.Duration) *clusterKeys {
	fresh := func(k *clusterKeys) bool { return k != nil && s.now().Sub(k.tried) < age }
	if last := s.keys.Load(); fresh(last) {
		return last
	}
	s.fetching.Lock()
	defer s.fetching.Unlock()
	last := s.keys.Load()
	if fresh(last) {
		return last
	}
	// Others wait for this fetch too, so it does not end with its caller.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
	defer cancel()
	next := &clusterKeys{}
	if next.verifier, next.err = s.fetch(ctx); next.err != nil && last != nil {
		next.verifier = last.verifier
	}
	next.tried = s.now()
	s.keys.Store(next)
	return next
}

// fetch ignores the jwks_uri of the discovery document: it often names an address that pods cannot reach.
func (s *ServiceAccounts) fetch(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	var discovery oidc.ProviderConfig
	var set jose.JSONWebKeySet
	if err := s.get(ctx, "/.well-known/openid-configuration", &discovery); err != nil {
		return nil, err
	}
	if err := s.get(ctx, "/openid/v1/jwks", &set); err != nil {
		return nil, err
	}
	var keys oidc.StaticKeySet
	for _, key := range set.Keys {
		keys.PublicKeys = append(keys.PublicKeys, key.Key)
	}
	return oidc.NewVerifier(discovery.IssuerURL, &keys, &oidc.Config{ClientID: s.audience, SupportedSigningAlgs: discovery.Algorithms, Now: s.now}), nil
}

func (s *ServiceAccounts) get(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.host+path, nil)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return fmt.Errorf("fetching the cluster's keys: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("fetching the cluster's keys: the API server answers %s for %s", response.Status, path)
	}
	return json.NewDecoder(response.Body).Decode(into)
}
