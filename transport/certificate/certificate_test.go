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

	"github.com/tickwire/tickwire/internal/testenv"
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

func TestChainsAsPeopleSaveAndJoinThem(t *testing.T) {
	cert, key := issue(t, "game.example")
	issuer, _ := issue(t, "issuer.example")
	path := filepath.Join(t.TempDir(), "both.pem")
	load := func(file string) (*tls.Config, error) {
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		return certificate.Load(path, path, nil)
	}
	files := testenv.SavedForms(cert + issuer + key)
	files["joined, each with a mark"] = "\ufeff" + cert + "\ufeff" + issuer + "\ufeff" + key
	files["joined with no newline"] = cert + strings.TrimSpace(issuer) + key
	files["a name in a code page"] = "friendlyName: caf\xE9\n" + cert + issuer + key
	for name, file := range files {
		cfg, err := load(file)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if served, _ := cfg.GetCertificate(nil); len(served.Certificate) != 2 {
			t.Errorf("%s: a chain of %d", name, len(served.Certificate))
		}
	}
	der, _ := pem.Decode([]byte(cert))
	if _, err := load(string(der.Bytes)); err == nil || !strings.Contains(err.Error(), "convert a binary .cer") {
		t.Errorf("got %v", err)
	}
}
