package sim

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

func TestScheduleRunsTimersByTimeThenByOrderSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	type appointment struct {
		at    time.Duration
		order uint64
		timer *timer
	}
	var s schedule
	var ran *timer
	timers, model := make([]timer, 50), map[*timer]appointment{}
	for i := range timers {
		timers[i].run = func() { ran = &timers[i] }
	}
	for order := range uint64(20_000) {
		picked, at := &timers[random.IntN(len(timers))], s.now+time.Duration(random.IntN(20)-2)
		switch random.IntN(5) {
		case 0:
			s.cancel(picked)
			delete(model, picked)
		case 1, 2:
			s.set(picked, at)
			model[picked] = appointment{max(at, s.now), order, picked}
		case 3:
			s.hasten(picked, at)
			if old, set := model[picked]; !set || max(at, s.now) < old.at {
				model[picked] = appointment{max(at, s.now), order, picked}
			}
		case 4:
			want := appointment{at: s.now + 3, order: order}
			for _, a := range model {
				if a.at < want.at || a.at == want.at && a.order < want.order {
					want = a
				}
			}
			ran = nil
			s.step(s.now + 3)
			if ran != want.timer || s.now != want.at {
				t.Fatalf("step %d ran %p at %v, want %+v", order, ran, s.now, want)
			}
			delete(model, ran)
		}
	}
}

func TestPipeKeepsEachLabelWithItsPacket(t *testing.T) {
	var s schedule
	packetOf := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n%9) }
	link, delivered := netsim.NewLink(netsim.MustParse("rtt=2s,loss=10%,dup=10%,reorder=20%;@2s rtt=2ms"), netsim.Config{}), uint64(0)
	p := newPipe(&s, link, func(n int, packet []byte) {
		if delivered++; !bytes.Equal(packet, packetOf(n)) {
			t.Fatalf("packet %d arrived as %v", n, packet)
		}
	})
	for n := range 4000 {
		p.send(n, packetOf(n))
		for s.step(time.Duration(n) * time.Millisecond) {
		}
	}
	for s.step(time.Minute) {
	}
	if delivered != link.Stats().Delivered || delivered < 3500 {
		t.Errorf("%d delivered, of %+v", delivered, link.Stats())
	}
}
