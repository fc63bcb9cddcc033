package testenv_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

func ExampleOutput() {
	var log testenv.Output // as for slog.NewTextHandler
	fmt.Fprint(&log, "listening")
	fmt.Println(log.String())
	// Output: listening
}

// verdict records how a test would have ended.
type verdict struct {
	testing.TB
	first string
}

func (v *verdict) end(how string) {
	if v.first == "" {
		v.first = how
	}
}
func (v *verdict) Skipf(string, ...any)  { v.end("skipped") }
func (v *verdict) Fatalf(string, ...any) { v.end("failed") }

func TestOnlyAMissingProgramFailsUnderRequireAll(t *testing.T) {
	for value, want := range map[string]string{"": "skipped", "1": "failed"} {
		t.Setenv(testenv.RequireAll, value)
		program, file := &verdict{TB: t}, &verdict{TB: t}
		testenv.Program(program, "tickwire-no-such-program")
		testenv.Shared(file, "no-such-file")
		if program.first != want || file.first != "skipped" {
			t.Errorf("with %q, a program %s and a file %s", value, program.first, file.first)
		}
	}
}

func TestStartRunsTheCommand(t *testing.T) {
	p := testenv.Start(t, "no-such-command")
	if name := p.Match(`no command "(.*)"`); name != "no-such-command" || p.Wait() != 2 || strings.TrimSpace(p.Stdout.String()) != "" {
		t.Errorf("matched %q, status %d", name, p.Wait())
	}
}
