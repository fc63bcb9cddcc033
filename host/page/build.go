package page

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/wasm"
)

const (
	// supportFile is Go's own glue, which must come from the toolchain that built the program.
	supportFile = "wasm_exec.js"
	programFile = "main.wasm.gz"
	logEvery    = 2 * time.Second
)

type program struct {
	gzipped, support []byte
	tag              string
}

func newProgram(gzipped, support []byte) program {
	return program{gzipped, support, fmt.Sprintf(`"%.12x"`, sha256.Sum256(gzipped))}
}

func (p *Page) load(ctx context.Context, callerDir string) (program, error) {
	if p.cfg.Package == "" {
		return program{}, errors.New("page: Config.Package is empty")
	}
	if p.cfg.After != nil {
		_ = p.cfg.After.Wait(ctx) // its failure is its own
	}
	prebuilt := cmp.Or(p.cfg.Prebuilt, p.defaultPrebuilt())
	if gzipped, err := os.ReadFile(filepath.Join(prebuilt, programFile)); err == nil {
		support, err := os.ReadFile(filepath.Join(prebuilt, supportFile))
		p.cfg.Log.Info("serving a prebuilt page", "folder", prebuilt)
		return newProgram(gzipped, support), err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return program{}, fmt.Errorf("page: install Go to build %s, or put a prebuilt copy in %s", p.cfg.Package, prebuilt)
	}
	dir, packages, err := p.findSource(ctx, callerDir)
	if err != nil {
		return program{}, err
	}
	return p.build(ctx, dir, packages)
}

func (p *Page) defaultPrebuilt() string {
	name := p.cfg.Package
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != "" {
		name = strings.TrimPrefix(name, info.Main.Path)
	}
	self, _ := os.Executable()
	if target, err := filepath.EvalSymlinks(self); err == nil { // macOS gives the link that was run
		self = target
	}
	return filepath.Join(filepath.Dir(self), "web", strings.ReplaceAll(strings.Trim(name, "./"), "/", "-"))
}

// Export waits for the build, and writes it to a folder for Config.Prebuilt, so that a
// release needs no Go toolchain.
func (p *Page) Export(ctx context.Context, dir string) error {
	if err := errors.Join(p.Wait(ctx), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, supportFile), p.program.support, 0o644),
		os.WriteFile(filepath.Join(dir, programFile), p.program.gzipped, 0o644))
}

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	return cmd
}

func goOutput(ctx context.Context, dir string, args ...string) ([]byte, error) {
	out, err := goCommand(ctx, dir, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

// findSource returns where to build, and how many packages the program has.
func (p *Page) findSource(ctx context.Context, callerDir string) (dir string, packages int, first error) {
	fixed := func(dir string) func() string { return func() string { return dir } }
	places := []func() string{fixed(callerDir), fixed("."), func() string { return ownModule(ctx) }}
	switch {
	case p.cfg.Dir != "":
		places = []func() string{fixed(p.cfg.Dir)}
	case !filepath.IsAbs(callerDir): // built with -trimpath
		places = places[1:]
	case strings.HasPrefix(p.cfg.Package, "."): // a folder
		places[0], places[1] = places[1], places[0]
	}
	for _, place := range places {
		if dir = place(); dir == "" {
			continue
		}
		out, err := goOutput(ctx, dir, "list", "-buildvcs=false", "-deps", p.cfg.Package)
		if err == nil {
			return dir, bytes.Count(out, []byte("\n")), nil
		}
		first = cmp.Or(first, err)
	}
	return "", 0, fmt.Errorf("page: cannot find the source of %s; run from inside its module: %w", p.cfg.Package, first)
}

// ownModule returns the source of a program that came from "go install", or "".
func ownModule(ctx context.Context) string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Sum == "" {
		return ""
	}
	var module struct{ Dir string }
	out, err := goOutput(ctx, os.TempDir(), "mod", "download", "-json", info.Main.Path+"@"+info.Main.Version)
	if err != nil || json.Unmarshal(out, &module) != nil {
		return ""
	}
	return module.Dir
}

func (p *Page) build(ctx context.Context, dir string, packages int) (program, error) {
	start := time.Now()
	p.cfg.Log.Info("building the page", "package", p.cfg.Package)
	scratch, err := os.MkdirTemp("", "tickwire-page-")
	if err != nil {
		return program{}, err
	}
	defer os.RemoveAll(scratch)
	built := filepath.Join(scratch, "main.wasm")
	if err := p.compile(goCommand(ctx, dir, "build", "-v", "-buildvcs=false", "-ldflags=-s -w", "-o", built, p.cfg.Package), packages); err != nil {
		return program{}, err
	}
	module, err := os.ReadFile(built)
	if err != nil {
		return program{}, err
	}
	if !bytes.HasPrefix(module, []byte("\x00asm")) {
		return program{}, fmt.Errorf("page: %s is not a main package", p.cfg.Package)
	}
	root, err := goOutput(ctx, dir, "env", "GOROOT")
	if err != nil {
		return program{}, err
	}
	support, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", supportFile))
	if err != nil {
		return program{}, fmt.Errorf("page: this Go installation lacks its WebAssembly support: %w", err)
	}
	var gzipped bytes.Buffer
	packer := gzip.NewWriter(&gzipped)
	_, _ = packer.Write(wasm.JoinData(module)) // a buffer cannot fail
	_ = packer.Close()
	p.cfg.Log.Info("page built", "gzipped_bytes", gzipped.Len(), "took", time.Since(start).Round(100*time.Millisecond))
	return newProgram(gzipped.Bytes(), support), nil
}

// compile runs "go build -v", which names each package as it compiles it.
func (p *Page) compile(cmd *exec.Cmd, packages int) error {
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	var complaints []string
	compiled, logged := 0, time.Now()
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line := lines.Text()
		if strings.ContainsAny(line, " \t") {
			complaints = append(complaints, line)
			continue
		}
		compiled++
		p.mu.Lock()
		p.progress = fmt.Sprintf("Building: %s (%d of at most %d packages)", line, compiled, packages)
		p.mu.Unlock()
		if time.Since(logged) >= logEvery {
			logged = time.Now()
			p.cfg.Log.Info("building the page", "compiled", compiled, "of_at_most", packages)
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("page: building %s: %w\n%s", p.cfg.Package, err, strings.Join(complaints, "\n"))
	}
	return nil
}
