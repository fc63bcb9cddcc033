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
	if c.viewer.sent.implicitAt == 0 {
		t.Error("no record was implicit")
	}
}

func TestAnImplicitRecordRewindsWithItsElementsServerFields(t *testing.T) {
	type ware struct {
		Kind uint8
		Cost uint8 `wire:"server"`
	}
	type trader struct {
		X, Y  float32 `wire:"range=0..<1024,step=1/64,pos"`
		Wares []ware
	}
	traders := compile[trader]()
	r := newRig(t, WorldConfig{TickRate: 128, Types: []Type{{Schema: traders.Schema()}}})
	r.world.SetBusy(0)
	c := r.join("rtt=0ms", ViewerConfig{}, 0)
	for i := range 100 {
		r.world.Put(1, 0, Meta{}, pack(traders, trader{float32(i), 0, []ware{{1, 7}}}))
		r.step()
		if pair, ok := c.viewer.Rewind(c.View(), 1); i > 50 && (!ok || blend(traders, pair).Wares[0].Cost != 7) {
			t.Fatalf("tick %d rewinds to %v, %v", i+1, pair, ok)
		}
	}
	if c.viewer.sent.implicitAt == 0 {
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
	if c.viewer.sent.implicitAt == 0 {
		t.Error("no record was implicit")
	}
}

func twoMovingInABusyRoom(t *testing.T) *direct {
	t.Helper()
	d := newDirect(t, ViewerConfig{})
	d.world.SetBusy(0)
	for tick := range 12 {
		d.put(1, Meta{}, unit{X: float32(tick)})
		d.put(2, Meta{}, unit{X: float32(tick)})
		d.deliver(true)
	}
	return d
}

func TestABusyRoomRepeatsARestLessOftenAndStillDeliversIt(t *testing.T) {
	d := twoMovingInABusyRoom(t)
	// The first stops, and nothing arrives for half a second.
	const outage = 30
	before := d.viewer.Stats().Records
	for tick := range outage {
		d.put(2, Meta{}, unit{X: float32(12 + tick), Y: 1})
		d.put(1, Meta{}, unit{X: 20})
		d.send()
	}
	if repeats := d.viewer.Stats().Records - before - outage; repeats < outage/minBaselineTicks || repeats > outage/2 {
		t.Errorf("%d of %d snapshots had the entity that stopped", repeats, outage)
	}
	for tick := range minBaselineTicks {
		d.put(2, Meta{}, unit{X: float32(tick)})
		d.deliver(true)
	}
	if got := d.latest(1).X; got != 20 {
		t.Errorf("it is at %v", got)
	}
}

func TestAPauseStillDeliversARestThatABusyRoomHadStoppedRepeating(t *testing.T) {
	for outage := range 3 * minBaselineTicks {
		d := twoMovingInABusyRoom(t)
		for tick := range outage {
			d.put(1, Meta{}, unit{X: 20})
			d.put(2, Meta{}, unit{X: float32(12 + tick)})
			d.send()
			d.viewer.Fate(d.tick, false)
		}
		d.put(1, Meta{}, unit{X: 20})
		d.deliver(true)
		for sequence := d.tick + 1; d.viewer.Behind(); sequence++ {
			d.world.Amend()
			d.viewer.Plan(1100, 1100)
			part, _ := d.viewer.NextPart(nil, sequence)
			if _, err := d.receiver.Apply(sequence, part); err != nil || sequence > 100 {
				t.Fatalf("packet %d: %v", sequence, err)
			}
			d.viewer.Fate(sequence, true)
		}
		if got := d.latest(1).X; got != 20 {
			t.Errorf("after %d lost snapshots it stays at %v", outage, got)
		}
	}
}

func TestAnOwnedEntityIsRightAtTheSettledTickEvenIfItsFirstChangeIsLost(t *testing.T) {
	const crowd = 40 // more than a snapshot repeats of what it sends once
	d := newDirect(t, ViewerConfig{Owner: 1})
	putAll := func(ammo uint8) {
		for id := ID(1); id <= crowd; id++ {
			d.put(id, Meta{Owner: 1}, unit{Ammo: ammo})
		}
	}
	putAll(1)
	d.deliver(false)
	putAll(2)
	d.send()
	d.deliver(false)
	if known, got := d.receiver.KnownTick(crowd), d.latest(crowd).Ammo; known != d.tick || got != 2 {
		t.Errorf("as of tick %d of %d, the ammunition is %d", known, d.tick, got)
	}
}
