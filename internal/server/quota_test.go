package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// chatter is a player with a chat that has a RateLimit of 2 a second and a burst of 10.
type chatter struct {
	*roomtest.Player
	game  roomtest.Walkers
	chat  *tickwire.CommandType[int]
	cut   *roomtest.Outage
	heard []int
	times []time.Duration
}

func newChatter(t *testing.T, g roomtest.Walkers) *chatter {
	c := &chatter{game: g, chat: tickwire.Command[int](g.Game, "chat", tickwire.RateLimit(2, 10)), cut: new(roomtest.Outage)}
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	c.chat.Handle(m.Room, func(_ *tickwire.Peer, line int) {
		roomtest.Equal(t, "the next line", line, len(c.heard))
		c.heard, c.times = append(c.heard, line), append(c.times, m.Now())
	})
	c.Player = m.Play(sim.ClientConfig{Filter: c.cut.Passes})
	return c
}

// saveUp sends lines as fast as Send takes them, while nothing gets through.
func (c *chatter) saveUp(lines int) {
	c.cut.Up = true
	for line := 0; line < lines; c.M.Run(10 * time.Millisecond) {
		if c.chat.Send(c.Client, line) == nil {
			line++
		}
	}
	c.cut.Up = false
}

// keptToTheRate checks every span of the lines that were handled.
func (c *chatter) keptToTheRate() {
	for i, from := range c.times {
		for j, to := range c.times[i:] {
			roomtest.AtMost(c.M.T, "lines in a span", float64(j+1), 10+2*(to-from+17*time.Millisecond).Seconds())
		}
	}
}

func TestABacklogIsHandledWholeAtItsRateLimit(t *testing.T) {
	c := newChatter(t, roomtest.NewWalkers())
	for line := range 30 {
		down := line >= 5 && line < 20
		*c.cut = roomtest.Outage{Up: down, Down: down}
		roomtest.Must(t, c.chat.Send(c.Client, line))
		c.M.Run(time.Second)
	}
	c.M.Run(3 * time.Second)
	roomtest.Equal(t, "lines", len(c.heard), 30)
	c.keptToTheRate()
	roomtest.Equal(t, "violations", c.M.Room.Stats().Violations, 0)
}

func TestABacklogKeepsItsLaneInOrderAndHoldsUpNoOther(t *testing.T) {
	g := roomtest.NewWalkers()
	urgent := tickwire.Command[int](g.Game, "urgent", tickwire.Lane(1))
	c := newChatter(t, g)
	var linesBeforeNote, linesBeforeUrgent int
	g.Notes.Handle(c.M.Room, func(*tickwire.Peer, roomtest.Note) { linesBeforeNote = len(c.heard) })
	urgent.Handle(c.M.Room, func(*tickwire.Peer, int) { linesBeforeUrgent = len(c.heard) })
	c.saveUp(18)
	roomtest.Must(t, g.Notes.Send(c.Client, roomtest.Note{}))
	c.M.Within(time.Second, "the burst", func() bool { return len(c.heard) == 10 })
	roomtest.Must(t, urgent.Send(c.Client, 0))
	c.M.Run(5 * time.Second)
	roomtest.Equal(t, "lines before a later command of their lane", linesBeforeNote, 18)
	roomtest.Equal(t, "lines before a command of another", linesBeforeUrgent, 10)
}

func TestAWriteWaitsBehindABacklogAndIsNoViolationForIt(t *testing.T) {
	g := roomtest.NewWalkers()
	pieces := tickwire.Entity[uint8](g.Game, "piece", tickwire.OwnerWritten())
	c := newChatter(t, g)
	kept, lost := pieces.SpawnFor(c.Peer(), 0), pieces.SpawnFor(c.Peer(), 0)
	c.M.Run(time.Second)
	c.saveUp(26)
	roomtest.Must(t, pieces.Write(c.Client, kept, 1))
	roomtest.Must(t, pieces.Write(c.Client, lost, 1))
	c.M.Run(100 * time.Millisecond)
	c.M.OnNextTick(func() { c.M.Room.SetOwner(lost, nil) })
	c.M.Within(15*time.Second, "the write", func() bool { return *pieces.Get(c.M.Room, kept) == 1 })
	roomtest.Equal(t, "lines before the write", len(c.heard), 26)
	c.M.Run(time.Second)
	roomtest.Equal(t, "violations", c.M.Room.Stats().Violations, 0)
}

func TestAMessageOverItsLimitFailsAtOnce(t *testing.T) {
	build := func(burst int) (*tickwire.Game, *tickwire.CommandType[int], *tickwire.RequestType[int, int], *tickwire.CommandType[int]) {
		game := tickwire.NewGame("limits")
		return game, tickwire.Command[int](game, "chat", tickwire.RateLimit(1, burst)),
			tickwire.Request[int, int](game, "ask", tickwire.RateLimit(1, burst)), tickwire.Command[int](game, "plain")
	}
	server, _, serverAsk, serverPlain := build(3)
	m := roomtest.NewMatch(t, server, "rtt=40ms", tickwire.RoomConfig{CommandRate: 10})
	serverAsk.Handle(m.Room, func(_ *tickwire.Peer, n int) (int, error) { return n, nil })
	handled := 0
	serverPlain.Handle(m.Room, func(*tickwire.Peer, int) { handled++ })
	game, chat, ask, plain := build(100) // the server's limits are the ones that count
	p := m.AddWith(game, tickwire.ClientConfig{}, sim.ClientConfig{})
	p.AwaitPlaying()
	var outcomes []error
	for n := range 4 {
		roomtest.Equal(t, "refused", errors.Is(chat.Send(p.Client, n), tickwire.ErrRateLimited), n == 3)
		ask.Call(p.Client, n, func(_ int, err error) { outcomes = append(outcomes, err) })
	}
	m.Run(20 * time.Millisecond)
	roomtest.Equal(t, "the fourth call has failed", len(outcomes) == 1 && errors.Is(outcomes[0], tickwire.ErrRateLimited), true)
	accepted := 0
	for plain.Send(p.Client, 0) == nil && accepted < 1000 {
		accepted++
	}
	roomtest.Equal(t, "accepted within CommandRate", accepted, 110-6)
	m.Run(15 * time.Second)
	roomtest.Must(t, errors.Join(outcomes[1:]...))
	roomtest.Equal(t, "calls", len(outcomes), 4)
	roomtest.Equal(t, "handled", handled, accepted)
	roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)
}

func TestASenderAtExactlyItsLimitIsNeverBehindForLong(t *testing.T) {
	game := tickwire.NewGame("steady")
	tap := tickwire.Command[int](game, "tap", tickwire.RateLimit(70, 1))
	m := roomtest.NewMatch(t, game, "rtt=40ms,jitter=10ms", tickwire.RoomConfig{})
	sent, handled := 0, 0
	tap.Handle(m.Room, func(*tickwire.Peer, int) { handled++ })
	p := m.Play(sim.ClientConfig{FrameRate: 70})
	p.Frame = func() {
		if tap.Send(p.Client, 0) == nil {
			sent++
		}
	}
	m.Run(20 * time.Second)
	roomtest.AtLeast(t, "sent", sent, 1390)
	roomtest.AtMost(t, "waiting", sent-handled, 8)
	roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)
}

func TestABacklogIsHandledBeforeItsSenderLeaves(t *testing.T) {
	c, linesAtLeave := newChatter(t, roomtest.NewWalkers()), 0
	c.M.Room.OnLeave(func(_ *tickwire.Peer, why error) {
		roomtest.Equal(t, "the reason", errors.Is(why, tickwire.ErrLeft), true)
		linesAtLeave = len(c.heard)
	})
	c.saveUp(16)
	c.M.Run(500 * time.Millisecond)
	c.Close()
	c.M.Run(5 * time.Second)
	roomtest.Equal(t, "lines before the leave", linesAtLeave, 16)
	c.keptToTheRate()
	roomtest.Equal(t, "undelivered", errors.Is(c.Err(), tickwire.ErrUndelivered), false)
}

func TestAPeerWhoseLastCommandsWaitCanBeKickedOrComeBack(t *testing.T) {
	for name, end := range map[string]func(*chatter){
		"kicked":     func(c *chatter) { c.Peer().Kick("") },
		"comes back": func(c *chatter) { c.M.Add(sim.ClientConfig{Player: c.Net.Player()}) },
	} {
		c := newChatter(t, roomtest.NewWalkers())
		c.saveUp(18)
		c.M.Run(500 * time.Millisecond)
		c.Close()
		c.M.Run(200 * time.Millisecond)
		end(c)
		c.M.Run(500 * time.Millisecond)
		roomtest.Equal(t, name+": the peer has gone", c.Peer() == nil, true)
		roomtest.Equal(t, name+": lines handled or counted", len(c.heard)+int(c.M.Room.Stats().CommandsDropped), 18)
	}
}

func TestCloseWaitsForASlowLinkAndReportsADeadOne(t *testing.T) {
	for net, arrives := range map[string]bool{"rtt=40ms,rate=512kbit": true, "loss=100%": false} {
		g, handled := roomtest.NewWalkers(), false
		m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
		g.Notes.Handle(m.Room, func(*tickwire.Peer, roomtest.Note) { handled = true })
		p := m.Play(sim.ClientConfig{})
		p.Net.SetNet(netsim.MustParse(net))
		roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{Data: make([]byte, 150_000)}))
		p.Close()
		m.Run(11 * time.Second)
		roomtest.Equal(t, net+": handled", handled, arrives)
		roomtest.Equal(t, net+": left", errors.Is(p.Err(), tickwire.ErrLeft), true)
		roomtest.Equal(t, net+": undelivered", errors.Is(p.Err(), tickwire.ErrUndelivered), !arrives)
	}
}

func TestCommandsThatATransferOvertakesAreReported(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms,loss=5%", tickwire.RoomConfig{})
	roomtest.Must(t, m.AddRoom("next", roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})))
	sent, handled, lost := 0, 0, 0
	g.Notes.Handle(m.Room, func(from *tickwire.Peer, _ roomtest.Note) {
		if handled++; handled == 50 {
			roomtest.Must(t, from.Transfer("next"))
		}
	})
	p := m.Play(sim.ClientConfig{})
	p.OnLost(func(command string, count int) {
		roomtest.Equal(t, "the command", command, "note")
		lost += count
	})
	p.Frame = func() {
		for n := 0; n < 3 && lost == 0 && g.Notes.Send(p.Client, roomtest.Note{}) == nil; n++ {
			sent++
		}
	}
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "lost", lost, 10)
	roomtest.Equal(t, "handled or reported", handled+lost, sent)
}

func TestRepliesWaitForRoomInTheQueueAndKeepTheirOrder(t *testing.T) {
	g := roomtest.NewWalkers()
	fetch := tickwire.Request[uint32, roomtest.Note](g.Game, "fetch")
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{})
	var overtaking error
	fetch.HandleLater(m.Room, func(from *tickwire.Peer, n uint32, reply func(roomtest.Note, error)) {
		reply(roomtest.Note{N: n, Data: make([]byte, []int{300_000, 300_000, 300_000, 300_000, 1, 590_000}[n])}, nil)
		if n == 4 {
			overtaking = g.Notes.SendTo(from, roomtest.Note{})
		}
	})
	p := m.Play(sim.ClientConfig{})
	var got []string
	for n := range uint32(6) {
		fetch.Call(p.Client, n, func(answer roomtest.Note, err error) {
			got = append(got, fmt.Sprint(answer.N, errors.Is(err, tickwire.ErrRejected), errors.Is(err, tickwire.ErrNoReply)))
		})
	}
	m.Run(11 * time.Second)
	roomtest.Equal(t, "replies", fmt.Sprint(got), "[0 false false 1 false false 2 false false 3 false false 4 false false 0 true false]")
	roomtest.Equal(t, "a command behind them is refused", errors.Is(overtaking, tickwire.ErrQueueFull), true)
}

func TestARequestOutlastsAnOutage(t *testing.T) {
	g := roomtest.NewWalkers()
	buy := tickwire.Request[int, int](g.Game, "buy", tickwire.RateLimit(1, 1))
	c, bought := newChatter(t, g), 0
	buy.Handle(c.M.Room, func(_ *tickwire.Peer, n int) (int, error) { return n, nil })
	*c.cut = roomtest.Outage{Up: true, Down: true}
	for n := range 18 {
		buy.Call(c.Client, n, func(_ int, err error) {
			roomtest.Must(t, err)
			bought++
		})
		c.M.Run(time.Second)
	}
	*c.cut = roomtest.Outage{}
	c.M.Run(25 * time.Second)
	roomtest.Equal(t, "replies", bought, 18)
}

func TestASuddenDropInDelayEarnsNoViolation(t *testing.T) {
	for name, path := range map[string]sim.Path{"UDP": sim.UDP4, "WebSocket": sim.WebSocket} {
		for _, slow := range []string{"rtt=600ms", "rtt=1200ms", "rtt=2s", "rtt=3s,jitter=200ms", "rtt=5s", "rtt=8s"} {
			for seed := range uint64(3) {
				r := newRefereedOn(t, sim.Config{Seed: seed, Net: netsim.MustParse("rtt=30ms")}, path, []int{20, 60}[seed%2])
				frame := 0
				r.Frame = func() {
					frame++
					r.game.Pad.Set(r.Client, roomtest.Controls{X: 1, Fire: frame%5 == 0})
					_ = r.say.Send(r.Client, 0) // as many as the limit takes
				}
				r.drain(slow, time.Duration(3+8*seed)*time.Second)
				r.M.Run(12 * time.Second)
				roomtest.Must(t, r.Err())
				roomtest.Equal(t, fmt.Sprintf("violations on %s after %s with seed %d", name, slow, seed), fmt.Sprint(r.kinds), "map[]")
			}
		}
	}
}

func TestBothSidesAreToldOfAnOptionalTypeThatDiffers(t *testing.T) {
	var serverLog, clientLog bytes.Buffer
	server := roomtest.NewWalkers()
	tickwire.Entity[uint8](server.Game, "creature", tickwire.Optional())
	tickwire.Input[bool](server.Game, "gesture", tickwire.Optional())
	m := server.Start(t, "rtt=40ms", tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&serverLog, nil))})
	old := roomtest.NewWalkers()
	tickwire.Entity[float32](old.Game, "creature", tickwire.Optional())
	tickwire.Command[uint8](old.Game, "wave", tickwire.Optional())
	p := m.AddWith(old.Game, tickwire.ClientConfig{Log: slog.New(slog.NewTextHandler(&clientLog, nil))}, sim.ClientConfig{})
	m.AddWith(old.Game, tickwire.ClientConfig{}, sim.ClientConfig{})
	same := m.Play(sim.ClientConfig{})

	const want = `[entity "creature" differs: field Value (integer) of the server has changed kind to field Value (float) of the client; ` +
		`keep its kind, or add a field with a new name the client lacks input "gesture" the server lacks command "wave"]`
	roomtest.Equal(t, "on the client", fmt.Sprint(p.Mismatches()), want)
	roomtest.Equal(t, "on the server", fmt.Sprint(p.Peer().Mismatches()), want)
	roomtest.Equal(t, "between equal builds", len(same.Mismatches())+len(same.Peer().Mismatches()), 0)
	for _, name := range []string{"creature", "gesture", "wave"} {
		roomtest.Equal(t, "the room's lines about "+name, strings.Count(serverLog.String(), name), 1)
		roomtest.Equal(t, "the client's lines about "+name, strings.Count(clientLog.String(), name), 1)
	}
}

func TestTheNextClientIsToldOfCommandsThatWereStillWaiting(t *testing.T) {
	for name, next := range map[string]func(*chatter) sim.ClientConfig{
		"a reload":     func(c *chatter) sim.ClientConfig { return sim.ClientConfig{Resume: c.Net.Kill()} },
		"another tab":  func(*chatter) sim.ClientConfig { return sim.ClientConfig{} },
		"a later join": func(c *chatter) sim.ClientConfig { c.Close(); return sim.ClientConfig{} },
	} {
		c, lost := newChatter(t, roomtest.NewWalkers()), 0
		c.saveUp(18)
		c.M.Run(500 * time.Millisecond)
		config := next(c)
		config.Player = c.Net.Player()
		c.M.Run(200 * time.Millisecond)
		c.M.Add(config).OnLost(func(_ string, count int) { lost += count })
		c.M.Run(2 * time.Second)
		roomtest.AtLeast(t, name+": lines reported", lost, 1)
		roomtest.Equal(t, name+": lines handled or reported", len(c.heard)+lost, 18)
	}
}

func TestTheLongestBacklogIsHandledAfterItsSenderHasClosed(t *testing.T) {
	g, cut, handled := roomtest.NewWalkers(), new(roomtest.Outage), 0
	say := tickwire.Command[bool](g.Game, "say", tickwire.RateLimit(1, 1))
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{TickRate: 10, ResumeWindow: time.Minute})
	say.Handle(m.Room, func(*tickwire.Peer, bool) { handled++ })
	p := m.Play(sim.ClientConfig{Filter: cut.Passes})
	*cut = roomtest.Outage{Up: true, Down: true}
	for range 50 {
		roomtest.Must(t, say.Send(p.Client, true))
		m.Run(1010 * time.Millisecond)
	}
	*cut = roomtest.Outage{}
	m.Run(4 * time.Second)
	p.Close()
	m.Run(time.Minute)
	roomtest.Equal(t, "handled", handled, 50)
}
