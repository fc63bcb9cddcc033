package certificate_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/transport/certificate"
)

func ExampleLoad() {
	_, err := certificate.Load("fullchain.pem", "privkey.pem", nil)
	fmt.Println(strings.HasPrefix(err.Error(), "certificate: open fullchain.pem"))
	// Output: true
}

func issue(t *testing.T, name string) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{DNSNames: []string{name}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	secret, _ := x509.MarshalPKCS8PrivateKey(private)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
}

func TestRenewalIsPickedUpOnlyWhenWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		write := func(name, text string) string {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return filepath.Join(dir, name)
		}
		var log strings.Builder
		cert, key := issue(t, "old.example")
		cfg, err := certificate.Load(write("cert", cert), write("key", key), slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil {
			t.Fatal(err)
		}
		expect := func(want string) {
			t.Helper()
			time.Sleep(2 * time.Second)
			if served, err := cfg.GetCertificate(&tls.ClientHelloInfo{}); err != nil || served.Leaf.DNSNames[0] != want {
				t.Fatalf("not serving %s: %v", want, err)
			}
		}
		cert, key = issue(t, "new.example")
		write("cert", "\ufeff"+strings.ReplaceAll(cert, "\n", "\r\n"))
		expect("old.example")
		expect("old.example")
		write("key", key)
		expect("new.example")
		if strings.Count(log.String(), "keeping the old") != 1 || strings.Count(log.String(), "reloaded") != 1 {
			t.Errorf("the log is:\n%s", &log)
		}
	})
}
