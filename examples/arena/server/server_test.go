package server_test

import (
	"bytes"
	"fmt"
	"go/build"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func ExampleNewRoom() {
	room, err := server.NewRoom(server.Config{Map: "Cloister", Round: time.Minute})
	if err != nil {
		panic(err)
	}
	arena.RoundEnded.Handle(room, func(r arena.Result) { fmt.Println(r.Points) })
	fmt.Println(arena.Level.Get(room).Name)
	// Output: Cloister
}

// stage is a match whose players do as they are told. They join teams 0, 1, 0 and so on.
type stage struct {
	*sim.World
	t    *testing.T
	room *tickwire.Room
}

type actor struct {
	*tickwire.Client
	stage *stage
	peer  *tickwire.Peer
	in    arena.Controls
	// heard is all that was sent to it, decrypted.
	heard []byte
}

func newStage(t *testing.T, config server.Config) *stage {
	config.Room.Log = slog.New(slog.DiscardHandler)
	room, err := server.NewRoom(config)
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=100ms")}), t, room}
	if err := s.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *stage) join(name string, roles token.Role) *actor {
	client, err := tickwire.NewClient(arena.Game, tickwire.ClientConfig{Join: arena.Entry.Ask(arena.Hello{Name: name})})
	if err != nil {
		s.t.Fatal(err)
	}
	a := &actor{Client: client, stage: s}
	s.Join(client, sim.ClientConfig{
		Roles: roles,
		Frame: func() {
			arena.Pad.Set(client, a.in)
			a.in.Fire, a.in.Launch = false, false
		},
		Tap: func(direction netsim.Direction, payload []byte) {
			if direction == netsim.Down {
				a.heard = append(a.heard, payload...)
			}
		},
	})
	s.Run(time.Second)
	a.peer = s.room.Peer(client.ID())
	return a
}

func (s *stage) joinAt(x, y float32) *actor {
	a := s.join("", token.Player)
	id, body := arena.Players.Of(a.peer)
	body.X, body.Y = x, y
	s.room.Teleport(id)
	s.Run(time.Second / 2)
	return a
}

func (a *actor) body() *arena.Player { _, body := arena.Players.Of(a.peer); return body }
func (a *actor) card() *arena.Card   { _, card := arena.Cards.Of(a.peer); return card }

// do holds an input for a time.
func (a *actor) do(in arena.Controls, d time.Duration) {
	a.in = in
	a.stage.Run(d)
	a.in.X, a.in.Y = 0, 0
}

func TestSubsystemsNeverImportEachOther(t *testing.T) {
	files, _ := filepath.Glob("internal/*/*.go")
	if len(files) < 7 {
		t.Fatalf("found only %v", files)
	}
	for _, file := range files {
		subsystem, err := build.ImportDir(filepath.Dir(file), 0)
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(subsystem.Imports, func(path string) bool { return strings.Contains(path, "/arena/server") }) {
			t.Errorf("%s imports %v", subsystem.Name, subsystem.Imports)
		}
	}
}

// If what a hidden enemy does makes no difference to a player's decrypted traffic,
// then that traffic holds nothing of them.
func TestTrafficHoldsNothingOfAHiddenPlayer(t *testing.T) {
	heard := func(viewerX, viewerY float32, busy bool) []byte {
		s := newStage(t, server.Config{})
		viewer := s.joinAt(viewerX, viewerY)
		enemy := s.joinAt(1200, 720)
		mate := s.joinAt(1000, 720)
		viewer.heard = nil
		if busy {
			enemy.do(arena.Controls{X: 1, Y: -1, Aim: 0.3, Fire: true, Launch: true}, time.Second*3/4)
		} else {
			s.Run(time.Second * 3 / 4)
		}
		mate.do(arena.Controls{Fire: true, Launch: true}, time.Second)
		if hurt := enemy.body().Health < 50; hurt == busy {
			t.Fatalf("the team-mate should hit only an enemy who stands still, who has health %d", enemy.body().Health)
		}
		return viewer.heard
	}
	if still, busy := heard(60, 60, false), heard(60, 60, true); len(still) == 0 || !bytes.Equal(still, busy) {
		t.Errorf("a hidden enemy changed the traffic, of %d and %d bytes", len(still), len(busy))
	}
	if bytes.Equal(heard(1130, 600, false), heard(1130, 600, true)) {
		t.Error("an enemy in sight made no difference either, so this test proves nothing")
	}
}

func TestAKillScoresAndTheVictimComesBack(t *testing.T) {
	s := newStage(t, server.Config{})
	shooter, victim := s.joinAt(400, 340), s.joinAt(800, 340)
	mate := s.joinAt(500, 340)
	var marks []arena.Mark
	arena.Marks.Receive(shooter.Client, func(m arena.Mark) { marks = append(marks, m) })
	for range 4 {
		shooter.do(arena.Controls{Fire: true}, time.Second/2)
	}
	victim.do(arena.Controls{X: 1, Aim: math.Pi, Fire: true}, time.Second/2)
	if body := victim.body(); body.Health != 0 || body.X != 800 || mate.body().Health != arena.MaxHealth {
		t.Errorf("the victim is %+v, and the team-mate %+v", body, mate.body())
	}
	if len(marks) != 4 || marks[3] != (arena.Mark{X: 800, Y: 340, Hit: true}) {
		t.Errorf("the marks are %v", marks)
	}
	s.Run(3 * time.Second)
	if round := arena.Match.Render(mate.Client); round.Points != [2]uint32{1, 0} || shooter.card().Kills != 1 || victim.card().Deaths != 1 {
		t.Errorf("%+v, %+v, %+v", round, shooter.card(), victim.card())
	}
	if _, drawn, _ := arena.Players.Mine(victim.Client); drawn.Health != arena.MaxHealth || drawn.X < arena.Width*2/3 {
		t.Errorf("the victim came back as %+v", drawn)
	}
}

func TestWallsStopShotsAndBlasts(t *testing.T) {
	s := newStage(t, server.Config{})
	shooter, covered := s.joinAt(380, 80), s.joinAt(496, 80)
	shooter.do(arena.Controls{X: 1, Fire: true, Launch: true}, time.Second)
	if shooter.body().X != 448-arena.PlayerRadius || covered.body().Health != arena.MaxHealth {
		t.Errorf("%+v and %+v", shooter.body(), covered.body())
	}
}

func TestPlayersCollideAsPredicted(t *testing.T) {
	s := newStage(t, server.Config{})
	runner, other := s.joinAt(400, 330), s.joinAt(500, 330)
	runner.OnCorrection(func(c tickwire.Correction) { t.Errorf("%+v", c) })
	runner.do(arena.Controls{X: 1}, time.Second)
	if x := runner.body().X; x != 500-2*arena.PlayerRadius {
		t.Errorf("the runner got to %v", x)
	}
	// Now the other goes in fits and starts, which the runner cannot foresee.
	runner.in.X = 1
	for range 4 {
		other.do(arena.Controls{X: 1}, time.Second/4)
		s.Run(time.Second / 2)
	}
	if gap := other.body().X - runner.body().X; runner.body().X < 600 || math.Abs(float64(gap)-2*arena.PlayerRadius) > 1 {
		t.Errorf("the runner is at %v, %v behind", runner.body().X, gap)
	}
}

func TestAGoalEndsInTheResultAndTheNextMapFollows(t *testing.T) {
	s := newStage(t, server.Config{Round: 5 * time.Second, MinPlayers: 1})
	var results []arena.Result
	arena.RoundEnded.Handle(s.room, func(r arena.Result) { results = append(results, r) })
	scorer := s.joinAt(1080, 384)
	for _, ball := range arena.Balls.All(s.room) {
		ball.X = 1140
	}
	scorer.do(arena.Controls{X: 1}, time.Second)
	s.Run(4 * time.Second)
	if len(results) != 1 || results[0].Points != [2]uint32{5, 0} || results[0].Players[0].Goals != 1 || results[0].Players[0].Player != "player1" {
		t.Fatalf("%+v", results)
	}
	for _, ball := range arena.Balls.Render(scorer.Client) {
		if ball.X != arena.Width/2 || ball.Netted {
			t.Errorf("after the goal: %+v", ball)
		}
	}
	s.Run(9 * time.Second)
	if name := arena.Level.Get(scorer.Client).Name; name != "Cloister" || scorer.card().Goals != 0 || arena.Match.Get(s.room).Phase != arena.Live {
		t.Errorf("on %s: %+v", name, scorer.card())
	}
}

func TestOnlyAnAdminChangesTheMap(t *testing.T) {
	s := newStage(t, server.Config{})
	player, admin := s.join("", token.Player), s.join("", token.Admin)
	for _, try := range []struct {
		by        *actor
		ask, want string
	}{{player, "Cloister", "Foundry"}, {admin, "Nowhere", "Foundry"}, {admin, "Cloister", "Cloister"}} {
		_ = arena.ChangeMap.Send(try.by.Client, arena.Words{Text: try.ask})
		if s.Run(time.Second); arena.Level.Get(player.Client).Name != try.want {
			t.Errorf("after %v asked for %s, the map is %s", try.by.Roles(), try.ask, arena.Level.Get(player.Client).Name)
		}
	}
}

func TestNamesAndChatAreCleaned(t *testing.T) {
	s := newStage(t, server.Config{})
	speaker, listener := s.join(" Z\u00e9\x1b\u202e ", token.Player), s.join("\n", token.Player)
	var lines []arena.Line
	arena.Chat.Receive(listener.Client, func(l arena.Line) { lines = append(lines, l) })
	for _, text := range []string{" \t", "one\ntwo"} {
		if err := arena.Say.Send(speaker.Client, arena.Words{Text: text}); err != nil {
			t.Fatal(err)
		}
	}
	s.Run(time.Second)
	if !slices.Equal(lines, []arena.Line{{Name: "Z\u00e9", Text: "one two"}}) || listener.card().Name != "Guest 2" {
		t.Errorf("%q heard %+v", listener.card().Name, lines)
	}
}
