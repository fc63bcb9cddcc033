package snapshot

import (
	"fmt"
	"testing"
)

// BenchmarkTurnover has every entity of a view leave at once, and then come back in falling
// order of id. The time for each should not grow with their number.
func BenchmarkTurnover(b *testing.B) {
	for _, many := range []ID{MaxVisible / 16, MaxVisible} {
		b.Run(fmt.Sprint(many), func(b *testing.B) {
			r := NewReceiver(ReceiverConfig{Types: []Type{{Schema: units.Schema()}}})
			for b.Loop() {
				for _, gone := range []bool{false, true} {
					r.newest += 2 * staleTicks
					for id := many; id > 0; id-- {
						s := r.newSample(0)
						s.tick, s.gone = r.newest, gone
						r.insert(id, 0, s)
					}
					r.Seek(r.newest, 0)
					for range r.Changes() {
					}
					for range r.All(0) {
					}
				}
				r.newest += 2 * staleTicks
				r.sweep()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(many), "ns/entity")
		})
	}
}
