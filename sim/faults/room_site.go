package faults

import (
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// site is where a run's room is served: on a server, or on a player's machine.
type site interface {
	// join connects a client, and returns the name by which the room will know it.
	join(client sim.GameClient, config sim.ClientConfig) (m machine, player string)
	// held counts the sessions and connections that it can be seen to keep.
	held() int
	// strike injects a fault of the site's own.
	strike()
	// interrupt starts an episode in which the room may go on in another process.
	interrupt()
	// hosts reports whether a client's process runs the room, and mayFail whether it can be given a fault now.
	hosts(p *process) bool
	mayFail(p *process) bool
	// moved follows the room's going on in another process.
	moved()
}

// machine is a client's process and network.
type machine interface {
	Err() error
	Kill() (resume []byte)
	Freeze(d time.Duration)
	Hide(d time.Duration)
	Suspend(d time.Duration)
	ChangeAddress()
	Rebind()
	SetNet(spec netsim.Spec)
	Block(paths sim.Path)
}

type server struct{ *roomRun }

func (server) hosts(*process) bool   { return false }
func (server) mayFail(*process) bool { return true }
func (server) moved()                {}

func (s server) join(client sim.GameClient, config sim.ClientConfig) (machine, string) {
	return s.run.world.Join(client, config), config.Player
}

func (s server) held() int {
	stats := s.run.world.ServerStats()
	return stats.Sessions + stats.Connections
}

func (s server) strike() {
	step := s.run.dice.between(-10*time.Second, 10*time.Second)
	s.run.inject("wall clock step", "by", step)
	s.run.world.StepWall(step)
}
