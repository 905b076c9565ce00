// Package fleettls issues and loads the certificates by which routers and workers know each other.
//
// There is no authority, and so no authority's key to guard. The members of a
// fleet share one self-signed certificate, as clients and as servers, and trust
// it, the one before it and the one after it. A certificate is trusted for a
// whole period before anyone presents it, so pods may see a rotation in any order.
package fleettls

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"slices"
	"time"
)

// The keys of a Secret, and so the files of a folder. Pods need only the first three.
const (
	CertFile     = "tls.crt"
	KeyFile      = "tls.key"
	TrustFile    = "ca.crt"
	nextCert     = "next.crt"
	nextKey      = "next.key"
	previousCert = "previous.crt"
)

const (
	// Period is how long a certificate is presented.
	Period = 30 * 24 * time.Hour
	// validity leaves about ten months to mend an operator that has stopped rotating.
	validity = 365 * 24 * time.Hour
	// backdating allows for clocks that are behind the operator's.
	backdating = 24 * time.Hour
	// name is in every certificate. A fleet is told from another by its keys.
	name = "fleet.linkfleet.internal"
)

// Rotate returns the data of a fleet's Secret. The result
// equals data if nothing is due or damaged. Nil data starts a new fleet.
func Rotate(data map[string][]byte, now time.Time) (updated map[string][]byte, err error) {
	previous := firstCertificate(data[previousCert])
	current, coming := parsePair(data[CertFile], data[KeyFile], now), parsePair(data[nextCert], data[nextKey], now)
	if current == nil || coming != nil && !now.Before(coming.due()) {
		if previous = firstCertificate(data[CertFile]); previous == nil {
			previous = lastButOne(data[TrustFile])
		}
		current, coming = coming, nil
	}
	if current == nil {
		if current, err = issue(now); err != nil {
			return nil, err
		}
	}
	if coming == nil {
		if coming, err = issue(now); err != nil {
			return nil, err
		}
	}
	updated = map[string][]byte{
		CertFile: current.cert, KeyFile: current.key, nextCert: coming.cert, nextKey: coming.key,
		TrustFile: slices.Concat(previous, current.cert, coming.cert),
	}
	if previous != nil {
		updated[previousCert] = previous
	}
	return updated, nil
}

// pair is a certificate and its key, as PEM.
type pair struct {
	cert, key []byte
	issued    time.Time
}

// due is when the certificate has been trusted for long enough to be presented.
func (p *pair) due() time.Time { return p.issued.Add(Period) }

// parsePair returns nil unless the pair is whole, and good for another period.
func parsePair(cert, key []byte, now time.Time) *pair {
	parsed, err := tls.X509KeyPair(cert, key)
	if err != nil || !bytes.Equal(cert, firstCertificate(cert)) {
		return nil
	}
	leaf := parsed.Leaf
	if leaf.VerifyHostname(name) != nil || now.Before(leaf.NotBefore) || now.Add(Period).After(leaf.NotAfter) {
		return nil
	}
	return &pair{cert, key, leaf.NotBefore.Add(backdating)}
}

// firstCertificate returns nil unless data starts with a certificate that signs itself.
func firstCertificate(data []byte) []byte {
	block, _ := pem.Decode(data)
	if block == nil {
		return nil
	}
	if c, err := x509.ParseCertificate(block.Bytes); err != nil || c.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) != nil {
		return nil
	}
	return encode("CERTIFICATE", block.Bytes)
}

// lastButOne finds the current certificate among the trusted ones.
func lastButOne(trusted []byte) []byte {
	certificates := bytes.SplitAfter(bytes.TrimSpace(trusted), []byte("-----END CERTIFICATE-----\n"))
	return firstCertificate(certificates[max(0, len(certificates)-2)])
}

func issue(now time.Time) (*pair, error) {
	now = now.UTC().Truncate(time.Second) // As a certificate stores it.
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making a key: %w", err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: now.Add(-backdating), NotAfter: now.Add(validity),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("making a certificate: %w", err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return &pair{encode("CERTIFICATE", cert), encode("PRIVATE KEY", private), now}, nil
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
