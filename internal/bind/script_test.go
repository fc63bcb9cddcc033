//go:build !js

package bind_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/bind/testdata/quest"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/token"
)

// seenInRoom is what a player prints of the script in a room, from Go or through a binding.
const seenInRoom = `refused true a name is needed
welcome hello Åda ☃ 18446744073709551615 30
constants the "quest" ☃ -9.5 18446744073709551615
receipt 3 axe,9 gem
rejected true nothing was ordered
written 33
player true true 100 7 Åda ☃ true 4 5 6 1 -2
chest axe=3 gem=9 -1 300 9223372036854775809 1500 -2.5
lamp 41 52 40 false
score 3 héllo
map cave 1 2 255
ground 128 1 2 1 200 37 true false
boom 100 7
bullet gone true
chat you said héllo
item axe added 0 2
item axe changed 2 3
item gem added 0 9
item rope added 0 1
item rope removed 1 0
log 0 -1
log 1 300
map cave
spawn Åda ☃
tile 2 1
predicted true true corrections 0
kicked true as you wish
again Bo
`

// seenInMatch follows it, from a rollback match against a Go peer that a matchmaker arranged.
const seenInMatch = `unauthorized true
effect 7 1 -3
match Åda 2 2 true
hash %d`

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// services are a server of the game, a relay and a matchmaker, on real sockets.
type services struct {
	*host.Server
	matchmaker *matchmaker.Service
}

func serve(t testing.TB) services {
	ctx, key, quiet := t.Context(), token.NewKey(), slog.New(slog.DiscardHandler)
	relays := must(relay.Listen(ctx, "127.0.0.1:0", relay.ServerConfig{Config: relay.Config{Keys: token.Keys{key}, Log: quiet}}))(t)
	var s services
	s.Server = must(host.Listen(ctx, "127.0.0.1:0", host.Config{Open: quest.Open, Log: quiet}))(t)
	s.matchmaker = must(matchmaker.New(ctx, matchmaker.Config{
		Modes:  []matchmaker.Mode{{Name: "tug", Peer: true, Unrated: true}},
		Relays: []matchmaker.Relay{{Region: "here", Address: relays.Addr(), Key: key}},
		Auth:   matchmaker.Auth{Guests: true}, Interval: 50 * time.Millisecond, Log: quiet,
	}))(t)
	s.Handle("/match/", http.StripPrefix("/match", s.matchmaker))
	go s.matchmaker.Run(ctx)
	go func() { _ = relays.Serve(ctx) }()
	go func() { _ = s.Serve(ctx) }()
	return s
}

// expectScript has a binding play the script, in the room and the pool with a name.
func (s services) expectScript(t *testing.T, name string, play func() string) {
	t.Helper()
	var hash uint64
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	go func() { done <- s.oppose(ctx, name, &hash) }()
	got := strings.TrimSpace(play())
	select {
	case err := <-done:
		if err != nil {
			t.Errorf("the Go peer: %v", err)
		}
	case <-time.After(testenv.Patience):
		t.Fatalf("the Go peer has not finished, and the binding saw:\n%s", got)
	}
	if want := seenInRoom + fmt.Sprintf(seenInMatch, hash); got != want || hash == 0 {
		t.Errorf("the binding saw:\n%s\n\nand Go:\n%s", got, want)
	}
}

// oppose plays the match until the other side leaves.
func (s services) oppose(ctx context.Context, pool string, hash *uint64) error {
	player := s.matchmaker.Client(match.Player{ID: "go " + pool})
	found, err := player.Play(ctx, match.Request{Pool: pool})
	if err != nil {
		return err
	}
	access, err := player.Access(ctx, found.ID)
	if err != nil {
		return err
	}
	session, err := rollback.New(quest.Tug, rollback.Config{})
	if err != nil {
		return err
	}
	defer session.Close()
	session.OnConfirm(func(f *rollback.Frame[quest.Controls], state uint64) {
		if f.Number == 60 {
			*hash = state
		}
	})
	left := false
	session.OnLeave(func(int, uint64, error) { left = true })
	_, err = peer.Accept(session, *access.Invitation, peer.Config{})
	for ; err == nil && ctx.Err() == nil && !left; time.Sleep(4 * time.Millisecond) {
		err = session.Update(quest.Controls{X: int8(session.Frame()/4%3) - 1})
	}
	if errors.Is(err, rollback.ErrEnded) {
		return nil
	}
	return err
}

func TestTheScriptFromGo(t *testing.T) {
	t.Parallel()
	s := serve(t)
	var seen strings.Builder
	say := func(words ...any) { fmt.Fprintln(&seen, words...) }
	join := func(name string) (*tickwire.Client, error) {
		dialer := host.Dialer{Client: tickwire.ClientConfig{Join: quest.Hello.Ask(quest.Knock{Name: name})}}
		return dialer.Dial(t.Context(), quest.Game, host.Dev{Addr: s.URL(), Room: "go"})
	}
	_, err := join("")
	say("refused", errors.Is(err, tickwire.ErrRefused), tickwire.ReasonText(err))
	c := must(join("Åda ☃"))(t)
	until := func(done func() bool) {
		t.Helper()
		testenv.Eventually(t, "the script goes on", func() bool { c.Update(); return done() })
	}
	say("welcome", quest.Hello.Welcome(c).Text, quest.Hello.Welcome(c).Seed, c.TickRate())
	say("constants", quest.Title, quest.Gravity, uint64(quest.Largest))
	w := watch(c)
	until(func() bool {
		_, _, ok := quest.Cursors.Mine(c)
		return ok && c.Status() == tickwire.Playing && w.events["log 0 -1"] && w.events["spawn Åda ☃"]
	})
	// The server counts no input as late until one has come in time.
	until(func() bool { return c.Stats().InputMargin > 0 })

	me, _, _ := quest.Players.Mine(c)
	ahead := false
	quest.Pad.Set(c, quest.Controls{X: 1})
	until(func() bool {
		drawn, _ := quest.Players.Drawn(c, me)
		latest := maps.Collect(quest.Players.Latest(c))[me].X
		ahead = ahead || drawn.X > latest
		return latest == quest.Wall
	})
	quest.Pad.OnStale(c, func(_ int, press quest.Controls) { quest.Pad.Set(c, press) }) // as after a stall
	quest.Pad.Set(c, quest.Controls{Fire: true})
	until(func() bool {
		return w.events["bullet gone true"] && maps.Collect(quest.Players.Latest(c))[me].Shots == 1
	})
	must(0, quest.Chat.Send(c, "héllo"))(t)
	answers := 0
	quest.Trade.Call(c, quest.Order{Wanted: map[string]uint16{"gem": 9, "axe": 3}}, func(receipt []string, _ error) {
		say("receipt", strings.Join(receipt, ","))
		answers++
	})
	quest.Trade.Call(c, quest.Order{}, func(_ []string, err error) {
		say("rejected", errors.Is(err, tickwire.ErrRejected), tickwire.ReasonText(err))
		answers++
	})
	until(func() bool { return answers == 2 })
	cursor, _, _ := quest.Cursors.Mine(c)
	must(0, quest.Cursors.Write(c, cursor, quest.Place{X: 33}))(t)
	written, _ := quest.Cursors.Drawn(c, cursor)
	say("written", written.X)
	until(func() bool { return quest.Score.Render(c).Round == 3 && w.events["log 1 300"] })

	sayWorld(c, me, say)
	for _, event := range slices.Sorted(maps.Keys(w.events)) {
		say(event)
	}
	say("predicted", ahead, w.changes > 0, "corrections", w.corrections)
	must(0, quest.Chat.Send(c, "bye"))(t)
	until(func() bool { return c.Err() != nil })
	say("kicked", errors.Is(c.Err(), tickwire.ErrKicked), tickwire.ReasonText(c.Err()))
	c = must(join("Bo"))(t)
	defer c.Close()
	var again quest.Player
	until(func() bool { _, again, _ = quest.Players.Mine(c); return again.Name != "" })
	if say("again", again.Name); seen.String() != seenInRoom {
		t.Errorf("Go saw:\n%s\nand should see:\n%s", seen.String(), seenInRoom)
	}
}

type watched struct {
	events               map[string]bool
	corrections, changes int
	bullet               tickwire.ID
}

func watch(c *tickwire.Client) *watched {
	w := &watched{events: map[string]bool{}}
	note := func(words ...any) { w.events[strings.TrimSpace(fmt.Sprintln(words...))] = true }
	c.OnCorrection(func(correction tickwire.Correction) {
		if !correction.InputMissed { // which a busy machine causes
			w.corrections++
		}
	})
	quest.Players.OnSpawn(c, func(_ tickwire.ID, p quest.Player) { note("spawn", p.Name) })
	quest.Players.OnChange(c, func(tickwire.ID, quest.Player) { w.changes++ })
	quest.Bullets.OnSpawn(c, func(id tickwire.ID, _ quest.Bullet) { w.bullet = id })
	quest.Bullets.OnDespawn(c, func(id tickwire.ID, _ quest.Bullet) { note("bullet gone", id == w.bullet && id > 1<<53) })
	quest.Boom.Receive(c, func(at quest.Place) { note("boom", at.X, at.Y) })
	quest.Chat.Receive(c, func(text string) { note("chat", text) })
	quest.Map.OnChange(c, func(level *quest.Level) { note("map", level.Name) })
	quest.Ground.OnChange(c, func(r tickwire.Region) {
		if r.Width == 1 {
			note("tile", r.X, r.Y)
		}
	})
	tickwire.OnMapChange(c, quest.Chests, func(c *quest.Chest) map[string]quest.Item { return c.Items }, func(_ tickwire.ID, c tickwire.Change[string, quest.Item]) {
		note("item", c.Key, c.Kind, c.Old.Count, c.New.Count)
	})
	tickwire.OnSliceChange(c, quest.Chests, func(c *quest.Chest) []int16 { return c.Log }, func(_ tickwire.ID, c tickwire.Change[int, int16]) {
		note("log", c.Key, c.New)
	})
	return w
}

func sayWorld(c *tickwire.Client, me tickwire.ID, say func(...any)) {
	for id, p := range quest.Players.Render(c) {
		say("player", id == me, quest.Players.Owner(c, id) == c.ID(), p.X, p.Y, p.Name, p.Weapon == quest.WeaponSword, p.Slots[0], p.Slots[1], p.Slots[2], p.Shots, p.Class)
	}
	for _, chest := range quest.Chests.Render(c) {
		var items []string
		for name, item := range tickwire.Sorted(chest.Items) {
			items = append(items, fmt.Sprint(name, "=", item.Count))
		}
		say("chest", strings.Join(items, " "), strings.Trim(fmt.Sprint(chest.Log), "[]"), chest.Key, chest.Wait.Milliseconds(), chest.Weight.Float())
	}
	for id, lamp := range quest.Lamps.Render(c) {
		say("lamp", lamp.X, lamp.Y, quest.Boat(c, lamp.On).X, quest.Lamps.Gliding(c, id))
	}
	say("score", quest.Score.Render(c).Round, quest.Score.Render(c).Leader.Name)
	say("map", quest.Map.Get(c).Name, strings.Trim(fmt.Sprintf("%d", quest.Map.Get(c).Rows), "[]"))
	width, _ := quest.Ground.Size()
	depth := func(x, y int) uint8 { return quest.Ground.Render(c, x, y).Depth }
	say("ground", width, depth(1, 0), depth(2, 0), depth(1, 1), depth(2, 1), depth(37, 20), quest.Ground.Has(c, 2, 1), quest.Ground.Has(c, -1, 0))
}
