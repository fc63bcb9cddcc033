//go:build !js

package duel

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/tickwire/tickwire/internal/testenv"
)

// After a change to the rules: go run ./testdata/hashes > testdata/hashes.txt
func TestScenarioOtherProcessors(t *testing.T) {
	if testing.Short() {
		t.Skip("builds for four targets")
	}
	testenv.DependOnSource(t)
	want, err := os.ReadFile("testdata/hashes.txt")
	if err != nil {
		t.Fatal(err)
	}
	// linux returns the start of a command that runs a Linux program for a processor.
	linux := func(native bool, emulator string) func(*testing.T) []string {
		return func(t *testing.T) []string {
			if runtime.GOOS != "linux" {
				testenv.Missing(t, "Linux")
			}
			if native {
				return nil
			}
			return []string{testenv.Program(t, emulator, emulator+"-static"), "-cpu", "max"}
		}
	}
	// No other test compiles for some of the targets. Of the standard library, only math could change a result.
	quick := []string{"-gcflags=all=-dwarf=false", "-gcflags=std=-dwarf=false -N -l", "-gcflags=math/...=-dwarf=false"}
	for _, target := range []struct {
		name, env string
		flags     []string
		runner    func(*testing.T) []string
	}{
		{"amd64 v1", "GOOS=linux GOARCH=amd64 GOAMD64=v1", nil, linux(runtime.GOARCH == "amd64", "qemu-x86_64")},
		{"amd64 v3", "GOOS=linux GOARCH=amd64 GOAMD64=v3", quick, linux(cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2, "qemu-x86_64")},
		{"arm64", "GOOS=linux GOARCH=arm64", quick, linux(runtime.GOARCH == "arm64", "qemu-aarch64")},
		{"wasm", "GOOS=js GOARCH=wasm", nil, func(t *testing.T) []string {
			root := strings.TrimSpace(output(t, exec.Command("go", "env", "GOROOT")))
			return []string{testenv.Program(t, "node"), filepath.Join(root, "lib", "wasm", "wasm_exec_node.js")}
		}},
	} {
		t.Run(target.name, func(t *testing.T) {
			program := filepath.Join(t.TempDir(), "hashes")
			words := append(target.runner(t), program)
			build := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-w", "-o", program}, target.flags, []string{"./testdata/hashes"})...)
			build.Env = append(append(os.Environ(), "CGO_ENABLED=0"), strings.Fields(target.env)...)
			output(t, build)
			run := exec.Command(words[0], words[1:]...)
			run.Env = []string{"PATH=" + os.Getenv("PATH")} // wasm has little room for an environment
			if got := output(t, run); got != strings.ReplaceAll(string(want), "\r", "") {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &problems)
	}
	return string(out)
}
