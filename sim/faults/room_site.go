package faults

import (
	"time"

	"github.com/tickwire/tickwire/invite"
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

type server struct{ run *Run }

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

// home is a player's machine, which guests find through a relay.
type home struct {
	room       *roomRun
	match      *sim.Match
	host       *sim.Peer
	identities map[string]invite.Identity
}

func newHome(r *roomRun, room sim.Room) *home {
	h := &home{room: r, match: r.run.world.NewMatch(sim.MatchConfig{Net: netsim.MustParse("rtt=10ms")}), identities: map[string]invite.Identity{}}
	h.host = h.match.CreateRoom(room, sim.PeerConfig{Router: h.drawRouter()})
	return h
}

func (h *home) drawRouter() *sim.Router {
	if dice := h.room.run.dice; dice.oneIn(2) {
		return h.match.NewRouter(sim.RouterConfig{Kind: netsim.NATKind(dice.IntN(4))})
	}
	return nil
}

func (h *home) join(client sim.GameClient, config sim.ClientConfig) (machine, string) {
	identity := h.identities[config.Player]
	for i := 0; i < len(identity) && h.identities[config.Player].IsZero(); i++ {
		identity[i] = byte(h.room.run.dice.Uint32())
	}
	h.identities[config.Player] = identity
	g := guest{home: h, router: h.drawRouter()}
	g.Peer = h.match.JoinRoom(client, sim.PeerConfig{
		Frame: config.Frame, Draw: config.Draw, FrameRate: config.FrameRate, Drift: config.Drift,
		Router: g.router, Browser: config.Paths == sim.WebSocket, Identity: identity, Resume: config.Resume,
	})
	g.SetNet(config.Net)
	return g, g.Player()
}

func (h *home) held() int {
	held := 0
	for _, p := range h.match.Peers() {
		if h.host.Path(p) != "" {
			held++
		}
	}
	return held
}

func (h *home) strike() {
	run := h.room.run
	if run.dice.oneIn(2) {
		run.inject("relay restart")
		h.match.RestartRelays()
	} else {
		run.inject("host's address change")
		h.host.ChangeAddress()
	}
	for p := range h.room.running {
		p.trouble.cut(run.Now(), 0)
	}
}

type guest struct {
	*sim.Peer
	home   *home
	router *sim.Router
}

func (g guest) route() string {
	_, transport := g.Relay()
	return g.Path(g.home.host) + ", " + transport
}

func (g guest) Block(paths sim.Path) { g.BlockUDP(paths != 0) }

func (g guest) Rebind() {
	if g.router == nil {
		g.ChangeAddress()
	} else {
		g.router.Reboot()
	}
}

func (g guest) SetNet(spec netsim.Spec) {
	g.home.match.SetLink(g.Peer, g.home.host, spec)
	g.home.match.SetRelayLink(g.Peer, 0, spec)
}
