package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/sim/faults"
)

func TestSimFaultsPlaysTheHoursAskedFor(t *testing.T) {
	simulates(t)
	out, _ := runDuelCommand(t, 0, "sim faults --seed 3 --hours 0.1 --json")
	var report faultsReport
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.ClientHours < 0.1 || report.Faults["join"] == 0 {
		t.Errorf("got %v and %s", err, out)
	}
	runDuelCommand(t, 2, "sim faults --hours -1")
}

func TestSimFaultsListsEachFailureWithItsCommand(t *testing.T) {
	var out bytes.Buffer
	total := faults.Report{Runs: 9, Failures: []*faults.Failure{{Seed: 4, Invariant: faults.Truth, Detail: "wrong"}}}
	if err := newFaultsReport(1, total).print(&invocation{stdout: &out}); err != nil ||
		!strings.HasSuffix(out.String(), "truth: wrong\nrepeat it with: tickwire sim faults --seed 4 --hours 0 --trace\n") {
		t.Errorf("got %v and %s", err, &out)
	}
}

// simulates marks a test that spends its time in virtual time, which short mode leaves out.
func simulates(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs a simulation")
	}
}
