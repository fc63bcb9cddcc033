package snapshot

import "testing"

func TestAClientThatWithholdsAcksOfImplicitRecordsStillHasATarget(t *testing.T) {
	r := newRig(t, WorldConfig{TickRate: 128})
	r.every = 6
	r.world.SetBusy(0)
	c := r.join("rtt=0ms", ViewerConfig{}, 0)
	var view View
	for i := range 300 {
		r.put(1, Meta{}, unit{X: float32(i + 1)})
		r.step()
		if i == 100 {
			view, c.drop = c.View(), func() bool { return true }
		}
		oldest := float32(i+1) - float32(r.world.history+(maxWithheld+2)*r.every)
		if pair, ok := c.viewer.Rewind(view, 1); i >= 100 && (!ok || blend(units, pair).X < oldest) {
			t.Fatalf("tick %d rewinds to %v, %v", i+1, pair, ok)
		}
	}
	if r.world.implicitAt == 0 {
		t.Error("no record was implicit")
	}
}

// No part follows such a view, so the search starts from the entity's own newest sample.
func TestAViewPastTheNewestImplicitRecordRewindsAsItWasDrawn(t *testing.T) {
	r := newRig(t, WorldConfig{TickRate: 128})
	r.world.SetBusy(0)
	c := r.join("rtt=0ms", ViewerConfig{}, 0)
	c.frozen = true
	for i := range 100 {
		r.put(1, Meta{}, unit{X: float32(i*i) / 16})
		r.step()
		view := c.Seek(r.tick, 128)
		r.drain(c)
		want, _ := c.drawnUnit(1)
		if pair, ok := c.viewer.Rewind(view, 1); !ok || blend(units, pair) != want {
			t.Fatalf("tick %d rewinds to %v, %v, and was drawn as %v", i+1, pair, ok, want)
		}
	}
	if r.world.implicitAt == 0 {
		t.Error("no record was implicit")
	}
}
