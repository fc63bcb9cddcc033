package bind

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/boundary"
	"github.com/tickwire/tickwire/internal/wasm"
)

// builder runs the go command on a game.
type builder struct {
	Config
	ctx     context.Context
	game    *gamePackage
	native  *toolchain // nil for wasm
	scratch string
	flags   []string
}

func newBuilder(ctx context.Context, c Config) (b *builder, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("the go command builds the library, and is not on the PATH; install Go from https://go.dev/dl/")
	}
	b = &builder{Config: c, ctx: ctx}
	if c.Language != "ts" {
		if b.native, err = b.findToolchain(); err != nil {
			return nil, err
		}
	}
	b.scratch, err = os.MkdirTemp("", "tickwire-bind-")
	return b, err
}

// prepare finds the game, and sets the flags of every go command.
func (b *builder) prepare() (err error) {
	if b.game, err = b.findGame(); err != nil {
		return err
	}
	var without []string // a package that is imported is initialised, and so linked, even if it is not used
	if b.game.rollback == "" && !b.PlayerHosted {
		without = append(without, "tickwire_nopeers")
	}
	if !b.Matchmaker {
		without = append(without, "tickwire_nomatchmaker")
	}
	b.flags = []string{"-buildvcs=false", "-tags=" + strings.Join(without, ",")}
	return b.copyModule()
}

// copyModule has the go command work on a copy of go.mod and go.sum. A tidy game's lack what only
// the library imports, and the copies may gain that.
func (b *builder) copyModule() error {
	paths, err := b.goCommand(nil, "env", "GOMOD", "GOWORK")
	mod, work, _ := strings.Cut(paths, "\n")
	if err != nil || work != "" && work != "off" { // a workspace takes no such flag
		return err
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(mod), "vendor", "modules.txt")); err == nil {
		return nil // the library must be built from the same vendored rules as the server
	}
	library, err := b.goCommand(nil, "list", "-mod=readonly", "-m", "-f", "{{.Dir}}", boundary.Module)
	if err != nil {
		return err
	}
	requirements, err := os.ReadFile(mod)
	sums, _ := os.ReadFile(strings.TrimSuffix(mod, "mod") + "sum") // it need not exist
	librarySums, _ := os.ReadFile(filepath.Join(library, "go.sum"))
	copied := filepath.Join(b.scratch, "go.mod")
	b.flags = append(b.flags, "-mod=mod", "-modfile="+copied)
	return errors.Join(err, os.WriteFile(copied, requirements, 0o600),
		os.WriteFile(filepath.Join(b.scratch, "go.sum"), slices.Concat(sums, []byte("\n"), librarySums), 0o600))
}

func (b *builder) close() { _ = os.RemoveAll(b.scratch) }

func (b *builder) goCommand(env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(b.ctx, "go", args...)
	cmd.Dir = b.Dir
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSuffix(string(bytes.TrimSpace(exit.Stderr)), "\nexit status 1"))
	}
	return strings.TrimSpace(string(out)), err
}

// overlay returns the go command's arguments for a main package with some files. They seem to lie
// in the game's folder, so that they may import it even if it is internal, and their constraint
// keeps them out of its package.
func (b *builder) overlay(main ...string) ([]string, error) {
	sources := map[string]string{"tickwire_bind_glue.go": b.game.glue(b.Config)}
	var args []string
	for i, text := range main {
		name := fmt.Sprintf("tickwire_bind_main%d.go", i)
		sources[name] = "//go:build ignore\n\npackage main\n\n" + text
		args = append(args, filepath.Join(b.game.dir, name))
	}
	replace := map[string]string{}
	for name, text := range sources {
		path := filepath.Join(b.scratch, name)
		replace[filepath.Join(b.game.dir, name)] = path
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	list, _ := json.Marshal(map[string]any{"Replace": replace}) // it has only strings
	path := filepath.Join(b.scratch, "overlay.json")
	return slices.Concat(b.flags, []string{"-overlay", path}, args), os.WriteFile(path, list, 0o600)
}

const describeMain = `import (
	"fmt"
	"os"

	game %q
)

func main() {
	description, err := game.TickwireBindLibrary().Describe(game.TickwireBindVariables())
	if err == nil {
		err = os.WriteFile(os.Args[1], description, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
`

// describe runs the package's initialisation, and reads what it declared.
func (b *builder) describe() (*model, error) {
	sources, err := b.overlay(fmt.Sprintf(describeMain, b.game.path))
	if err != nil {
		return nil, err
	}
	path := filepath.Join(b.scratch, "description.json")
	if _, err := b.goCommand(nil, slices.Concat([]string{"run"}, sources, []string{path})...); err != nil {
		return nil, fmt.Errorf("%s: %w", b.game.path, err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var d boundary.Description
	if err := json.Unmarshal(text, &d); err != nil {
		return nil, err
	}
	used := map[string]bool{b.game.path: true}
	notePackages(&d, used)
	loaded, err := b.load(slices.Sorted(maps.Keys(used))...)
	if err != nil {
		return nil, err
	}
	return newModel(&d, readSource(loaded), b.game, b.Name), nil
}

// build returns a library's bytes.
func (b *builder) build(name string, env, flags []string, main ...string) ([]byte, error) {
	sources, err := b.overlay(main...)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(b.scratch, name)
	if _, err := b.goCommand(env, slices.Concat([]string{"build", "-o", path}, flags, sources)...); err != nil {
		return nil, fmt.Errorf("building the library: %w", err)
	}
	return os.ReadFile(path)
}

const wasmMain = `import game %q

func main() { game.TickwireBindLibrary().Serve() }
`

// buildWasm also returns Go's own JavaScript, which must come from the same toolchain.
func (b *builder) buildWasm() (module, support []byte, err error) {
	env := []string{"GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0"}
	if module, err = b.build("game.wasm", env, []string{"-ldflags=-s -w"}, fmt.Sprintf(wasmMain, b.game.path)); err != nil {
		return nil, nil, err
	}
	root, err := b.goCommand(nil, "env", "GOROOT")
	if err != nil {
		return nil, nil, err
	}
	support, err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	return wasm.JoinData(module), support, err
}

const nativeMain = `// #include <stdbool.h>
// #include <stddef.h>
// #include <stdint.h>
// bool %[2]s_buffer_grow(void *buffer, size_t size);
import "C"

import (
	"unsafe"

	game %[1]q
)

var call = game.TickwireBindLibrary().Export(func(buffer unsafe.Pointer, size uintptr) bool {
	return bool(C.%[2]s_buffer_grow(buffer, C.size_t(size)))
})

//export %[2]s_call
func %[2]s_call(handle, method C.uint32_t, arg C.uint64_t, in unsafe.Pointer, inSize C.size_t, out, message unsafe.Pointer) C.int32_t {
	return C.int32_t(call(uint32(handle), uint32(method), uint64(arg), in, uintptr(inSize), out, message))
}

func main() {}
`

// buildNative returns the library's file name and bytes. Its C is a comment of a Go file, since the
// go command takes no other kind by name.
func (b *builder) buildNative(m *model, name string) (file string, library []byte, err error) {
	header, definitions := generateC(m)
	exported := m.fillIn("#ifdef _WIN32\n#define TEMPLATE_API __declspec(dllexport)\n#endif\n")
	c := "// " + strings.ReplaceAll(exported+header+definitions, "\n", "\n// ") + "\nimport \"C\"\n"
	t := b.native
	file = fmt.Sprintf(t.file, name)
	flags := []string{"-buildmode=" + t.mode, "-ldflags=-s -w " + strings.ReplaceAll(t.linkFlags, "FILE", file)}
	library, err = b.build(file, t.env, flags, fmt.Sprintf(nativeMain, b.game.path, snake(m.name)), c)
	return file, library, err
}
