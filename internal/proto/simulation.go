package proto

import "errors"

// Simulation is a rule that runs once for each tick, with state of its own on each side: its space.
type Simulation struct {
	Game *Game
	New  func() any
	Run  func(step *Step, space any)

	index int
	loads []func(step *Step, space any)
}

// Simulate adds one to the rules. It panics once the game is in use.
func (g *Game) Simulate(s *Simulation, complete bool) {
	g.checkOpen("Simulate")
	if !complete {
		g.errs = append(g.errs, errors.New("a function given to Simulate is nil"))
	}
	s.Game, s.index = g, g.Simulations
	g.Simulations++
	g.Rules = append(g.Rules, Rule{Simulation: s})
}

// OnLoad adds a hook for before a step that does not follow from the space's last.
func (s *Simulation) OnLoad(load func(step *Step, space any)) {
	s.Game.checkOpen("OnLoad")
	s.loads = append(s.loads, load)
}

// Spaces holds one side's space for each simulation.
type Spaces struct{ spaces []space }

type space struct {
	made  bool
	value any
	// next is the tick that can run without a load, or zero.
	next uint64
}

func (ss *Spaces) of(s *Simulation) *space {
	if ss.spaces == nil {
		ss.spaces = make([]space, s.Game.Simulations)
	}
	found := &ss.spaces[s.index]
	if !found.made {
		*found = space{made: true, value: s.New()}
	}
	return found
}

// Space implements Side.
func (ss *Spaces) Space(s *Simulation) any { return ss.of(s).value }

// RunSimulation runs one step.
func (ss *Spaces) RunSimulation(s *Simulation, step *Step) {
	space := ss.of(s)
	if space.next != step.Tick {
		for _, load := range s.loads {
			load(step, space.value)
		}
	}
	s.Run(step, space.value)
	space.next = step.Tick + 1
}

// UnloadSpaces says that the entities have been set to another state than the last step left.
func (ss *Spaces) UnloadSpaces() {
	for i := range ss.spaces {
		ss.spaces[i].next = 0
	}
}
