package determinism_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/determinism"
	"github.com/tickwire/tickwire/internal/testenv"
)

func ExampleCheck() {
	report, err := determinism.Check(context.Background(), "testdata", "./clean")
	fmt.Println(report.Marked, report.Findings, err)
	// Output: 1 [] <nil>
}

func TestFindsEachFaultAndNothingElse(t *testing.T) {
	testenv.DependOnSource(t)
	report, err := determinism.Check(t.Context(), "testdata", "./game", "./physics")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("testdata/game/game.go")
	if err != nil {
		t.Fatal(err)
	}
	left := report.Findings
	for i, line := range strings.Split(string(source), "\n") {
		if _, want, ok := strings.Cut(line, "// want "); ok {
			found := slices.IndexFunc(left, func(f determinism.Finding) bool {
				return f.Line == i+1 && strings.Contains(f.Message, want) && strings.Contains(f.Message, "; fix: ")
			})
			if found < 0 {
				t.Errorf("line %d: no finding says %q", i+1, want)
				continue
			}
			left = slices.Delete(left, found, found+1)
		}
	}
	for _, f := range left {
		t.Errorf("unexpected: %v", f)
	}
}

func TestCodeMustCompile(t *testing.T) {
	if _, err := determinism.Check(t.Context(), "testdata", "./broken"); err == nil || !strings.Contains(err.Error(), "broken.go:3") {
		t.Errorf("got %v", err)
	}
}

func TestAPackageThatNoDirectiveNeedsIsNotLoaded(t *testing.T) {
	if report, err := determinism.Check(t.Context(), "testdata", "./clean", "./broken"); err != nil || report.Marked != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestCommandAndGoVetAgree(t *testing.T) {
	binary := testenv.Binary(t)
	run := func(name string, args ...string) (lines []string, status int) {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir = "testdata"
		out, _ := cmd.CombinedOutput()
		for line := range strings.Lines(string(out)) {
			if _, rest, ok := strings.Cut(line, filepath.Join("game", "game.go")); ok {
				lines = append(lines, rest)
			}
		}
		slices.Sort(lines)
		return lines, cmd.ProcessState.ExitCode()
	}
	own, status := run(binary, "vet", "./game")
	vetted, vetStatus := run("go", "vet", "-vettool="+binary, "./game")
	if status != 1 || vetStatus == 0 || len(own) < 30 || !slices.Equal(own, vetted) {
		t.Errorf("tickwire vet, status %d:\n%s\ngo vet, status %d:\n%s", status, own, vetStatus, vetted)
	}
	if _, status := run(binary, "vet", "./clean"); status != 0 {
		t.Errorf("status %d on clean code", status)
	}
	if _, status := run("go", "vet", "-vettool="+binary, "./clean"); status != 0 {
		t.Errorf("go vet: status %d on clean code", status)
	}
}

func TestARuleIsCheckedForTheOrderOfMapsWithNoDirective(t *testing.T) {
	testenv.DependOnSource(t)
	report, err := determinism.Check(t.Context(), testenv.Root(t), "./testdata/rules")
	if err != nil || len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Message, "rules.bag.pick); fix: range over tickwire.Sorted(m)") {
		t.Errorf("%+v, %v", report, err)
	}
}
