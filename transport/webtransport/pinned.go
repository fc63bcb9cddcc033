//go:build !js

package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/private"
)

// A browser accepts a pinned certificate only if it is ECDSA, has an extension, and is
// valid for at most 14 days. Each is made one term before it serves, so that its hash
// can be handed out early, and has slack at both ends for clients' clocks.
const (
	day      = 24 * time.Hour
	term     = 5 * day
	backdate = 36 * time.Hour
	lifetime = 2*term + 2*day
)

// pinned is a self-signed certificate that renews itself when it is asked for.
type pinned struct {
	now  func() time.Time
	file string // or empty

	mu    sync.Mutex
	pair  [2]*tls.Certificate // serving, and next
	since time.Time           // when this term began
}

func (p *pinned) certificates() ([2]*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now().Round(0) // certificates go by the wall clock, through any sleep
	pair, since := p.pair, p.since
	switch age := now.Sub(since); {
	case pair[0] == nil || age < -backdate || age >= 2*term:
		pair, since = [2]*tls.Certificate{}, now
	case age >= term:
		pair, since = [2]*tls.Certificate{pair[1]}, since.Add(term)
	}
	for i := range pair {
		if pair[i] == nil {
			made, err := selfSigned(since)
			if err != nil {
				return p.pair, err
			}
			pair[i] = made
		}
	}
	changed := pair != p.pair
	p.pair, p.since = pair, since
	if changed && p.file != "" {
		return pair, p.save()
	}
	return pair, nil
}

// save writes each certificate and then its key, in PEM.
func (p *pinned) save() error {
	var data []byte
	for _, c := range p.pair {
		key, err := x509.MarshalPKCS8PrivateKey(c.PrivateKey)
		if err != nil {
			return err
		}
		data = append(data, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})...)
		data = append(data, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	}
	return errors.Join(private.MakeDir(filepath.Dir(p.file)), private.WriteFile(p.file, data))
}

// load reads the file, if there is one.
func (p *pinned) load() error {
	data, err := os.ReadFile(p.file)
	if p.file == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(p.pair) && err == nil; i++ {
		_, rest := pem.Decode(data)
		_, rest = pem.Decode(rest)
		both := data[:len(data)-len(rest)]
		p.pair[i] = new(tls.Certificate)
		*p.pair[i], err = tls.X509KeyPair(both, both)
		data = rest
	}
	if err != nil {
		return fmt.Errorf("reading the certificates in %s: %w; remove the file to have new ones made", p.file, err)
	}
	p.since = p.pair[1].Leaf.NotBefore.Add(backdate)
	return nil
}

func (p *pinned) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, _ := p.certificates() // as in hashes
	return pair[0], nil
}

func (p *pinned) hashes() (sums [][]byte) {
	pair, _ := p.certificates() // a failed renewal leaves the old pair, and a failed save the new
	for _, c := range pair {
		sum := sha256.Sum256(c.Certificate[0])
		sums = append(sums, sum[:])
	}
	return sums
}

func selfSigned(from time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "tickwire"},
		NotBefore: from.Add(-backdate), NotAfter: from.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
