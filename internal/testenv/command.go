package testenv

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var built struct {
	once sync.Once
	path string
	err  error
}

// Binary returns the path of the tickwire command, built from this source. It lives in
// Go's build cache, so all the packages of a test run share one build and there is
// nothing to clean up.
func Binary(t testing.TB) string {
	t.Helper()
	root := Root(t)
	built.once.Do(func() {
		DependOnSource(t)
		// "go run" keeps what it links in the cache, and -n then names that file.
		for _, args := range [][]string{{"run", "./cmd/tickwire", "help"}, {"run", "-n", "./cmd/tickwire"}} {
			build := exec.Command("go", args...)
			build.Dir = root
			out, err := build.CombinedOutput()
			if err != nil {
				built.err = errors.Join(err, errors.New(string(out)))
				return
			}
			lines := strings.Split(strings.TrimSpace(string(out)), "\n")
			built.path = lines[len(lines)-1]
		}
		_, built.err = os.Stat(built.path)
	})
	if built.err != nil {
		t.Fatalf("building the tickwire command: %v", built.err)
	}
	return built.path
}

// Output is a log that one goroutine can write while another reads.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Write appends to the log.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

// String returns the log so far.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Process is a running program, which is killed when the test ends.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr Output

	t      testing.TB
	exited chan struct{}
}

// Start runs the tickwire command. Give a server "--listen localhost:0".
func Start(t testing.TB, args ...string) *Process {
	t.Helper()
	return StartCommand(t, exec.Command(Binary(t), args...))
}

// StartWithoutGo is Start with the Go toolchain hidden, so that a demo builds no page.
func StartWithoutGo(t testing.TB, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Env = append(os.Environ(), "PATH=")
	return StartCommand(t, cmd)
}

// StartCommand runs any program. A failed test shows its standard error.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.Stdout, &p.Stderr, Patience
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Wait reports the status
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.exited
		if t.Failed() {
			t.Logf("%s wrote:\n%s", cmd.Args[1:], p.Stderr.String())
		}
	})
	return p
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Match waits for either output to match a regular expression, and returns its last
// group, or the whole match if it has none.
func (p *Process) Match(pattern string) string {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	var found []string
	Eventually(p.t, "the output matches "+pattern, func() bool {
		exited := p.hasExited()
		found = expression.FindStringSubmatch(p.Stderr.String() + p.Stdout.String())
		return found != nil || exited
	})
	if found == nil {
		p.t.Fatalf("exited with status %d before writing %s", p.Cmd.ProcessState.ExitCode(), pattern)
	}
	return found[len(found)-1]
}

// Addr waits for a server to log "listening" with "addr=HOST:PORT", and returns that.
func (p *Process) Addr() string {
	p.t.Helper()
	return p.Match(`listening.* addr="?([^\s"]+:\d+)["\s]`)
}

// Wait returns the exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, "the program exits", p.hasExited)
	return p.Cmd.ProcessState.ExitCode()
}

// Stop sends a signal, such as syscall.SIGTERM, and returns the exit status.
func (p *Process) Stop(signal os.Signal) int {
	p.t.Helper()
	if err := p.Cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
	return p.Wait()
}

// DependOnSource makes "go test" forget a cached result when any file of the module
// changes. A test that runs the Go toolchain needs it, as the cache only watches the
// files that the test itself has looked at.
func DependOnSource(t testing.TB) {
	t.Helper()
	root := Root(t)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}
