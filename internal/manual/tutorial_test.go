//go:build !js

package manual_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

// Each of the tutorial's Go blocks starts by naming the file that it is, or is part of.
var fileComment = regexp.MustCompile(`^// (part of )?(\S+\.go)\n`)

func TestTheTutorialWorks(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	dir, command := filepath.Join(t.TempDir(), "coins"), testenv.Binary(t)
	run := func(in string, args ...string) string {
		t.Helper()
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = in
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	run(filepath.Dir(dir), command, "new", "coins")
	for _, b := range readPage(t, tutorial).blocks {
		if !b.isGo() {
			continue
		}
		found := fileComment.FindStringSubmatch(b.text)
		if found == nil {
			t.Fatalf("%s:%d: the block names no file", tutorial, b.line)
		}
		path := filepath.Join(dir, found[2])
		if found[1] == "" {
			must(t, os.WriteFile(path, []byte(b.text), 0o644))
		} else if text, _ := os.ReadFile(path); !strings.Contains(string(text), b.text[len(found[0]):]) {
			t.Errorf("%s:%d: this is not in %s", tutorial, b.line, found[2])
		}
	}
	if out := run(dir, "go", "test", "-v", "./game"); !strings.Contains(out, "--- PASS: TestEveryoneHearsOfEachWin") {
		t.Errorf("the tutorial's test did not run:\n%s", out)
	}
	dist := filepath.Join(dir, "dist")
	run(dir, "go", "build", "-o", "dist/", "./server")
	run(dir, filepath.Join(dist, "server"), "-export", "dist/web/client")
	run(dir, command, "keygen", "dist/server.key")

	// The standard library's test server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	writeCertificate(t, dist, lender.TLS.Certificates[0])
	deployed := exec.Command(filepath.Join(dist, "server"), "-listen", "127.0.0.1:0", "-key", "server.key", "-certs", ".")
	deployed.Dir, deployed.Env = dist, []string{"PATH="}
	server := testenv.StartCommand(t, deployed)
	base := "https://" + server.Addr()
	for path, want := range map[string]string{"/join": `"wss://`, "/main.wasm": "\x00asm", "/tickwire/grant": ""} {
		answer, err := lender.Client().Post(base+path, "", nil)
		must(t, err)
		body, err := io.ReadAll(answer.Body)
		must(t, err)
		must(t, answer.Body.Close())
		if refused := want == ""; (answer.StatusCode != 200) != refused || !strings.Contains(string(body), want) {
			t.Errorf("%s answered %s: %.200q", path, answer.Status, body)
		}
	}
	if status := server.Stop(syscall.SIGTERM); status != 0 {
		t.Errorf("the server stopped with status %d", status)
	}
}

func writeCertificate(t *testing.T, dir string, pair tls.Certificate) {
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	for name, block := range map[string]*pem.Block{
		"fullchain.pem": {Type: "CERTIFICATE", Bytes: pair.Certificate[0]},
		"privkey.pem":   {Type: "PRIVATE KEY", Bytes: key},
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
}
