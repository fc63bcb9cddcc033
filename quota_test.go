package tickwire_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// chatter is a player with a chat that has a RateLimit of 2 a second and a burst of 10.
type chatter struct {
	*player
	game  walkers
	chat  *tickwire.CommandType[int]
	cut   *outage
	heard []int
	times []time.Duration
}

func newChatter(t *testing.T, g walkers) *chatter {
	c := &chatter{game: g, chat: tickwire.Command[int](g.Game, "chat", tickwire.RateLimit(2, 10)), cut: new(outage)}
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	c.chat.Handle(m.room, func(_ *tickwire.Peer, line int) {
		equal(t, "the next line", line, len(c.heard))
		c.heard, c.times = append(c.heard, line), append(c.times, m.Now())
	})
	c.player = m.play(sim.ClientConfig{Filter: c.cut.passes})
	return c
}

// saveUp sends lines as fast as Send takes them, while nothing gets through.
func (c *chatter) saveUp(lines int) {
	c.cut.up = true
	for line := 0; line < lines; c.m.Run(10 * ms) {
		if c.chat.Send(c.Client, line) == nil {
			line++
		}
	}
	c.cut.up = false
}

// keptToTheRate checks every span of the lines that were handled.
func (c *chatter) keptToTheRate() {
	for i, from := range c.times {
		for j, to := range c.times[i:] {
			atMost(c.m.t, "lines in a span", float64(j+1), 10+2*(to-from+17*ms).Seconds())
		}
	}
}

func TestABacklogIsHandledWholeAtItsRateLimit(t *testing.T) {
	c := newChatter(t, newWalkers())
	for line := range 30 {
		down := line >= 5 && line < 20
		*c.cut = outage{down, down}
		must(t, c.chat.Send(c.Client, line))
		c.m.Run(second)
	}
	c.m.Run(3 * second)
	equal(t, "lines", len(c.heard), 30)
	c.keptToTheRate()
	equal(t, "violations", c.m.room.Stats().Violations, 0)
}

func TestABacklogKeepsItsLaneInOrderAndHoldsUpNoOther(t *testing.T) {
	g := newWalkers()
	urgent := tickwire.Command[int](g.Game, "urgent", tickwire.Lane(1))
	c := newChatter(t, g)
	var linesBeforeNote, linesBeforeUrgent int
	g.notes.Handle(c.m.room, func(*tickwire.Peer, note) { linesBeforeNote = len(c.heard) })
	urgent.Handle(c.m.room, func(*tickwire.Peer, int) { linesBeforeUrgent = len(c.heard) })
	c.saveUp(18)
	must(t, g.notes.Send(c.Client, note{}))
	c.m.within(second, "the burst", func() bool { return len(c.heard) == 10 })
	must(t, urgent.Send(c.Client, 0))
	c.m.Run(5 * second)
	equal(t, "lines before a later command of their lane", linesBeforeNote, 18)
	equal(t, "lines before a command of another", linesBeforeUrgent, 10)
}

func TestAWriteWaitsBehindABacklogAndIsNoViolationForIt(t *testing.T) {
	g := newWalkers()
	pieces := tickwire.Entity[uint8](g.Game, "piece", tickwire.OwnerWritten())
	c := newChatter(t, g)
	kept, lost := pieces.SpawnFor(c.peer(), 0), pieces.SpawnFor(c.peer(), 0)
	c.m.Run(second)
	c.saveUp(26)
	must(t, pieces.Write(c.Client, kept, 1))
	must(t, pieces.Write(c.Client, lost, 1))
	c.m.Run(100 * ms)
	c.m.onNextTick(func() { c.m.room.SetOwner(lost, nil) })
	c.m.within(15*second, "the write", func() bool { return *pieces.Get(c.m.room, kept) == 1 })
	equal(t, "lines before the write", len(c.heard), 26)
	c.m.Run(second)
	equal(t, "violations", c.m.room.Stats().Violations, 0)
}

func TestAMessageOverItsLimitFailsAtOnce(t *testing.T) {
	build := func(burst int) (*tickwire.Game, *tickwire.CommandType[int], *tickwire.RequestType[int, int], *tickwire.CommandType[int]) {
		game := tickwire.NewGame("limits")
		return game, tickwire.Command[int](game, "chat", tickwire.RateLimit(1, burst)),
			tickwire.Request[int, int](game, "ask", tickwire.RateLimit(1, burst)), tickwire.Command[int](game, "plain")
	}
	server, _, serverAsk, serverPlain := build(3)
	m := newMatch(t, server, "rtt=40ms", tickwire.RoomConfig{CommandRate: 10})
	serverAsk.Handle(m.room, func(_ *tickwire.Peer, n int) (int, error) { return n, nil })
	handled := 0
	serverPlain.Handle(m.room, func(*tickwire.Peer, int) { handled++ })
	game, chat, ask, plain := build(100) // the server's limits are the ones that count
	p := m.joinWith(game, tickwire.ClientConfig{}, sim.ClientConfig{})
	p.awaitPlaying()
	var outcomes []error
	for n := range 4 {
		equal(t, "refused", errors.Is(chat.Send(p.Client, n), tickwire.ErrRateLimited), n == 3)
		ask.Call(p.Client, n, func(_ int, err error) { outcomes = append(outcomes, err) })
	}
	m.Run(20 * ms)
	equal(t, "the fourth call has failed", len(outcomes) == 1 && errors.Is(outcomes[0], tickwire.ErrRateLimited), true)
	accepted := 0
	for plain.Send(p.Client, 0) == nil && accepted < 1000 {
		accepted++
	}
	equal(t, "accepted within CommandRate", accepted, 110-6)
	m.Run(15 * second)
	must(t, errors.Join(outcomes[1:]...))
	equal(t, "calls", len(outcomes), 4)
	equal(t, "handled", handled, accepted)
	equal(t, "violations", m.room.Stats().Violations, 0)
}

func TestASenderAtExactlyItsLimitIsNeverBehindForLong(t *testing.T) {
	game := tickwire.NewGame("steady")
	tap := tickwire.Command[int](game, "tap", tickwire.RateLimit(70, 1))
	m := newMatch(t, game, "rtt=40ms,jitter=10ms", tickwire.RoomConfig{})
	sent, handled := 0, 0
	tap.Handle(m.room, func(*tickwire.Peer, int) { handled++ })
	p := m.play(sim.ClientConfig{FrameRate: 70})
	p.frame = func() {
		if tap.Send(p.Client, 0) == nil {
			sent++
		}
	}
	m.Run(20 * second)
	atLeast(t, "sent", sent, 1390)
	atMost(t, "waiting", sent-handled, 8)
	equal(t, "violations", m.room.Stats().Violations, 0)
}

func TestABacklogIsHandledBeforeItsSenderLeaves(t *testing.T) {
	c, linesAtLeave := newChatter(t, newWalkers()), 0
	c.m.room.OnLeave(func(_ *tickwire.Peer, why error) {
		equal(t, "the reason", errors.Is(why, tickwire.ErrLeft), true)
		linesAtLeave = len(c.heard)
	})
	c.saveUp(16)
	c.m.Run(500 * ms)
	c.Close()
	c.m.Run(5 * second)
	equal(t, "lines before the leave", linesAtLeave, 16)
	c.keptToTheRate()
	equal(t, "undelivered", errors.Is(c.Err(), tickwire.ErrUndelivered), false)
}

func TestAPeerWhoseLastCommandsWaitCanBeKickedOrComeBack(t *testing.T) {
	for name, end := range map[string]func(*chatter){
		"kicked":     func(c *chatter) { c.peer().Kick("") },
		"comes back": func(c *chatter) { c.m.join(sim.ClientConfig{Player: c.net.Player()}) },
	} {
		c := newChatter(t, newWalkers())
		c.saveUp(18)
		c.m.Run(500 * ms)
		c.Close()
		c.m.Run(200 * ms)
		end(c)
		c.m.Run(500 * ms)
		equal(t, name+": the peer has gone", c.peer() == nil, true)
		equal(t, name+": lines handled or counted", len(c.heard)+int(c.m.room.Stats().CommandsDropped), 18)
	}
}

func TestCloseWaitsForASlowLinkAndReportsADeadOne(t *testing.T) {
	for net, arrives := range map[string]bool{"rtt=40ms,rate=512kbit": true, "loss=100%": false} {
		g, handled := newWalkers(), false
		m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
		g.notes.Handle(m.room, func(*tickwire.Peer, note) { handled = true })
		p := m.play(sim.ClientConfig{})
		p.net.SetNet(netsim.MustParse(net))
		must(t, g.notes.Send(p.Client, note{Data: make([]byte, 150_000)}))
		p.Close()
		m.Run(11 * second)
		equal(t, net+": handled", handled, arrives)
		equal(t, net+": left", errors.Is(p.Err(), tickwire.ErrLeft), true)
		equal(t, net+": undelivered", errors.Is(p.Err(), tickwire.ErrUndelivered), !arrives)
	}
}

func TestCommandsThatATransferOvertakesAreReported(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms,loss=5%", tickwire.RoomConfig{})
	must(t, m.AddRoom("next", newRoom(t, g.Game, tickwire.RoomConfig{})))
	sent, handled, lost := 0, 0, 0
	g.notes.Handle(m.room, func(from *tickwire.Peer, _ note) {
		if handled++; handled == 50 {
			must(t, from.Transfer("next"))
		}
	})
	p := m.play(sim.ClientConfig{})
	p.OnLost(func(command string, count int) {
		equal(t, "the command", command, "note")
		lost += count
	})
	p.frame = func() {
		for n := 0; n < 3 && lost == 0 && g.notes.Send(p.Client, note{}) == nil; n++ {
			sent++
		}
	}
	m.Run(3 * second)
	atLeast(t, "lost", lost, 10)
	equal(t, "handled or reported", handled+lost, sent)
}

func TestRepliesWaitForRoomInTheQueueAndKeepTheirOrder(t *testing.T) {
	g := newWalkers()
	fetch := tickwire.Request[uint32, note](g.Game, "fetch")
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{})
	var overtaking error
	fetch.HandleLater(m.room, func(from *tickwire.Peer, n uint32, reply func(note, error)) {
		reply(note{N: n, Data: make([]byte, []int{300_000, 300_000, 300_000, 300_000, 1, 590_000}[n])}, nil)
		if n == 4 {
			overtaking = g.notes.SendTo(from, note{})
		}
	})
	p := m.play(sim.ClientConfig{})
	var got []string
	for n := range uint32(6) {
		fetch.Call(p.Client, n, func(answer note, err error) {
			got = append(got, fmt.Sprint(answer.N, errors.Is(err, tickwire.ErrRejected), errors.Is(err, tickwire.ErrNoReply)))
		})
	}
	m.Run(11 * second)
	equal(t, "replies", fmt.Sprint(got), "[0 false false 1 false false 2 false false 3 false false 4 false false 0 true false]")
	equal(t, "a command behind them is refused", errors.Is(overtaking, tickwire.ErrQueueFull), true)
}

func TestARequestOutlastsAnOutage(t *testing.T) {
	g := newWalkers()
	buy := tickwire.Request[int, int](g.Game, "buy", tickwire.RateLimit(1, 1))
	c, bought := newChatter(t, g), 0
	buy.Handle(c.m.room, func(_ *tickwire.Peer, n int) (int, error) { return n, nil })
	*c.cut = outage{true, true}
	for n := range 18 {
		buy.Call(c.Client, n, func(_ int, err error) {
			must(t, err)
			bought++
		})
		c.m.Run(second)
	}
	*c.cut = outage{}
	c.m.Run(25 * second)
	equal(t, "replies", bought, 18)
}

func TestASuddenDropInDelayEarnsNoViolation(t *testing.T) {
	for name, path := range map[string]sim.Path{"UDP": sim.UDP4, "WebSocket": sim.WebSocket} {
		for _, slow := range []string{"rtt=600ms", "rtt=1200ms", "rtt=2s", "rtt=3s,jitter=200ms", "rtt=5s", "rtt=8s"} {
			for seed := range uint64(3) {
				r := newRefereedOn(t, sim.Config{Seed: seed, Net: netsim.MustParse("rtt=30ms")}, path, []int{20, 60}[seed%2])
				frame := 0
				r.frame = func() {
					frame++
					r.game.pad.Set(r.Client, controls{X: 1, Fire: frame%5 == 0})
					_ = r.say.Send(r.Client, 0) // as many as the limit takes
				}
				r.drain(slow, time.Duration(3+8*seed)*second)
				r.m.Run(12 * second)
				must(t, r.Err())
				equal(t, fmt.Sprintf("violations on %s after %s with seed %d", name, slow, seed), fmt.Sprint(r.kinds), "map[]")
			}
		}
	}
}

func TestBothSidesAreToldOfAnOptionalTypeThatDiffers(t *testing.T) {
	var serverLog, clientLog bytes.Buffer
	server := newWalkers()
	tickwire.Entity[uint8](server.Game, "creature", tickwire.Optional())
	tickwire.Input[bool](server.Game, "gesture", tickwire.Optional())
	m := server.start(t, "rtt=40ms", tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&serverLog, nil))})
	old := newWalkers()
	tickwire.Entity[uint16](old.Game, "creature", tickwire.Optional())
	tickwire.Command[uint8](old.Game, "wave", tickwire.Optional())
	p := m.joinWith(old.Game, tickwire.ClientConfig{Log: slog.New(slog.NewTextHandler(&clientLog, nil))}, sim.ClientConfig{})
	m.joinWith(old.Game, tickwire.ClientConfig{}, sim.ClientConfig{})
	same := m.play(sim.ClientConfig{})

	const want = `[entity "creature" differs between the client and the server the client lacks input "gesture" the server lacks command "wave"]`
	equal(t, "on the client", fmt.Sprint(p.Mismatches()), want)
	equal(t, "on the server", fmt.Sprint(p.peer().Mismatches()), want)
	equal(t, "between equal builds", len(same.Mismatches())+len(same.peer().Mismatches()), 0)
	for _, name := range []string{"creature", "gesture", "wave"} {
		equal(t, "the room's lines about "+name, strings.Count(serverLog.String(), name), 1)
		equal(t, "the client's lines about "+name, strings.Count(clientLog.String(), name), 1)
	}
}
