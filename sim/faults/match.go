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
	players  int
	tickRate int
	link     string
	nodes    []*node[S, I] // the players and then the spectators; nil between processes
	routers  []*sim.Router // by place, or nil
	// trouble is cut by each fault that may cost someone their seat.
	trouble trouble
	// retriesUntil is when streams will have sent again what the last blackout lost.
	retriesUntil time.Duration
	polls        int
	agreed       [keptHashes]agreedFrame // by frame
	frames       uint64
}

// node is one peer's process.
type node[S, I any] struct {
	name      string
	session   *rollback.Session[S, I]
	machine   *sim.Peer
	spectator bool
	recording *bytes.Buffer
	seats     []rollback.PlayerInfo

	// hashes has the states after its latest confirmed frames, from first to before next.
	hashes      [keptHashes]uint64
	first, next uint64
	absent      uint64
	watched     bool // it has been without a seat since its last frame
	confirmedAt time.Duration
	playedAt    time.Duration // when it started, or last ran frames in company
	idleUntil   time.Duration
	dials       int
	streaming   bool
	// apartSince is when it began to play in the smaller part of a split match, or zero.
	apartSince time.Duration
}

const keptHashes = 2048

// agreedFrame is what some node has called final for every player.
type agreedFrame struct {
	next, hash uint64 // the state before frame next
}

// healing is how long a match may take to be whole again: the timeouts of its network and
// its inputs, and then a failed attempt to rejoin and a good one.
const healing = 3 * patience

func (g Match[S, I]) play(run *Run) {
	dice := run.dice
	m := &matchRun[S, I]{run: run, game: g, tickRate: cmp.Or(g.Game.TickRate, 60), noRelay: dice.oneIn(6), link: peerLink(dice)}
	m.players = 2 + dice.IntN(max(g.Players, 2)-1)
	m.match = run.world.NewMatch(sim.MatchConfig{Net: netsim.MustParse(m.link), NoRelay: m.noRelay, Relays: 1 + dice.IntN(2)})
	m.nodes = make([]*node[S, I], m.players+pick(dice, 0, 0, 1))
	m.routers = make([]*sim.Router, len(m.nodes))
	run.trace("match", "players", m.players, "tick_rate", m.tickRate, "net", m.link, "relay", !m.noRelay, "length", run.length)
	for place := range m.nodes {
		if dice.oneIn(2) && (!m.noRelay || place != 0) {
			m.routers[place] = m.match.NewRouter(sim.RouterConfig{Kind: netsim.NATKind(dice.IntN(4)), Hairpin: dice.oneIn(2)})
		}
		if place == 0 {
			m.start(place, "join")
		} else {
			run.world.At(dice.between(time.Second, 4*time.Second), func() { m.start(place, "join") })
		}
	}
	run.world.Every(pollEvery, m.poll)
	var err error
	if !run.await(healing, func() bool { err = m.whole(); return err == nil }) {
		run.fail(Fairness, "the match did not start: %v", err)
	}
	run.keep(dice.gap(), m.strike)
	run.await(run.length, m.lost)

	run.calm = true
	run.trace("calm")
	m.heal()
	run.await(max(m.trouble.until-run.Now(), 2*time.Second), m.lost)
	if !run.await(healing, func() bool { err = m.whole(); return err == nil || m.lost() }) {
		run.fail(Fairness, "%v after the last fault, %v", healing, err)
		return
	}
	if m.audit(); m.lost() {
		run.Count("matches lost")
	} else {
		run.finish()
	}
	for place, n := range m.nodes {
		if n != nil {
			m.end(place)
		}
	}
	run.report.Events["frames checked"] += m.frames
}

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
	n := &node[S, I]{name: "node" + strconv.Itoa(place), spectator: place >= m.players, playedAt: run.Now()}
	config := rollback.Config{Players: m.players, Name: n.name, Spectator: n.spectator}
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
		if run.kind = fmt.Sprintf("rollback %d Hz", m.tickRate); config.Window != nil && *config.Window == 0 {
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
	machine := sim.PeerConfig{FrameRate: dice.frameRate(m.tickRate), Drift: dice.drift(), Router: m.routers[place]}
	if !m.noRelay {
		machine.RelayOnly, machine.Browser = dice.oneIn(10), dice.oneIn(10)
	}
	machine.Frame = func() {
		if n.session.Err() != nil {
			return
		}
		if n.watched = n.watched || n.session.Status() != rollback.Playing; inputs != nil {
			inputs[0] = input()
		}
		played := n.session.Status() == rollback.Playing
		if err := n.session.Update(inputs...); n.session.Err() == nil && !errors.Is(err, rollback.ErrTooManyOrders) {
			run.must(err)
		}
		if m.checkAgreed(n); played && n.session.Status() != rollback.Playing {
			n.first = n.next // the others went on without it, and perhaps without its last inputs
		}
	}
	run.inject(how, "node", n.name, "frame_rate", machine.FrameRate, "drift", machine.Drift,
		"nat", machine.Router != nil, "relay_only", machine.RelayOnly, "browser", machine.Browser)
	if machine.Drift != 0 {
		run.report.Faults["clock drift"]++
	}
	n.machine, m.nodes[place] = m.match.Join(n.session, machine), n
}

func (m *matchRun[S, I]) confirm(n *node[S, I], frame *rollback.Frame[I], hash uint64) {
	run := m.run
	if frame.Number != n.next {
		// Only a node that loads another's state may jump.
		if !n.watched {
			run.fail(Agreement, "%s confirmed frame %d after %d", n.name, frame.Number, n.next-1)
		}
		n.first = frame.Number
	}
	n.hashes[frame.Number%keptHashes], n.next, n.confirmedAt = hash, frame.Number+1, run.Now()
	n.watched = n.session.Status() != rollback.Playing
	if m.frames++; n.next%(1<<16) == 0 {
		run.report.Faults["frame wrap"]++
	}
	if gone := frame.Absent &^ n.absent; gone != 0 && !m.shaken() && !m.impatient() {
		run.fail(Fairness, "%s went on without players %b at frame %d, and no fault explains it", n.name, gone, frame.Number)
	}
	n.absent = frame.Absent
}

// shaken reports whether a fault may still be costing someone their seat.
func (m *matchRun[S, I]) shaken() bool {
	return m.trouble.wasCut && m.run.Now() < m.trouble.cutUntil+healing
}

// impatient reports a game whose MaxStall lets any hiccup cost a seat, and counts this as one.
// That takes a majority, and it does not explain a node that stays out.
func (m *matchRun[S, I]) impatient() bool {
	stranded := func(n *node[S, I]) bool { return n != nil && m.run.Now()-n.playedAt >= healing }
	if m.game.Game.MaxStall == 0 || m.players < 3 || slices.ContainsFunc(m.nodes, stranded) {
		return false
	}
	m.run.Count("stalls cut short")
	m.trouble.cut(m.run.Now(), 0)
	return true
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

// restart ends a node, and starts another under its name. That comes even in the calm,
// since the match must end whole.
func (m *matchRun[S, I]) restart(place int, after time.Duration) {
	m.end(place)
	m.run.world.At(m.run.Now()+after, func() { m.start(place, "rejoin") })
}

// together reports whether two nodes each count the other as playing with it.
func together[S, I any](a, b *node[S, I]) bool {
	return a != nil && b != nil && a != b && a.seated(b) && b.seated(a)
}

func (n *node[S, I]) seated(other *node[S, I]) bool {
	seat := other.session.Player(0)
	return other.session.Status() == rollback.Playing && seat >= 0 && seat < len(n.seats) && n.seats[seat].Connected
}

// company counts the nodes that play with one.
func (m *matchRun[S, I]) company(n *node[S, I]) (others int) {
	for _, other := range m.nodes {
		if together(n, other) {
			others++
		}
	}
	return others
}

func (m *matchRun[S, I]) poll() {
	run, now := m.run, m.run.Now()
	for place, n := range m.nodes {
		if n == nil {
			continue
		}
		n.seats = n.session.Players(n.seats[:0])
		m.watchStream(n)
		if err := n.session.Err(); err != nil {
			if run.trace("node ended", "node", n.name, "reason", err); !m.shaken() {
				run.fail(Fairness, "%s ended without cause: %v", n.name, err)
			}
			run.Count("failed sessions")
			m.restart(place, run.dice.between(0, 2*time.Second))
		}
	}
	for i, n := range m.nodes {
		if n == nil {
			continue
		}
		if (n.spectator || m.company(n) > 0) && now >= n.idleUntil && now-n.confirmedAt <= time.Second && n.next > 0 {
			run.report.Connected += pollEvery
			n.playedAt = now
		}
		for _, other := range m.nodes[:i] {
			switch {
			case together(n, other):
				m.compare(n, other, other.next)
			case other == nil || !n.spectator || m.shaken():
			case m.game.Game.MaxStall > 0:
				// A player may have been dropped with no fault, and not have heard yet.
				m.compare(n, other, min(other.next, other.session.Agreed()))
			default:
				m.compare(n, other, other.next)
			}
		}
	}
	m.mend()
	if m.polls++; m.polls%censusPolls == 0 {
		m.audit()
	}
	if now > healing && m.trouble.healthy(now) && !m.shaken() {
		if err := m.whole(); err != nil && !m.impatient() {
			run.fail(Fairness, "long after any fault, %v", err)
		}
	}
}

// compare checks the newest frame that a has confirmed, of those that b has before until.
func (m *matchRun[S, I]) compare(a, b *node[S, I], until uint64) {
	next := min(a.next, until)
	if next <= max(a.first, b.first) || max(a.next, b.next)-next >= keptHashes {
		return
	}
	if at := (next - 1) % keptHashes; a.hashes[at] != b.hashes[at] {
		m.run.fail(Agreement, "%s and %s confirmed different states after frame %d", a.name, b.name, next-1)
	}
}

// checkAgreed holds a node to the frames that any has called agreed, even if the two are apart.
func (m *matchRun[S, I]) checkAgreed(n *node[S, I]) {
	next := n.session.Agreed()
	if m.noRelay || next <= n.first || next > n.next || n.next-next >= keptHashes {
		return
	}
	at := (next - 1) % keptHashes
	if known := m.agreed[at]; known.next == next && known.hash != n.hashes[at] {
		m.run.fail(Agreement, "%s calls frame %d agreed, and another node had a different state after it", n.name, next-1)
	}
	m.agreed[at] = agreedFrame{next, n.hashes[at]}
}

// lost reports that faults have left nobody playing, so that there is nothing to come back to.
func (m *matchRun[S, I]) lost() bool {
	return m.shaken() && !slices.ContainsFunc(m.nodes, func(n *node[S, I]) bool {
		return n != nil && n.session.Status() == rollback.Playing
	})
}

// whole reports a node that is not in the match with all the others, or is stuck.
func (m *matchRun[S, I]) whole() error {
	for place, n := range m.nodes {
		switch {
		case n == nil:
			return fmt.Errorf("node%d is not running", place)
		case !n.spectator && m.company(n) != m.players-1:
			return fmt.Errorf("%s is %v with %d of %d others", n.name, n.session.Status(), m.company(n), m.players-1)
		case n.next == 0 || m.run.Now()-n.confirmedAt > timeout:
			return fmt.Errorf("%s is %v, and has confirmed no frame since %v", n.name, n.session.Status(), n.confirmedAt)
		}
	}
	return nil
}

// mend looks for a match that has split. That can happen only with no relay, and then
// the smaller part joins again, as its players would.
func (m *matchRun[S, I]) mend() {
	var playing []*node[S, I]
	for _, n := range m.nodes {
		switch {
		case n == nil:
		case n.session.Status() == rollback.Playing:
			playing = append(playing, n)
		default:
			n.apartSince = 0 // it has learned that it was dropped, so its next stay starts afresh
		}
	}
	if len(playing) == 0 {
		return
	}
	main := slices.MaxFunc(playing, func(a, b *node[S, I]) int { return m.company(a) - m.company(b) })
	if m.noRelay && playing[0] == m.nodes[0] {
		main = playing[0] // the others reach the match through it
	}
	for _, n := range playing {
		now := m.run.Now()
		switch {
		case n == main || together(n, main) || now < n.idleUntil || now < main.idleUntil:
			n.apartSince = 0
		case n.apartSince == 0:
			n.apartSince = now
		case now-n.apartSince <= 2*timeout || now-n.confirmedAt > time.Second || now-main.confirmedAt > time.Second:
		case !m.noRelay:
			m.run.fail(Agreement, "the match has split, and %s and %s each play on", n.name, main.name)
		case m.shaken():
			m.run.Count("splits")
			m.run.trace("split", "node", n.name)
			m.trouble.cut(now, 0)
			m.restart(slices.Index(m.nodes, n), 3*time.Second)
		}
	}
}

func (m *matchRun[S, I]) audit() {
	for _, n := range m.nodes {
		if n == nil {
			continue
		}
		if err := m.run.census.take(n.session); err != nil {
			m.run.fail(Memory, "in %s, %v", n.name, err)
		}
		if stats := n.session.Stats(); stats.Malformed > 0 {
			m.run.fail(Fairness, "%s took %d honest packets or messages as malformed", n.name, stats.Malformed)
		}
	}
}
