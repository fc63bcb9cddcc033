package server_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
)

// contest is a room with one honest player and one who may cheat.
type contest struct {
	roomtest.Walkers
	*roomtest.Match
	ban, grant, chat *tickwire.CommandType[uint8]
	cursors          *tickwire.EntityType[uint8]
	honest, cheat    *roomtest.Player
	handled          map[string]int
	violations       map[guard.Kind]int
}

var moderator = token.Custom(0)

func newContest(t *testing.T, roles token.Role) *contest {
	g := roomtest.NewWalkers()
	c := &contest{
		Walkers: g,
		ban:     tickwire.Command[uint8](g.Game, "ban", tickwire.Require(token.Admin|moderator)),
		grant:   tickwire.Command[uint8](g.Game, "grant", tickwire.ToClients()),
		chat:    tickwire.Command[uint8](g.Game, "chat", tickwire.RateLimit(2, 5)),
		cursors: tickwire.Entity[uint8](g.Game, "cursor", tickwire.OwnerWritten()),
		handled: map[string]int{}, violations: map[guard.Kind]int{},
	}
	c.Match = g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	for name, command := range map[string]*tickwire.CommandType[uint8]{"ban": c.ban, "grant": c.grant, "chat": c.chat} {
		command.Handle(c.Room, func(*tickwire.Peer, uint8) { c.handled[name]++ })
	}
	g.Notes.Handle(c.Room, func(*tickwire.Peer, roomtest.Note) { c.handled["note"]++ })
	c.honest = c.Play(sim.ClientConfig{})
	c.cheat = c.Play(sim.ClientConfig{Roles: roles})
	c.Room.OnViolation(func(p *tickwire.Peer, v guard.Violation, _ guard.Action) {
		roomtest.Equal(t, "who is blamed", p.Player(), c.cheat.Net.Player())
		c.violations[v.Kind]++
	})
	g.Wander(c.honest, 4)
	return c
}

// finish runs for a while, and checks that the honest player fared exactly as it does
// beside a client that behaves.
func (c *contest) finish(roles token.Role) {
	figures := func(c *contest) string {
		c.Run(24*time.Second - c.Now())
		server, client := c.honest.Peer().Stats(), c.honest.Stats()
		_, w := c.Players.Of(c.honest.Peer())
		return fmt.Sprint(*w, server.Inputs, server.InputsMissed, client.Corrections, client.Extrapolated, client.InputLead, client.InterpolationDelay)
	}
	roomtest.Equal(c.T, "the honest player's figures", figures(c), figures(newContest(c.T.(*testing.T), roles)))
}

func oneByte(w *wire.Writer) { w.WriteBits(1, 8) }

func TestRolesComeFromTheTokenAlone(t *testing.T) {
	c := newContest(t, token.Spectator)
	roomtest.ForgeRoles(c.cheat.Client, math.MaxUint32, 1, c.honest.ID())
	c.Pad.Set(c.cheat.Client, roomtest.Controls{X: 1})
	roomtest.Must(t, errors.Join(c.ban.Send(c.cheat.Client, 1), c.chat.Send(c.cheat.Client, 1)))
	var warned []string
	c.cheat.OnWarning(func(kind string) { warned = append(warned, kind) })
	c.finish(token.Spectator)
	roomtest.Equal(t, "handled", len(c.handled), 0)
	roomtest.Equal(t, "dropped", c.Room.Stats().CommandsDropped, 2)
	roomtest.Equal(t, "warned first", fmt.Sprint(warned), "[forbidden]")
	roomtest.Equal(t, "then kicked", errors.Is(c.cheat.Err(), tickwire.ErrKicked), true)

	c = newContest(t, token.Spectator|moderator)
	roomtest.Must(t, c.ban.Send(c.cheat.Client, 1))
	c.Run(time.Second)
	roomtest.Equal(t, "handled with the role", c.handled["ban"], 1)
}

func TestAClientCannotSendWhatOnlyTheServerMay(t *testing.T) {
	c := newContest(t, token.Player)
	roomtest.Equal(t, "an honest Send", errors.Is(c.grant.Send(c.cheat.Client, 1), tickwire.ErrForbidden), true)
	for _, name := range []string{"grant", "player", "pad", "no such type"} {
		roomtest.Must(t, roomtest.ForgeMessage(c.cheat.Client, name, oneByte))
		c.Run(4 * time.Second)
	}
	c.finish(token.Player)
	roomtest.Equal(t, "handled", len(c.handled), 0)
	roomtest.Equal(t, "violations", fmt.Sprint(c.violations), "map[forbidden:3 malformed:1]")
}

func TestAClientCannotMoveAnothersEntity(t *testing.T) {
	c := newContest(t, token.Player)
	cursor := c.cursors.SpawnFor(c.honest.Peer(), 5)
	roomtest.ForgeRoles(c.cheat.Client, uint32(token.Player), 1, c.honest.ID())
	c.Pad.Set(c.cheat.Client, roomtest.Controls{X: 1})
	c.Run(time.Second)
	roomtest.Must(t, c.cursors.Write(c.cheat.Client, cursor, 99))
	c.finish(token.Player)
	roomtest.Equal(t, "the cursor", *c.cursors.Get(c.Room, cursor), 5)
	roomtest.AtLeast(t, "violations", c.violations[guard.ForeignEntity], 1)
	roomtest.Equal(t, "kicked", errors.Is(c.cheat.Err(), tickwire.ErrKicked), true)
}

func TestAFastClockOrSavedInputsGainNothing(t *testing.T) {
	for name, cheat := range map[string]func(*contest){
		"three ticks a frame": func(c *contest) { c.cheat.Draw = func() { roomtest.ForgeTicks(c.cheat.Client, 2) } },
		"a second at a time": func(c *contest) {
			c.Every(time.Second, func() {
				roomtest.ForgeTicks(c.cheat.Client, 32)
				roomtest.ForgeTicks(c.cheat.Client, 28)
				c.cheat.Net.Freeze(900 * time.Millisecond)
			})
		},
	} {
		c := newContest(t, token.Player)
		c.cheat.Frame = func() { c.Pad.Set(c.cheat.Client, roomtest.Controls{X: 1, Fire: true}) }
		cheat(c)
		id, last := roomtest.Mine(c.Walkers, c.cheat), roomtest.Walker{}
		c.Room.OnTick(func(s *tickwire.Step) {
			if w := c.Players.Get(s, id); w != nil {
				roomtest.AtMost(t, name+": distance in a tick", w.X-last.X, roomtest.RunSpeed*s.Dt*1.001)
				roomtest.AtMost(t, name+": shots in a tick", w.Shots-last.Shots, 1)
				last = *w
			}
		})
		c.finish(token.Player)
		roomtest.AtLeast(t, name+": distance", last.X, 5)
	}
}

func TestAFloodIsThrottledAndEndsInAKick(t *testing.T) {
	c := newContest(t, token.Player)
	roomtest.ForgeNoLimits(c.cheat.Client)
	for range 20 {
		roomtest.Must(t, c.chat.Send(c.cheat.Client, 1))
	}
	c.Run(time.Second)
	roomtest.Equal(t, "chats within their own limit", c.handled["chat"], 5+1)
	c.Run(7 * time.Second)
	roomtest.Equal(t, "chats in the end", c.handled["chat"], 20)
	c.cheat.Frame = func() {
		for range 100 {
			_ = c.Notes.Send(c.cheat.Client, roomtest.Note{})
		}
	}
	c.Run(8 * time.Second)
	roomtest.AtMost(t, "notes handled in 8 s", c.handled["note"], 300*9)
	roomtest.AtLeast(t, "and at least", c.handled["note"], 300*7)
	c.finish(token.Player)
	c.Run(10 * time.Second)
	roomtest.Equal(t, "kicked", errors.Is(c.cheat.Err(), tickwire.ErrKicked), true)
}

func TestAnOldOrChosenViewIsClamped(t *testing.T) {
	for name, c := range map[string]struct {
		net           string
		always        bool
		claim, oldest uint64
	}{
		"two seconds back for one shot": {"rtt=40ms", false, 120, 8},
		"two seconds back throughout":   {"rtt=40ms", true, 120, 15},
		"the same on a slow link":       {"rtt=450ms", true, 120, 30},
	} {
		g, m := newRange(t, c.net, tickwire.RoomConfig{})
		p := m.Play(sim.ClientConfig{})
		fire, shotAt := false, uint64(0)
		m.Room.OnTick(func(s *tickwire.Step) {
			if g.aim.Get(p.Peer().Seat(0)).Fire {
				shotAt = s.Tick
			}
		})
		p.Frame = func() {
			if g.aim.Set(p.Client, aim{Fire: fire}); c.always || fire {
				roomtest.ForgeView(p.Client, p.Tick()-c.claim)
			}
			fire = false
		}
		m.Run(2 * time.Second)
		fire = true
		m.Run(time.Second)
		roomtest.Equal(t, name+": shots", len(g.tested), 1)
		roomtest.AtMost(t, name+": ticks rewound", shotAt-uint64(g.tested[0].Secret), c.oldest)
		roomtest.AtLeast(t, name+": counted", m.Room.Stats().ViewsClamped, 1)
	}
}
