package tickwire

import "github.com/tickwire/tickwire/internal/proto"

// Simulation is the handle on a rule that moves many entities together, such as a physics solver.
type Simulation[S any] struct{ core proto.Simulation }

// Simulate attaches a rule that runs once for each tick, in its turn among the Control and Move
// rules, on the server and on each client that predicts anything. Each room and client has a
// space of its own, from newSpace, which is neither saved nor rolled back. So a step must depend
// only on the world: it loads the bodies from their entities, solves, and stores them again.
// Package physics has a space that works so.
//
// On a client, All and Get give predicted entities at the step's tick. The others start from the
// newest snapshot, and keep what the step does to them until the next. So a step carries other
// players forward by their last known intent, and they go on pushing what they were pushing.
//
// Like Control, it panics after the game's first room or client.
func Simulate[S any](g *Game, newSpace func() S, step func(s *Step, space S)) *Simulation[S] {
	sim := &Simulation[S]{proto.Simulation{New: func() any { return newSpace() }, Run: withSpace(step)}}
	g.core.Simulate(&sim.core, newSpace != nil && step != nil)
	return sim
}

// OnLoad adds a hook for a space that keeps something between steps, such as an index of the
// entities. It runs just before a space's first step, and on a client before each step that does
// not follow from the last: after a rollback, or a jump in time. Add it before the game's first
// room or client.
func (sim *Simulation[S]) OnLoad(load func(s *Step, space S)) { sim.core.OnLoad(withSpace(load)) }

// Space returns the space of a room or a client, as its last step left it. A client gets a new
// one in each room.
func (sim *Simulation[S]) Space(w World) S { return w.scope().side.Space(&sim.core).(S) }

func withSpace[S any](run func(*Step, S)) func(*proto.Step, any) {
	return func(s *proto.Step, space any) { run(asStep(s), space.(S)) }
}
