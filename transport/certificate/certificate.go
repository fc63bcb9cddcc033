// Package certificate serves a TLS certificate from files, and picks up a renewed one
// with no restart. One configuration does for HTTPS, wss and WebTransport.
package certificate

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/text"
)

// checkEvery is the least time between two looks at the files.
const checkEvery = time.Second

type files struct {
	certPath, keyPath string
	log               *slog.Logger

	mu        sync.Mutex
	checked   time.Time
	cert, key []byte
	serving   *tls.Certificate
	complaint string
}

// Load reads a PEM certificate chain and its key, which may share a file. The result
// reads them again, at most once a second, when a client connects. If the new files
// are broken or half written it logs that and keeps the old certificate. A nil log
// means slog.Default.
func Load(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	f := &files{certPath: certFile, keyPath: keyFile, log: cmp.Or(log, slog.Default()), checked: time.Now()}
	if _, err := f.read(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: f.get, MinVersion: tls.VersionTLS12}, nil
}

func (f *files) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.checked) < checkEvery {
		return f.serving, nil
	}
	f.checked = time.Now()
	switch changed, err := f.read(); {
	case err == nil:
		f.complaint = ""
		if changed {
			f.log.Info("certificate reloaded", "file", f.certPath)
		}
	case err.Error() != f.complaint:
		f.complaint = err.Error()
		f.log.Warn("keeping the old certificate", "error", err)
	}
	return f.serving, nil
}

// read compares contents, since renewal tools swap links and may keep times.
func (f *files) read() (changed bool, err error) {
	cert, err := text.ReadPEM(f.certPath)
	if err != nil {
		return false, fmt.Errorf("certificate: %w", err)
	}
	key, err := text.ReadPEM(f.keyPath)
	if err != nil {
		return false, fmt.Errorf("certificate's key: %w", err)
	}
	if f.serving != nil && bytes.Equal(cert, f.cert) && bytes.Equal(key, f.key) {
		return false, nil
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return false, fmt.Errorf("certificate %s with key %s: %w", f.certPath, f.keyPath, err)
	}
	f.cert, f.key, f.serving = cert, key, &pair
	return true, nil
}
