package medley

import (
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim/faults"
)

// tally is a state in which every input of every frame leaves its mark.
type tally struct {
	Sum    uint64
	Frames uint64
	// Orders has the last order of each player.
	Orders [rollback.MaxPlayers]order
	// Skipped is set by an order that was repeated, or that passed another.
	Skipped struct{ Got, After order }
}

type hands struct {
	Stick  int8    `wire:"range=-8..8"`
	Hold   bool    `wire:"button"`
	Tap    bool    `wire:"pulse"`
	Orders []order `wire:"max=8"`
}

// order is numbered from 1 in each stay of a player in its seat.
type order struct{ Stay, Number uint32 }

//tickwire:deterministic
func stepTally(t *tally, frame *rollback.Frame[hands]) {
	const prime = 1099511628211
	t.Frames++
	for player, in := range frame.Inputs {
		mark := uint64(uint8(in.Stick))<<8 | frame.Absent
		if in.Hold {
			mark |= 1 << 16
		}
		if in.Tap {
			mark |= 1 << 17
			frame.Emit(0, player, 0)
		}
		for _, o := range in.Orders {
			if last := t.Orders[player]; o.Stay == last.Stay && o.Number != last.Number+1 {
				t.Skipped.Got, t.Skipped.After = o, last
			}
			t.Orders[player] = o
			mark += uint64(o.Number) << 20
		}
		t.Sum = (t.Sum ^ mark) * prime
	}
}

func drawMatch(run *faults.Run) faults.Game {
	rng := run.Rand()
	lockstep, orders, stays := rng.IntN(2) == 0, pick(rng, 0, 1.0, 5), uint32(0)
	rate := drawTickRate(rng)
	if !lockstep {
		rate = pick(rng, max(rate, 15), 20, 30, 60)
	}
	players, maxStall := pick(rng, 2, 2, 2, 3, 3, 4, 6), pick(rng, 0, 0, 0, 300*time.Millisecond, time.Second)
	declared := lockstep && rng.IntN(4) > 0 // or else only each node's window says so
	return faults.Match[tally, hands]{
		Game:    rollback.Game[tally, hands]{Name: "medley", TickRate: rate, Step: stepTally, MaxStall: maxStall, Lockstep: declared},
		Players: players,
		Config: func(_ *faults.Run, config *rollback.Config) {
			if config.Window = new(0); !lockstep {
				config.Window, config.Delay = new(pick(rng, 2, 8, 8, 20)), pick(rng, nil, nil, new(0), new(3))
				config.Bridge = &bridge.Config{Mode: pick(rng, bridge.Settle, bridge.Settle, bridge.Fixed, bridge.Off)}
			}
		},
		Play: func(_ *faults.Run, session *rollback.Session[tally, hands]) func() hands {
			var in hands
			var next order
			var last time.Duration
			live := map[uint64]bool{}
			session.OnEffect(func(e rollback.Effect) {
				if live[e.ID] {
					run.Failf("effect %d fired twice", e.ID)
				}
				live[e.ID] = true
			})
			session.OnCancel(func(e rollback.Effect) {
				if !live[e.ID] {
					run.Failf("effect %d was cancelled, and had not fired", e.ID)
				}
				delete(live, e.ID)
			})
			return func() hands {
				rate := float64(time.Second) / float64(min(max(run.Now()-last, 1), time.Second))
				if last = run.Now(); often(rng, 3, rate) {
					in.Stick, in.Hold = int8(rng.IntN(17)-8), rng.IntN(2) == 0
				}
				state := session.State()
				if state.Skipped.Got != (order{}) || state.Frames != session.Frame() {
					run.Failf("after %d frames the state has been through %d, and has the orders %+v", session.Frame(), state.Frames, state.Skipped)
				}
				in.Tap, in.Orders = often(rng, 1, rate), nil
				// A node with no seat takes no orders, and loses those that it had. An idle one loses none.
				if session.Player(0) < 0 {
					next = order{}
				} else if often(rng, orders, rate) {
					if next.Stay == 0 {
						stays++
						next.Stay = stays
					}
					for range 1 + rng.IntN(3) {
						next.Number++
						in.Orders = append(in.Orders, next)
					}
				}
				return in
			}
		},
	}
}
