package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// browserGuard keeps web pages of other origins from using the API through their visitor's browser.
type browserGuard struct {
	origins, hosts []string
	protection     *http.CrossOriginProtection
}

func newBrowserGuard(origins []string) (browserGuard, error) {
	g := browserGuard{protection: http.NewCrossOriginProtection()}
	for _, written := range origins {
		origin := strings.TrimSuffix(strings.ToLower(written), "/")
		if origin != "*" {
			address, err := url.Parse(origin)
			if err != nil || strings.Contains(origin, "*") || address.Host == "" || origin != address.Scheme+"://"+address.Host {
				return g, fault.Input("%q is not an origin; give a scheme and a host, such as http://127.0.0.1:3333, or *", written)
			}
			// Browsers leave out a scheme's usual port.
			origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[address.Scheme])
			g.hosts = append(g.hosts, address.Hostname())
		}
		g.origins = append(g.origins, origin)
	}
	return g, nil
}

func (g browserGuard) allows(origin string) bool {
	return slices.Contains(g.origins, "*") || slices.Contains(g.origins, origin)
}

// share lets the pages of the allowed origins read answers.
func (g browserGuard) share(next http.Handler) http.Handler {
	return cors.New(cors.Options{
		AllowOriginFunc: g.allows, AllowPrivateNetwork: true, MaxAge: 600,
		AllowedHeaders: []string{"Authorization", "Content-Type", "Content-Encoding", "X-Requested-With", timeoutHeader},
		ExposedHeaders: []string{revisionHeader, "Retry-After"},
	}).Handler(next)
}

// checkOrigin refuses what a page of another origin sends: a form, a script tag or a fetch whose answer it cannot read.
func (g browserGuard) checkOrigin(r *http.Request) error {
	asPost := *r
	asPost.Method = http.MethodPost // A GET does the same work.
	if g.allows(r.Header.Get("Origin")) || g.protection.Check(&asPost) == nil {
		return nil
	}
	return foreignOrigin.errorf("a web page of another origin sent this request; to allow that, start the server with --allow-origin ORIGIN")
}

// checkHost stops DNS rebinding, in which a page has its own host name resolve to the loopback address, and so passes for the same origin.
func (g browserGuard) checkHost(r *http.Request) error {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	_, notAddress := netip.ParseAddr(host)
	if local == nil || !local.IP.IsLoopback() || notAddress == nil || slices.Contains(g.hosts, host) ||
		host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return nil
	}
	return foreignOrigin.errorf("on a loopback address and without a token, only localhost and IP addresses are served, and not %q; "+
		"to allow that name, start the server with --allow-origin http://NAME", host)
}
