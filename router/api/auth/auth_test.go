package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"k8s.io/client-go/rest"

	"github.com/linkfleet/linkfleet/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileOfTokens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens")
	must(t, os.WriteFile(path, []byte("# none yet\n\n"), 0o600))
	if _, err := OpenFile(path); !fault.IsInput(err) {
		t.Errorf("a file with no token: error %v", err)
	}
	must(t, os.WriteFile(path, []byte("\ufeffone\r\n\r\n#two\r\n  three "), 0o600))
	file, err := OpenFile(path)
	must(t, err)
	check := func(verdicts map[string]error) {
		t.Helper()
		for header, want := range verdicts {
			if err := (Verifiers{file}).Check(t.Context(), header); !errors.Is(err, want) {
				t.Errorf("%q: error %v, want %v", header, err, want)
			}
		}
	}
	check(map[string]error{
		"Bearer one": nil, "bearer  three": nil,
		"": ErrRefused, "Bearer ": ErrRefused, "one": ErrRefused, "Basic one": ErrRefused, "Bearer on": ErrRefused, "Bearer #two": ErrRefused,
	})
	must(t, os.WriteFile(path, []byte("four"), 0o600))
	check(map[string]error{"Bearer one": ErrRefused, "Bearer four": nil})
	must(t, os.WriteFile(path, nil, 0o600))
	check(map[string]error{"": ErrRefused, "Bearer four": ErrRefused})
}

const issuer = "https://kubernetes.default.svc"

func newKey(t *testing.T) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

func sign(t *testing.T, key *ecdsa.PrivateKey, claims jwt.Claims) string {
	t.Helper()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	must(t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	must(t, err)
	return token
}

func TestServiceAccountTokens(t *testing.T) {
	var published atomic.Pointer[ecdsa.PrivateKey] // With none, the API server is down.
	var fetches atomic.Int32
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch key := published.Load(); {
		case key == nil || r.Header.Get("Authorization") != "Bearer own":
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/openid/v1/jwks":
			fetches.Add(1)
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public()}}})
		default:
			_ = json.NewEncoder(w).Encode(map[string]any{"issuer": issuer, "id_token_signing_alg_values_supported": []string{"ES256"}})
		}
	}))
	defer cluster.Close()
	config := &rest.Config{Host: cluster.URL, BearerToken: "own"}
	if _, err := NewServiceAccounts(config, []string{"*/*"}, "linkfleet"); !fault.IsInput(err) {
		t.Errorf("every namespace: error %v", err)
	}
	accounts, err := NewServiceAccounts(config, []string{"news/crawler", "search/*"}, "linkfleet")
	must(t, err)
	now := time.Now()
	accounts.now = func() time.Time { return now }
	good := jwt.Claims{Issuer: issuer, Subject: "system:serviceaccount:news:crawler", Audience: jwt.Audience{"linkfleet"}, Expiry: jwt.NewNumericDate(now.Add(time.Hour))}
	first, second := newKey(t), newKey(t)
	want := func(what string, key *ecdsa.PrivateKey, claims jwt.Claims, verdict error) {
		t.Helper()
		if err := accounts.Verify(t.Context(), sign(t, key, claims)); !errors.Is(err, verdict) {
			t.Errorf("%s: error %v, want %v", what, err, verdict)
		}
	}

	if err := accounts.Verify(t.Context(), sign(t, first, good)); err == nil || errors.Is(err, ErrRefused) {
		t.Errorf("before any key is known: error %v", err)
	}
	published.Store(first)
	now = now.Add(fetchPause)
	want("a listed account", first, good, nil)
	for subject, verdict := range map[string]error{
		"system:serviceaccount:search:any": nil, "system:serviceaccount:news:other": ErrRefused,
		"system:serviceaccount:searching:any": ErrRefused, "news:crawler": ErrRefused,
	} {
		claims := good
		claims.Subject = subject
		want(subject, first, claims, verdict)
	}
	for what, spoil := range map[string]func(*jwt.Claims){
		"another audience": func(c *jwt.Claims) { c.Audience = jwt.Audience{issuer} },
		"another issuer":   func(c *jwt.Claims) { c.Issuer = "https://other.example" },
		"expired":          func(c *jwt.Claims) { c.Expiry = jwt.NewNumericDate(now.Add(-time.Second)) },
		"never expiring":   func(c *jwt.Claims) { c.Expiry = nil },
	} {
		claims := good
		spoil(&claims)
		want(what, first, claims, ErrRefused)
	}
	if want("another key", second, good, ErrRefused); fetches.Load() != 1 {
		t.Errorf("bad tokens caused %d fetches", fetches.Load())
	}

	published.Store(second)
	now = now.Add(fetchPause)
	want("a new key", second, good, nil)
	published.Store(nil)
	now = now.Add(keysLast)
	want("with the API server down", second, good, nil)
	published.Store(first)
	now = now.Add(keysLast)
	want("a retired key", second, good, ErrRefused)
}
