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
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// These are the mistakes that a first game makes. Each must be met with words.

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestAnOwnerFieldWithNoOwnerIsRefused(t *testing.T) {
	type hand struct {
		Cards []uint8 `wire:"owner"`
	}
	game := tickwire.NewGame("leaky")
	tickwire.Command[hand](game, "shown")
	tickwire.Effect[roomtest.Walker](game, "drew")
	tickwire.Static[hand](game, "deal")
	_, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	roomtest.Mentions(t, err, `"shown": field Cards`, `"drew": field Ammo`, `"deal": field Cards`)

	game = tickwire.NewGame("private")
	tickwire.Command[hand](game, "told", tickwire.ToServer())
	tickwire.Request[struct{}, hand](game, "asked")
	roomtest.NewRoom(t, game, tickwire.RoomConfig{})
}

func TestMistakesInRulesPanicWithWords(t *testing.T) {
	g := roomtest.NewWalkers()
	roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	roomtest.Mentions(t, panicOf(func() { tickwire.Move(g.Players, func(*tickwire.Step, *roomtest.Walker) {}) }), "attach each rule once")
	var onAClient tickwire.Step
	roomtest.Mentions(t, panicOf(func() { onAClient.Room().Rand() }), "Step.Room")
	roomtest.Mentions(t, panicOf(func() { g.Players.Get(onAClient.Room(), 1) }), "Step.Room")
	roomtest.Mentions(t, panicOf(func() { onAClient.Seat().Peer() }), "Step.Seat")
}

func TestARequestThatCannotWorkFailsAtOnce(t *testing.T) {
	type pick struct {
		Cards  []uint8 `wire:"range=0..51"`
		Weight float32 `wire:"range=0..1"`
	}
	g := roomtest.NewWalkers()
	play := tickwire.Request[pick, struct{}](g.Game, "play")
	glint := tickwire.Effect[pick](g.Game, "glint")
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	var handled, shown []pick
	play.Handle(m.Room, func(_ *tickwire.Peer, p pick) (struct{}, error) {
		handled = append(handled, p)
		return struct{}{}, nil
	})
	call := func(p *roomtest.Player, question pick) (err error) {
		play.Call(p.Client, question, func(_ struct{}, got error) { err = got })
		m.Run(time.Second)
		return err
	}
	p, spectator := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{Roles: token.Spectator})

	err := call(spectator, pick{})
	roomtest.Equal(t, "a spectator's move is forbidden", errors.Is(err, tickwire.ErrForbidden), true)
	roomtest.Mentions(t, err, "player", "spectator")
	roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)

	err = call(p, pick{Cards: []uint8{3, 200}})
	roomtest.Equal(t, "card 200 is out of range", errors.Is(err, tickwire.ErrOutOfRange), true)
	roomtest.Mentions(t, err, "field Cards[] is 200")
	roomtest.Must(t, call(p, pick{Weight: 2}))
	roomtest.Equal(t, "what was handled", fmt.Sprint(handled), "[{[] 1}]")

	glint.Receive(p.Client, func(e pick) { shown = append(shown, e) })
	glint.Emit(m.Room, pick{Cards: []uint8{200}})
	m.Run(time.Second)
	roomtest.Equal(t, "an effect is clamped", fmt.Sprint(shown), "[{[51] 0}]")
}

func TestSilentFailuresAreLoggedOnce(t *testing.T) {
	logOf := func(net string) string {
		g := roomtest.NewWalkers()
		tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, _ roomtest.Controls) { g.Players.SeenOne(s, 1) })
		var log bytes.Buffer
		m := g.Start(t, net, tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&log, nil))})
		g.Players.Spawn(m.Room, roomtest.Walker{})
		m.Add(sim.ClientConfig{})
		m.Run(12 * time.Second)
		return log.String()
	}
	roomtest.Equal(t, "the log of a sound game", logOf(roomtest.Reference), "")
	log := logOf("rtt=600ms")
	roomtest.Mentions(t, log, "RoomConfig.History")
	roomtest.Equal(t, "lines", strings.Count(log, "\n"), 1)

	var text bytes.Buffer
	g := roomtest.NewWalkers()
	tickwire.Input[struct{ Aim float32 }](g.Game, "mouse")
	roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&text, nil))})
	roomtest.Mentions(t, text.String(), "input=mouse field=Aim")
}
