package fleettls

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Credentials are those of a member of a fleet, for dialling and for serving.
// Each new connection uses the files that are in dir then. With dir "", there is no TLS.
func Credentials(dir string) (credentials.TransportCredentials, error) {
	if dir == "" {
		return insecure.NewCredentials(), nil
	}
	latest, err := follow(func(files [][]byte) (credentials.TransportCredentials, error) {
		own, err := tls.X509KeyPair(files[0], files[1])
		if err != nil {
			return nil, err
		}
		trusted := x509.NewCertPool()
		if !trusted.AppendCertsFromPEM(files[2]) {
			return nil, errors.New(TrustFile + " has no certificate")
		}
		return credentials.NewTLS(&tls.Config{
			Certificates: []tls.Certificate{own}, RootCAs: trusted, ClientCAs: trusted,
			ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true,
		}), nil
	}, filepath.Join(dir, CertFile), filepath.Join(dir, KeyFile), filepath.Join(dir, TrustFile))
	if err != nil {
		return nil, fault.Input("the fleet's certificates in %s: %w; the folder needs %s, %s and %s, as PEM", dir, err, CertFile, KeyFile, TrustFile)
	}
	return member{latest(), latest}, nil
}

type member struct {
	credentials.TransportCredentials
	latest func() credentials.TransportCredentials
}

func (m member) ClientHandshake(ctx context.Context, _ string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return m.latest().ClientHandshake(ctx, name, conn)
}

func (m member) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return m.latest().ServerHandshake(conn)
}

func (m member) Clone() credentials.TransportCredentials { return m }

// Public is the configuration of a server that presents a user's certificate, and follows its renewals.
func Public(certFile, keyFile string) (*tls.Config, error) {
	latest, err := follow(func(files [][]byte) (tls.Certificate, error) { return tls.X509KeyPair(files[0], files[1]) }, certFile, keyFile)
	if err != nil {
		return nil, fault.Input("the certificate %q and the key %q: %w; give a matching pair, as PEM", certFile, keyFile, err)
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return new(latest()), nil },
	}, nil
}

// follow parses some files, and again whenever latest finds them changed. Files
// caught halfway through a change do not parse, so the last good value stays.
func follow[T any](parse func(files [][]byte) (T, error), paths ...string) (latest func() T, err error) {
	var lock sync.Mutex
	var parsed [][]byte
	var value T
	refresh := func() (err error) {
		files := make([][]byte, len(paths))
		for i, path := range paths {
			if files[i], err = os.ReadFile(path); err != nil {
				return err
			}
		}
		if slices.EqualFunc(files, parsed, bytes.Equal) {
			return nil
		}
		fresh, err := parse(files)
		if err == nil {
			parsed, value = files, fresh
		}
		return err
	}
	return func() T {
		lock.Lock()
		defer lock.Unlock()
		_ = refresh()
		return value
	}, refresh()
}
