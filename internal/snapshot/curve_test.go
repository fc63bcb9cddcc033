package snapshot

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestACurvedFieldComesBackWhateverItsMiss(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		width := 3 + rng.IntN(62)
		f := &field{bits: width, mask: 1<<width - 1, kind: uint8(rng.IntN(fieldKinds))}
		near := func(v uint64) []uint64 { return []uint64{(v + uint64(int64(rng.Uint64())>>rng.IntN(64))) & f.mask} }
		base := baseline{cells: near(0)}
		base.prior, base.earliest = near(base.cells[0]), near(base.cells[0])
		base.span, base.priorSpan = uint8(1+rng.IntN(12)), uint8(1+rng.IntN(12))
		writer, reader := coder{encoder: newEncoder(nil, rng.IntN(2) == 0), model: blankModel}, coder{model: blankModel}
		writer.aim(&base, uint64(1+rng.IntN(maxCurveTicks)))
		guess := base.predictCurve(f, base.gain(f))
		want := pick(rng, near(guess)[0], guess^1<<(width-1))
		_, wantOutcome := writer.curvedField(f, want, &base, outcomeRight)
		reader.startDecoding(writer.finish())
		if got, outcome := reader.curvedField(f, 0, &base, outcomeRight); got != want || outcome != wantOutcome || reader.failed() {
			t.Fatalf("%d bits, from %+v: %d came back as %d", width, base, want, got)
		}
	}
}

// Each kind of link gives other spans, and a busy world shares the records.
func TestCurvesArriveExactlyOnAnyLink(t *testing.T) {
	at := func(id ID, tick uint64) unit {
		turned := float64(tick-firstTick) * float64(id) / 100
		sin, cos := math.Sincos(turned)
		return unit{X: float32(500 + 400*sin), Y: float32(500 + 9*cos), Facing: float32(3 * sin)}
	}
	for _, busy := range []float64{0, busyRecords} {
		for _, spec := range []string{"rtt=0ms", "rtt=60ms", "rtt=100ms,jitter=30ms,loss=10%,reorder=10%"} {
			r, curved := newRig(t, WorldConfig{}), 0
			r.world.SetBusy(busy)
			c := r.join(spec, ViewerConfig{}, 0)
			c.applied = func(tick uint64) {
				for _, s := range c.staged {
					row, _, _, _ := c.At(s.id, tick)
					want := at(s.id, tick)
					if units.Quantize(&want); unpack(units, row) != want {
						t.Fatalf("%s, tick %d: entity %d is %v, not %v", spec, tick-firstTick, s.id, unpack(units, row), want)
					}
					curved += count(s.sample.curves != 0)
				}
			}
			for range 200 {
				for id := ID(1); id <= 10; id++ {
					r.put(id, Meta{}, at(id, r.tick+1))
				}
				r.step()
			}
			if curved < 300 || len(c.refused) > 0 {
				t.Errorf("%s, busy from %v: %d records were curved; refused %v", spec, busy, curved, c.refused)
			}
		}
	}
}
