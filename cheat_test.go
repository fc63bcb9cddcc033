package tickwire_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
)

// contest is a room with one honest player and one who may cheat.
type contest struct {
	walkers
	*match
	ban, grant, chat *tickwire.CommandType[uint8]
	cursors          *tickwire.EntityType[uint8]
	honest, cheat    *player
	handled          map[string]int
	violations       map[guard.Kind]int
}

var moderator = token.Custom(0)

func newContest(t *testing.T, roles token.Role) *contest {
	g := newWalkers()
	c := &contest{
		walkers: g,
		ban:     tickwire.Command[uint8](g.Game, "ban", tickwire.Require(token.Admin|moderator)),
		grant:   tickwire.Command[uint8](g.Game, "grant", tickwire.ToClients()),
		chat:    tickwire.Command[uint8](g.Game, "chat", tickwire.RateLimit(2, 5)),
		cursors: tickwire.Entity[uint8](g.Game, "cursor", tickwire.OwnerWritten()),
		handled: map[string]int{}, violations: map[guard.Kind]int{},
	}
	c.match = g.start(t, reference, tickwire.RoomConfig{})
	for name, command := range map[string]*tickwire.CommandType[uint8]{"ban": c.ban, "grant": c.grant, "chat": c.chat} {
		command.Handle(c.room, func(*tickwire.Peer, uint8) { c.handled[name]++ })
	}
	g.notes.Handle(c.room, func(*tickwire.Peer, note) { c.handled["note"]++ })
	c.honest = c.play(sim.ClientConfig{})
	c.cheat = c.play(sim.ClientConfig{Roles: roles})
	c.room.OnViolation(func(p *tickwire.Peer, v guard.Violation, _ guard.Action) {
		equal(t, "who is blamed", p.Player(), c.cheat.net.Player())
		c.violations[v.Kind]++
	})
	g.wander(c.honest, 4)
	return c
}

// finish runs for a while, and checks that the honest player fared exactly as it does
// beside a client that behaves.
func (c *contest) finish(roles token.Role) {
	figures := func(c *contest) string {
		c.Run(24*second - c.Now())
		server, client := c.honest.peer().Stats(), c.honest.Stats()
		_, w := c.players.Of(c.honest.peer())
		return fmt.Sprint(*w, server.Inputs, server.InputsMissed, client.Corrections, client.Extrapolated, client.InputLead, client.InterpolationDelay)
	}
	equal(c.t, "the honest player's figures", figures(c), figures(newContest(c.t.(*testing.T), roles)))
}

func oneByte(w *wire.Writer) { w.WriteBits(1, 8) }

func TestRolesComeFromTheTokenAlone(t *testing.T) {
	c := newContest(t, token.Spectator)
	tickwire.ForgeRoles(c.cheat.Client, math.MaxUint32, 1, c.honest.ID())
	c.pad.Set(c.cheat.Client, controls{X: 1})
	must(t, errors.Join(c.ban.Send(c.cheat.Client, 1), c.chat.Send(c.cheat.Client, 1)))
	var warned []string
	c.cheat.OnWarning(func(kind string) { warned = append(warned, kind) })
	c.finish(token.Spectator)
	equal(t, "handled", len(c.handled), 0)
	equal(t, "dropped", c.room.Stats().CommandsDropped, 2)
	equal(t, "warned first", fmt.Sprint(warned), "[forbidden]")
	equal(t, "then kicked", errors.Is(c.cheat.Err(), tickwire.ErrKicked), true)

	c = newContest(t, token.Spectator|moderator)
	must(t, c.ban.Send(c.cheat.Client, 1))
	c.Run(second)
	equal(t, "handled with the role", c.handled["ban"], 1)
}

func TestAClientCannotSendWhatOnlyTheServerMay(t *testing.T) {
	c := newContest(t, token.Player)
	equal(t, "an honest Send", errors.Is(c.grant.Send(c.cheat.Client, 1), tickwire.ErrForbidden), true)
	for _, name := range []string{"grant", "player", "pad", "no such type"} {
		must(t, tickwire.ForgeMessage(c.cheat.Client, name, oneByte))
		c.Run(4 * second)
	}
	c.finish(token.Player)
	equal(t, "handled", len(c.handled), 0)
	equal(t, "violations", fmt.Sprint(c.violations), "map[forbidden:3 malformed:1]")
}

func TestAClientCannotMoveAnothersEntity(t *testing.T) {
	c := newContest(t, token.Player)
	cursor := c.cursors.SpawnFor(c.honest.peer(), 5)
	tickwire.ForgeRoles(c.cheat.Client, uint32(token.Player), 1, c.honest.ID())
	c.pad.Set(c.cheat.Client, controls{X: 1})
	c.Run(second)
	must(t, c.cursors.Write(c.cheat.Client, cursor, 99))
	c.finish(token.Player)
	equal(t, "the cursor", *c.cursors.Get(c.room, cursor), 5)
	atLeast(t, "violations", c.violations[guard.ForeignEntity], 1)
	equal(t, "kicked", errors.Is(c.cheat.Err(), tickwire.ErrKicked), true)
}

func TestAFastClockOrSavedInputsGainNothing(t *testing.T) {
	for name, cheat := range map[string]func(*contest){
		"three ticks a frame": func(c *contest) { c.cheat.draw = func() { tickwire.ForgeTicks(c.cheat.Client, 2) } },
		"a second at a time": func(c *contest) {
			c.Every(second, func() {
				tickwire.ForgeTicks(c.cheat.Client, 32)
				tickwire.ForgeTicks(c.cheat.Client, 28)
				c.cheat.net.Freeze(900 * ms)
			})
		},
	} {
		c := newContest(t, token.Player)
		c.cheat.frame = func() { c.pad.Set(c.cheat.Client, controls{X: 1, Fire: true}) }
		cheat(c)
		id, last := mine(c.walkers, c.cheat), walker{}
		c.room.OnTick(func(s *tickwire.Step) {
			if w := c.players.Get(s, id); w != nil {
				atMost(t, name+": distance in a tick", w.X-last.X, runSpeed*s.Dt*1.001)
				atMost(t, name+": shots in a tick", w.Shots-last.Shots, 1)
				last = *w
			}
		})
		c.finish(token.Player)
		atLeast(t, name+": distance", last.X, 5)
	}
}

func TestAFloodIsThrottledAndEndsInAKick(t *testing.T) {
	c := newContest(t, token.Player)
	tickwire.ForgeNoLimits(c.cheat.Client)
	for range 20 {
		must(t, c.chat.Send(c.cheat.Client, 1))
	}
	c.Run(second)
	equal(t, "chats within their own limit", c.handled["chat"], 5+1)
	c.Run(7 * second)
	equal(t, "chats in the end", c.handled["chat"], 20)
	c.cheat.frame = func() {
		for range 100 {
			_ = c.notes.Send(c.cheat.Client, note{})
		}
	}
	c.Run(8 * second)
	atMost(t, "notes handled in 8 s", c.handled["note"], 300*9)
	atLeast(t, "and at least", c.handled["note"], 300*7)
	c.finish(token.Player)
	c.Run(10 * second)
	equal(t, "kicked", errors.Is(c.cheat.Err(), tickwire.ErrKicked), true)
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
		p := m.play(sim.ClientConfig{})
		fire, shotAt := false, uint64(0)
		m.room.OnTick(func(s *tickwire.Step) {
			if g.aim.Get(p.peer().Seat(0)).Fire {
				shotAt = s.Tick
			}
		})
		p.frame = func() {
			if g.aim.Set(p.Client, aim{Fire: fire}); c.always || fire {
				tickwire.ForgeView(p.Client, p.Tick()-c.claim)
			}
			fire = false
		}
		m.Run(2 * second)
		fire = true
		m.Run(second)
		equal(t, name+": shots", len(g.tested), 1)
		atMost(t, name+": ticks rewound", shotAt-uint64(g.tested[0].Secret), c.oldest)
		atLeast(t, name+": counted", m.room.Stats().ViewsClamped, 1)
	}
}
