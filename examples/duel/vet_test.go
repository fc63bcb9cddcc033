//go:build !js

package duel

import (
	"testing"

	"github.com/tickwire/tickwire/determinism"
	"github.com/tickwire/tickwire/internal/testenv"
)

func TestVetFindsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("loads the package's whole import graph")
	}
	testenv.DependOnSource(t)
	report, err := determinism.Check(t.Context(), ".", ".")
	if err != nil || len(report.Findings) > 0 || report.Marked != 3 {
		t.Errorf("got %+v and %v", report, err)
	}
}
