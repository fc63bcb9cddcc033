package tickwire_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// These are the mistakes that a first game makes. Each must be met with words.

func mentions(t *testing.T, said any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(said), word) {
			t.Errorf("%q does not mention %q", fmt.Sprint(said), word)
		}
	}
}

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
	tickwire.Effect[walker](game, "drew")
	tickwire.Static[hand](game, "deal")
	_, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	mentions(t, err, `"shown": field Cards`, `"drew": field Ammo`, `"deal": field Cards`)

	game = tickwire.NewGame("private")
	tickwire.Command[hand](game, "told", tickwire.ToServer())
	tickwire.Request[struct{}, hand](game, "asked")
	newRoom(t, game, tickwire.RoomConfig{})
}

func TestMistakesInRulesPanicWithWords(t *testing.T) {
	g := newWalkers()
	newRoom(t, g.Game, tickwire.RoomConfig{})
	mentions(t, panicOf(func() { tickwire.Move(g.players, func(*tickwire.Step, *walker) {}) }), "attach each rule once")
	var onAClient tickwire.Step
	mentions(t, panicOf(func() { onAClient.Room().Rand() }), "Step.Room")
	mentions(t, panicOf(func() { g.players.Get(onAClient.Room(), 1) }), "Step.Room")
	mentions(t, panicOf(func() { onAClient.Seat().Peer() }), "Step.Seat")
}

func TestARequestThatCannotWorkFailsAtOnce(t *testing.T) {
	type pick struct {
		Cards  []uint8 `wire:"range=0..51"`
		Weight float32 `wire:"range=0..1"`
	}
	g := newWalkers()
	play := tickwire.Request[pick, struct{}](g.Game, "play")
	glint := tickwire.Effect[pick](g.Game, "glint")
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	var handled, shown []pick
	play.Handle(m.room, func(_ *tickwire.Peer, p pick) (struct{}, error) {
		handled = append(handled, p)
		return struct{}{}, nil
	})
	call := func(p *player, question pick) (err error) {
		play.Call(p.Client, question, func(_ struct{}, got error) { err = got })
		m.Run(second)
		return err
	}
	p, spectator := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{Roles: token.Spectator})

	err := call(spectator, pick{})
	equal(t, "a spectator's move is forbidden", errors.Is(err, tickwire.ErrForbidden), true)
	mentions(t, err, "player", "spectator")
	equal(t, "violations", m.room.Stats().Violations, 0)

	err = call(p, pick{Cards: []uint8{3, 200}})
	equal(t, "card 200 is out of range", errors.Is(err, tickwire.ErrOutOfRange), true)
	mentions(t, err, "field Cards[] is 200")
	must(t, call(p, pick{Weight: 2}))
	equal(t, "what was handled", fmt.Sprint(handled), "[{[] 1}]")

	glint.Receive(p.Client, func(e pick) { shown = append(shown, e) })
	glint.Emit(m.room, pick{Cards: []uint8{200}})
	m.Run(second)
	equal(t, "an effect is clamped", fmt.Sprint(shown), "[{[51] 0}]")
}

func TestSilentFailuresAreLoggedOnce(t *testing.T) {
	logOf := func(net string) string {
		g := newWalkers()
		tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, _ controls) { g.players.SeenOne(s, 1) })
		var log bytes.Buffer
		m := g.start(t, net, tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&log, nil))})
		g.players.Spawn(m.room, walker{})
		m.join(sim.ClientConfig{})
		m.Run(12 * second)
		return log.String()
	}
	equal(t, "the log of a sound game", logOf(reference), "")
	log := logOf("rtt=600ms")
	mentions(t, log, "RoomConfig.History")
	equal(t, "lines", strings.Count(log, "\n"), 1)

	var text bytes.Buffer
	g := newWalkers()
	tickwire.Input[struct{ Aim float32 }](g.Game, "mouse")
	newRoom(t, g.Game, tickwire.RoomConfig{Log: slog.New(slog.NewTextHandler(&text, nil))})
	mentions(t, text.String(), "input=mouse field=Aim")
}
