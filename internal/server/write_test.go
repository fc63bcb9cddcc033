package server_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

const reordering = "rtt=100ms,jitter=40ms,loss=15%,reorder=20%"

type avatar struct {
	X, Y   float32 `wire:"pos"`
	Health int32
	Notes  string
}

// avatars is a match in which one player owns one OwnerWritten entity.
type avatars struct {
	*roomtest.Match
	*tickwire.EntityType[avatar]
	owner *roomtest.Player
	id    tickwire.ID
}

func startAvatars(t *testing.T, game *tickwire.Game, net string, config tickwire.RoomConfig) avatars {
	a := avatars{EntityType: tickwire.Entity[avatar](game, "avatar", tickwire.OwnerWritten())}
	a.Match = roomtest.NewMatch(t, game, net, config)
	a.owner = a.Play(sim.ClientConfig{Player: "owner"})
	a.id = a.SpawnOwned(a.owner.Peer(), avatar{Health: 1000})
	a.awaitOwnership()
	return a
}

func (a avatars) awaitOwnership() {
	a.Within(5*time.Second, "the owner to have its entity", a.owned)
}

func (a avatars) owned() bool { return a.edit(func(*avatar) {}) == nil }

func (a avatars) drawn() avatar {
	state, _ := a.Drawn(a.owner.Client, a.id)
	return state
}

func (a avatars) truth() *avatar { return a.Get(a.Room, a.id) }

func (a avatars) edit(change func(*avatar)) error {
	state := a.drawn()
	change(&state)
	return a.Write(a.owner.Client, a.id, state)
}

func step(a *avatar) { a.X++ }

func TestAWriteTakesEffectBeforeTheCommandThatGivesItsEntityUp(t *testing.T) {
	for name, option := range map[string]tickwire.Option{
		"lane 0": tickwire.Lane(0), "lane 3": tickwire.Lane(3), "unordered": tickwire.ReliableUnordered,
	} {
		for _, net := range []string{"rtt=0ms", reordering} {
			game := tickwire.NewGame("chess")
			release := tickwire.Command[float32](game, "release", option)
			a, kept := startAvatars(t, game, net, tickwire.RoomConfig{}), 0
			release.Handle(a.Room, func(_ *tickwire.Peer, square float32) {
				if a.truth().X == square {
					kept++
				}
				a.Room.SetOwner(a.id, nil)
			})
			for square := float32(1); square <= 30; square++ {
				roomtest.Must(t, a.edit(func(piece *avatar) { piece.X = square }))
				roomtest.Must(t, release.Send(a.owner.Client, square))
				a.Within(5*time.Second, "the release", func() bool { return !a.owned() })
				a.Room.SetOwner(a.id, a.owner.Peer())
				a.awaitOwnership()
			}
			roomtest.Equal(t, name+" on "+net, kept, 30)
		}
	}
}

func TestEachCommandSeesTheWritesBeforeItAndNoneAfter(t *testing.T) {
	for _, net := range []string{"rtt=0ms", reordering} {
		game := tickwire.NewGame("stamps")
		stamp, ask := tickwire.Command[float32](game, "stamp"), tickwire.Request[float32, uint8](game, "ask")
		a := startAvatars(t, game, net, tickwire.RoomConfig{})
		sent, handled, frames := 0, 0, 0
		check := func(_ *tickwire.Peer, x float32) {
			handled++
			roomtest.Equal(t, "what a command found on "+net, a.truth().X, x)
		}
		stamp.Handle(a.Room, check)
		ask.Handle(a.Room, func(p *tickwire.Peer, x float32) (uint8, error) { check(p, x); return 0, nil })
		a.owner.Frame = func() {
			frames++
			roomtest.Must(t, a.edit(step))
			if frames%17 < 2 {
				roomtest.Must(t, stamp.Send(a.owner.Client, a.drawn().X))
				roomtest.Must(t, a.edit(step))
				ask.Call(a.owner.Client, a.drawn().X, func(uint8, error) {})
				roomtest.Must(t, a.edit(step))
				sent += 2
			}
		}
		a.Run(5 * time.Second)
		a.owner.Frame = func() {}
		a.Run(3 * time.Second)
		roomtest.Equal(t, "handled", handled, sent)
		roomtest.Equal(t, "steps", a.truth().X, float32(frames+sent))
	}
}

func TestWritesKeepTheirPlaceInABacklogOfRateLimitedCommands(t *testing.T) {
	game := tickwire.NewGame("backlog")
	stamp := tickwire.Command[float32](game, "stamp", tickwire.RateLimit(2, 3))
	a := startAvatars(t, game, roomtest.Reference, tickwire.RoomConfig{})
	sent, handled, frames := 0, 0, 0
	stamp.Handle(a.Room, func(_ *tickwire.Peer, x float32) {
		handled++
		roomtest.Equal(t, "what a command found", a.truth().X, x)
	})
	a.owner.Frame = func() {
		frames++
		roomtest.Must(t, a.edit(step))
		if frames%60 == 0 {
			roomtest.Must(t, stamp.Send(a.owner.Client, a.drawn().X))
			sent++
		}
	}
	a.Run(time.Second)
	a.owner.Net.SetNet(netsim.MustParse("loss=100%"))
	a.Run(10 * time.Second)
	a.owner.Net.SetNet(netsim.MustParse(roomtest.Reference))
	a.Run(20 * time.Second)
	a.owner.Frame = func() {}
	a.Run(3 * time.Second)
	roomtest.AtLeast(t, "beats with a backlog", a.owner.Peer().Stats().Throttled, 60)
	roomtest.Equal(t, "handled", handled, sent)
	roomtest.Equal(t, "steps", a.truth().X, float32(frames))
	roomtest.Equal(t, "violations", a.Room.Stats().Violations, 0)
}

func TestTheLastWriteBeforeLeavingArrives(t *testing.T) {
	a, last := startAvatars(t, tickwire.NewGame("leaving"), "rtt=60ms", tickwire.RoomConfig{}), float32(0)
	a.Room.OnLeave(func(*tickwire.Peer, error) { last = a.truth().X })
	roomtest.Must(t, a.edit(step))
	a.owner.Close()
	a.Run(2 * time.Second)
	roomtest.Equal(t, "what OnLeave found", last, 1)
}

func TestAWriteTakesEffectBeforeACommandInAPause(t *testing.T) {
	game := tickwire.NewGame("paused")
	done := tickwire.Command[uint8](game, "done")
	a, found := startAvatars(t, game, "rtt=60ms", tickwire.RoomConfig{}), []float32{}
	done.Handle(a.Room, func(*tickwire.Peer, uint8) { found = append(found, a.truth().X) })
	a.Room.SetTimeScale(0)
	for range 3 {
		a.Run(time.Second)
		roomtest.Must(t, a.edit(step))
		roomtest.Must(t, done.Send(a.owner.Client, 0))
	}
	a.Run(time.Second)
	roomtest.Equal(t, "what the commands found", fmt.Sprint(found), "[1 2 3]")
}

func TestTheServerOverrulesOnlyTheFieldsThatItChanged(t *testing.T) {
	for _, c := range []struct {
		net    string
		config tickwire.RoomConfig
	}{{net: "rtt=100ms"}, {net: reordering}, {"rtt=100ms", tickwire.RoomConfig{SnapshotRate: 10}}} {
		a := startAvatars(t, tickwire.NewGame("poison"), c.net, c.config)
		watcher, hits, steps := a.Play(sim.ClientConfig{}), int32(0), 0
		poison := a.Room.Every(100*time.Millisecond, func() {
			a.truth().Health--
			hits++
		})
		a.owner.Frame = func() {
			roomtest.Equal(t, "the owner's own position", a.drawn().X, float32(steps)/4)
			if steps < 400 {
				steps++
				roomtest.Must(t, a.edit(func(s *avatar) { s.X += 0.25 }))
			}
		}
		a.Run(8 * time.Second)
		roomtest.AtMost(t, "hits that the owner has yet to see", a.drawn().Health-a.truth().Health, 4)
		poison.Stop()
		a.Run(2 * time.Second)
		watched, _ := a.Drawn(watcher.Client, a.id)
		for _, state := range []avatar{*a.truth(), a.drawn(), watched} {
			roomtest.Equal(t, c.net, state, avatar{X: 100, Health: 1000 - hits})
		}
		roomtest.Must(t, a.edit(func(s *avatar) { s.Health = 7 }))
		a.Run(2 * time.Second)
		roomtest.Equal(t, "a field that the server has stopped changing", a.truth().Health, 7)
	}
}

func TestAClampedFieldLeavesTheOthersToTheOwner(t *testing.T) {
	a, frames := startAvatars(t, tickwire.NewGame("walls"), roomtest.Reference, tickwire.RoomConfig{}), 0
	a.Check(a.Room, func(_ *tickwire.Peer, _ tickwire.ID, _ avatar, next *avatar) bool {
		next.X = min(next.X, 10)
		return true
	})
	a.owner.Frame = func() {
		if frames < 200 {
			frames++
			roomtest.Must(t, a.edit(func(s *avatar) { s.X, s.Y = s.X+1, s.Y+1 }))
			roomtest.AtMost(t, "how far the owner draws itself into the wall", a.drawn().X, 30)
		}
	}
	a.Run(5 * time.Second)
	roomtest.Equal(t, "on the server", *a.truth(), avatar{X: 10, Y: 200, Health: 1000})
	roomtest.Equal(t, "drawn", a.drawn(), *a.truth())
}

func TestATeleportOverrulesTheWholePosition(t *testing.T) {
	a := startAvatars(t, tickwire.NewGame("respawn"), "rtt=200ms", tickwire.RoomConfig{})
	roomtest.Must(t, a.edit(func(s *avatar) { s.Y, s.Notes = 50, "kept" }))
	a.OnNextTick(func() {
		a.truth().X = 9
		a.Room.Teleport(a.id)
	})
	a.Run(time.Second)
	roomtest.Equal(t, "on the server", *a.truth(), avatar{X: 9, Health: 1000, Notes: "kept"})
	roomtest.Equal(t, "drawn", a.drawn(), *a.truth())
}

func TestARejectedWriteIsUndoneInAQuietRoom(t *testing.T) {
	a := startAvatars(t, tickwire.NewGame("quiet"), roomtest.Reference, tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	a.Check(a.Room, func(_ *tickwire.Peer, _ tickwire.ID, _ avatar, next *avatar) bool { return next.X != 13 })
	for _, c := range []struct{ write, settles float32 }{{13, 0}, {5, 5}, {13, 5}, {6, 6}} {
		roomtest.Must(t, a.edit(func(s *avatar) { s.X = c.write }))
		a.Run(2 * time.Second)
		roomtest.Equal(t, fmt.Sprint("after writing ", c.write), [2]float32{a.truth().X, a.drawn().X}, [2]float32{c.settles, c.settles})
	}
}

func TestWritesGoOnAfterAReload(t *testing.T) {
	game := tickwire.NewGame("reload")
	say := tickwire.Command[uint8](game, "say")
	a := startAvatars(t, game, "rtt=40ms", tickwire.RoomConfig{})
	for range 50 {
		roomtest.Must(t, errors.Join(a.edit(step), say.Send(a.owner.Client, 0)))
	}
	a.Run(time.Second)
	a.owner = a.Play(sim.ClientConfig{Player: "owner", Resume: a.owner.Net.Kill()})
	roomtest.Must(t, a.edit(step))
	a.Run(time.Second)
	roomtest.Equal(t, "steps", a.truth().X, 51)
}

func TestAWriteIsHeldToTheLimitsOnClientsInTheFieldsThatItChanges(t *testing.T) {
	a := startAvatars(t, tickwire.NewGame("limits"), "rtt=40ms", tickwire.RoomConfig{})
	infinity := float32(math.Inf(1))
	for _, bad := range []float32{infinity, infinity - infinity} {
		err := a.edit(func(s *avatar) { s.X, s.Health = bad, 1 })
		roomtest.Equal(t, "out of range", errors.Is(err, tickwire.ErrOutOfRange), true)
		roomtest.Mentions(t, err, `"avatar"`, "field X")
	}
	err := a.edit(func(s *avatar) { s.Notes = strings.Repeat("x", 1025) })
	roomtest.Equal(t, "too large", errors.Is(err, tickwire.ErrTooLarge), true)
	roomtest.Mentions(t, err, "field Notes")
	roomtest.Equal(t, "what failed writes changed", a.drawn(), avatar{Health: 1000})

	servers := avatar{Y: infinity, Notes: strings.Repeat("x", 1030)}
	*a.truth() = servers
	a.Run(time.Second)
	roomtest.Must(t, a.edit(step))
	a.Run(time.Second)
	roomtest.Equal(t, "the server's own values stay", *a.truth(), avatar{1, infinity, 0, servers.Notes})

	roomtest.Must(t, roomtest.ForgeWrite(a.owner.Client, "avatar", a.id, 99, func(w *wire.Writer) { w.WriteBits(uint64(math.Float32bits(infinity)), 32) }))
	a.Run(time.Second)
	roomtest.Equal(t, "a forged infinity", a.truth().X, 0)
}

func TestALargeWriteIsSentOnceAndSurvivesLoss(t *testing.T) {
	type canvas struct {
		Pen    uint16
		Pixels []byte `wire:"max=40000,owner"`
	}
	game := tickwire.NewGame("paint")
	canvases := tickwire.Entity[canvas](game, "canvas", tickwire.OwnerWritten())
	m := roomtest.NewMatch(t, game, "rtt=100ms,loss=10%", tickwire.RoomConfig{})
	var got []byte
	canvases.Check(m.Room, func(_ *tickwire.Peer, _ tickwire.ID, _ canvas, next *canvas) bool {
		got = append(got, next.Pixels...)
		next.Pixels = nil
		return true
	})
	p := m.Play(sim.ClientConfig{})
	id := canvases.SpawnOwned(p.Peer(), canvas{})
	m.Run(time.Second)
	pixels := slices.Repeat([]byte{1, 2, 3, 4}, 10_000)
	roomtest.Must(t, canvases.Write(p.Client, id, canvas{Pixels: pixels}))
	p.Frame = func() {
		state, _ := canvases.Drawn(p.Client, id)
		state.Pen = min(state.Pen+1, 120)
		roomtest.Must(t, canvases.Write(p.Client, id, state))
	}
	m.Run(8 * time.Second)
	roomtest.Equal(t, "the pixels arrived once", slices.Equal(got, pixels), true)
	roomtest.Equal(t, "the pen", canvases.Get(m.Room, id).Pen, 120)
	roomtest.AtMost(t, "bytes sent", p.Stats().BytesSent, 90_000)
}
