package main

import "context"

// scaling multiplies one thing at a time by ten. The world keeps its size, so ten times
// the walkers is ten times as many in each view too.
func scaling(ctx context.Context, s settings) ([]*figure, error) {
	cpu, memory := &figure{Name: "server CPU a tick, µs"}, &figure{Name: "server memory, KiB"}
	base := scene{walkers: swarmWalkers / s.shrink, clients: 20 / s.shrink, radius: swarmRadius, seed: 1, warmUp: s.window, measured: s.window}
	moreWalkers, moreClients := base, base
	moreWalkers.walkers *= 10
	moreClients.clients *= 10
	cases := []struct {
		name string
		scene
		rooms int
	}{
		{"1 room, 1,000 walkers, 20 clients", base, 1},
		{"10 times the walkers", moreWalkers, 1},
		{"10 times the clients", moreClients, 1},
		{"10 times the rooms", base, 10},
	}
	tapes := map[scene]*tape{}
	for range s.turns {
		for _, c := range cases {
			err := ctx.Err()
			if err == nil && tapes[c.scene] == nil {
				tapes[c.scene], _, err = c.record()
			}
			if err != nil {
				return nil, err
			}
			cost, err := tapes[c.scene].play(c.rooms)
			if err != nil {
				return nil, err
			}
			cpu.add(c.name, cost.mean)
			memory.add(c.name, float64(cost.held)/1024)
		}
	}
	return []*figure{cpu, memory}, nil
}
