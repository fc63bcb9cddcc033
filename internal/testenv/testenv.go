// Package testenv finds what tests need outside the process: data files, programs and
// the tickwire command.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// RequireAll names the variable that, set to 1, turns a missing program from a skip
// into a failure.
const RequireAll = "TICKWIRE_REQUIRE_ALL"

// Patience is how long a test waits for something that takes a moment on an idle
// machine.
const Patience = 90 * time.Second

const module = "github.com/tickwire/tickwire"

// startDir is read before any test can change directory.
var startDir, _ = os.Getwd()

// Root returns the folder of the Tickwire module, even from a module nested in it.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		text, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if words := strings.Fields(string(text)); len(words) > 1 && words[1] == module {
			return dir
		}
	}
	t.Fatalf("%s is not inside the module %s", startDir, module)
	return ""
}

// Shared returns the path of a file in the folder "shared" beside the module, as in
// Shared(t, "data", "links"). That folder is not distributed, so without the file the
// test is always skipped.
func Shared(t testing.TB, name ...string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.Join(name...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs %s, which is not here", path)
	}
	return path
}

// Missing skips the test for want of something, or fails it under RequireAll.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(RequireAll) == "1" {
		t.Fatalf("needs %s, and %s=1", what, RequireAll)
	}
	t.Skipf("needs %s", what)
}

// Program returns the path of the first of these programs that is installed. With
// none, it calls Missing.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, strings.Join(names, " or "))
	return ""
}

// Eventually polls until done is true, and fails the test after Patience.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
