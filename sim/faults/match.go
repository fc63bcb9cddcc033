package faults

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// Match is a rollback or lockstep game between peers.
type Match[S, I any] struct {
	Game rollback.Game[S, I]
	// Players is the most that the game takes. Each run has from 2 to so many nodes with
	// one player each, and sometimes a spectator.
	Players int
	// Config, if set, changes each node's config, as to choose its Window and Delay.
	Config func(run *Run, config *rollback.Config)
	// Play is called with each new session that has a player. It adds any handlers, and
	// returns what gives that player's input for each Update.
	Play func(run *Run, session *rollback.Session[S, I]) (input func() I)
}

// matchRun is a run of a Match.
type matchRun[S, I any] struct {
	run      *Run
	game     Match[S, I]
	match    *sim.Match
	noRelay  bool
	relays   int
	players  int
	tickRate int
	named    bool // the nodes have different names

	places   []station     // the players and then the spectators
	nodes    []*node[S, I] // by place; nil between processes
	machines map[*sim.Peer]int

	link   string
	linkAt time.Duration // when it was set
	lossy  bool
	// drops, if set, names the datagrams that a fault loses.
	drops func(from, to int, datagram []byte) bool
	// arbiterLost is set from when the relay may have forgotten the match until it is whole again.
	arbiterLost bool
	faultsUntil time.Duration
	// listenerOutUntil is the end of the last fault in the network of the node that listens.
	listenerOutUntil time.Duration
	silence          *silence
	// retriesUntil is when streams will have sent again what the last outage lost.
	retriesUntil time.Duration

	histories map[uint64]*history // by seed
	// These are when a poll last found a link with loss, everyone playing together, a player
	// with no quorum, and nobody playing.
	lossyAt, wholeAt, strandedAt, lostAt time.Duration
	agreedAt                             time.Duration // when a new frame was last agreed
	polls                                int
	frames                               uint64
}

// node is one peer's process.
type node[S, I any] struct {
	name      string
	place     int
	session   *rollback.Session[S, I]
	machine   *sim.Peer
	spectator bool
	recording *bytes.Buffer
	seats     []rollback.PlayerInfo
	player    int
	history   *history

	// marks stands for its latest confirmed frames, from first to before next.
	marks       [keptMarks]uint64
	first, next uint64
	checked     uint64 // the first that has not been held to the history
	watched     bool   // it has been without a seat since its last frame
	outvoted    bool   // the others have gone on without it, and it has yet to hear
	played      bool   // it had a seat before its last Update

	confirmedAt, strandedAt, stoppedUntil time.Duration
	frame                                 uint64
	frameAt, framePeriod                  time.Duration
	dials                                 int
	streaming                             bool
}

const keptMarks = 2048

// healing is how long it may take for all to play together again. If the faults have ended the
// match, its players must first time out, and then those who were waiting to rejoin it.
const healing = 3 * patience

func (g Match[S, I]) play(run *Run) {
	dice := run.dice
	m := &matchRun[S, I]{
		run: run, game: g, tickRate: cmp.Or(g.Game.TickRate, 60), noRelay: dice.oneIn(4), named: dice.oneIn(2),
		machines: map[*sim.Peer]int{}, histories: map[uint64]*history{},
	}
	m.players = 2 + dice.IntN(max(g.Players, 2)-1)
	m.relays = 1 + dice.IntN(2)
	m.match = run.world.NewMatch(sim.MatchConfig{NoRelay: m.noRelay, Relays: m.relays, Filter: m.passes})
	m.setLink(peerLink(dice))
	m.nodes = make([]*node[S, I], m.players+pick(dice, 0, 0, 1))
	m.places = make([]station, len(m.nodes))
	run.trace("match", "players", m.players, "tick_rate", m.tickRate, "lockstep", g.Game.Lockstep, "max_stall", g.Game.MaxStall,
		"net", m.link, "relay", !m.noRelay, "length", run.length)
	for at := range m.nodes {
		if dice.oneIn(2) && (!m.noRelay || at != 0) {
			m.places[at].router = m.match.NewRouter(sim.RouterConfig{Kind: netsim.NATKind(dice.IntN(4)), Hairpin: dice.oneIn(2)})
		}
		if at == 0 {
			m.start(at, "join")
		} else {
			run.world.At(dice.between(time.Second, 4*time.Second), func() { m.start(at, "join") })
		}
	}
	run.world.Every(pollEvery, m.poll)
	m.awaitStart()
	run.keep(dice.gap(), m.strike)
	never := func() bool { return false }
	run.await(run.length, never)

	run.calm = true
	run.trace("calm")
	m.stopTiming()
	m.heal()
	run.await(max(m.faultsUntil-run.Now(), 0)+recovery, never)
	if !run.await(healing, m.isWhole) {
		run.fail(Fairness, "%v after the last fault, %v", healing, m.whole())
		return
	}
	m.audit()
	run.finish()
	for at, n := range m.nodes {
		if n != nil {
			m.end(at)
		}
	}
	run.report.Events["frames checked"] += m.frames
}

// awaitStart wants all to play together soon. A browser whose stream stalls is silent, and is
// rightly idled, so with one of those it is enough that each node has been in the match.
func (m *matchRun[S, I]) awaitStart() {
	run := m.run
	if run.await(patience, m.isWhole) {
		return
	}
	missing := slices.ContainsFunc(m.nodes, func(n *node[S, I]) bool { return n == nil || n.next == 0 })
	stalled := !missing && m.lossy && slices.ContainsFunc(m.nodes, func(n *node[S, I]) bool { return n.machine.StreamDelay() > slowestStep })
	if !stalled || !run.await(healing-patience, m.isWhole) {
		run.fail(Fairness, "the match did not start: %v", m.whole())
	}
}

// isWhole reports whether the last poll found everyone playing together.
func (m *matchRun[S, I]) isWhole() bool { return m.wholeAt > 0 && m.wholeAt > m.run.Now()-pollEvery }

// peerLink is a network that two hops through a relay, or a stream, can still bear.
func peerLink(dice dice) string {
	if dice.oneIn(2) {
		return pick(dice, "lan", "wifi", "rtt=100ms,jitter=10ms,loss=5%")
	}
	rtt := 1 + dice.IntN(pick(dice, 40, 120, 250))
	return fmt.Sprintf("rtt=%dms,jitter=%dms,loss=%d%%,burst=%d,dup=%d%%,reorder=%d%%",
		rtt, dice.IntN(1+rtt/4), pick(dice, 0, 1, 5, 10), pick(dice, 1, 2), pick(dice, 0, 10), pick(dice, 0, 10))
}

func (m *matchRun[S, I]) start(place int, how string) {
	run, dice := m.run, m.run.dice
	n := &node[S, I]{name: "node" + strconv.Itoa(place), place: place, spectator: place >= m.players, player: -1}
	config := rollback.Config{Players: m.players, Spectator: n.spectator}
	if m.named {
		config.Name = n.name
	}
	if m.game.Config != nil {
		m.game.Config(run, &config)
	}
	if dice.oneIn(2) && config.Record == nil {
		n.recording = new(bytes.Buffer)
		config.Record = n.recording
	}
	var err error
	if n.session, err = rollback.New(m.game.Game, config); !run.must(err) {
		return
	}
	if run.kind == "" {
		if run.kind = fmt.Sprintf("rollback %d Hz", m.tickRate); m.game.Game.Lockstep || config.Window != nil && *config.Window == 0 {
			run.kind = fmt.Sprintf("lockstep %d Hz", m.tickRate)
		}
	}
	inputs, input := make([]I, 1), func() (none I) { return none }
	if n.spectator {
		inputs = nil
	} else if m.game.Play != nil {
		input = m.game.Play(run, n.session)
	}
	n.session.OnConfirm(func(frame *rollback.Frame[I], hash uint64) { m.confirm(n, frame, hash) })
	n.session.OnDesync(func(d *rollback.Desync) { run.fail(Agreement, "%s reports: %v", n.name, d) })
	machine := sim.PeerConfig{FrameRate: dice.frameRate(m.tickRate), Drift: dice.drift(), Router: m.places[place].router}
	n.framePeriod = time.Duration(float64(time.Second) / machine.FrameRate)
	machine.Identity[1] = byte(1 + place)
	// With a choice of relays, one that creates the match again might do so on the other.
	machine.Create = place == 0 && (m.relays == 1 || m.noRelay || !slices.ContainsFunc(m.nodes, (*node[S, I]).playing))
	if !m.noRelay {
		machine.RelayOnly, machine.Browser = dice.oneIn(10), dice.oneIn(10)
	}
	machine.Frame = func() {
		if n.session.Err() != nil {
			return
		}
		if inputs != nil {
			inputs[0] = input()
		}
		n.played = n.playing()
		n.watched = n.watched || !n.played
		if err := n.session.Update(inputs...); n.session.Err() == nil && !errors.Is(err, rollback.ErrTooManyOrders) {
			run.must(err)
		}
		m.checkAgreed(n)
		m.checkSeat(n)
		m.timeFreeze(n)
		if n.played && !n.playing() {
			run.trace("node dropped", "node", n.name)
			// The others went on without it, and perhaps without its last inputs.
			n.first = n.next
			n.watched = true
		}
	}
	run.inject(how, "node", n.name, "frame_rate", machine.FrameRate, "drift", machine.Drift,
		"nat", machine.Router != nil, "relay_only", machine.RelayOnly, "browser", machine.Browser)
	if machine.Drift != 0 {
		run.report.Faults["clock drift"]++
	}
	n.machine = m.match.Join(n.session, machine)
	m.nodes[place] = n
	m.machines[n.machine] = place
}

// end stops a node, and replays what it confirmed in a plain loop with no rollbacks.
func (m *matchRun[S, I]) end(place int) {
	run, n := m.run, m.nodes[place]
	m.nodes[place] = nil
	stats := n.session.Stats()
	run.report.Events["rollbacks"] += stats.Rollbacks
	run.report.Events["dropped and back"] += stats.Dropped
	run.must(n.session.Close())
	run.world.At(run.Now()+2*time.Second, func() { n.machine.Kill() })
	if n.recording == nil || n.next == 0 {
		return
	}
	file, err := replay.NewReader(bytes.NewReader(n.recording.Bytes()))
	if err == nil {
		_, _, err = rollback.Verify(m.game.Game, file)
	}
	if run.Count("recordings verified"); err != nil {
		run.fail(Agreement, "%s's recording does not play back: %v", n.name, err)
	}
}

// restart ends a node, and starts another with its identity. That comes even in the calm,
// since the match must end whole.
func (m *matchRun[S, I]) restart(place int, after time.Duration) {
	// A session that ends by itself is no new fault, so it must not put off the healing.
	faultsUntil := m.faultsUntil
	failed := m.nodes[place].session.Err() != nil
	m.offline(m.cut, place, after)
	if failed {
		m.faultsUntil = faultsUntil
	}
	m.arbiterLost = m.arbiterLost || m.noRelay && place == 0
	m.end(place)
	m.run.world.At(m.run.Now()+after, func() { m.start(place, "rejoin") })
}
