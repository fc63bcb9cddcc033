package client_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

type boat struct {
	X, Y    float64 `wire:"range=-512..512,step=1/256,pos"`
	Heading float64 `wire:"angle,bits=14"`
}

// rider is a sailor, or what one holds.
type rider struct {
	On     tickwire.ID `wire:"parent"`
	X, Y   float64     `wire:"range=-512..512,step=1/256,pos,snap=3"`
	Facing float64     `wire:"angle,bits=14"`
}

const boatSpeed = 8

// harbour has a boat that sails in a circle, and a sailor with a sword for each player. Fire
// boards and leaves the boat.
type harbour struct {
	*roomtest.Match
	pad             *tickwire.InputType[roomtest.Controls]
	boats           *tickwire.EntityType[boat]
	sailors, swords *tickwire.EntityType[rider]
	boat            tickwire.ID
	// onFire runs in the sailor's rule, before it boards.
	onFire func(s *tickwire.Step)
}

func newHarbour(t *testing.T, net string, boats, swords []tickwire.Option) *harbour {
	g := tickwire.NewGame("harbour")
	h := &harbour{
		pad:     tickwire.Input[roomtest.Controls](g, "pad"),
		boats:   tickwire.Entity[boat](g, "boat", boats...),
		sailors: tickwire.Entity[rider](g, "sailor"),
		swords:  tickwire.Entity[rider](g, "sword", swords...),
	}
	tickwire.Move(h.boats, func(s *tickwire.Step, b *boat) {
		dt := float64(s.Dt)
		b.Heading += 0.2 * dt
		b.X += math.Cos(b.Heading) * boatSpeed * dt
		b.Y += math.Sin(b.Heading) * boatSpeed * dt
	})
	tickwire.Control(h.sailors, h.pad, func(s *tickwire.Step, me *rider, in roomtest.Controls) {
		me.X += float64(in.X * s.Dt)
		switch {
		case !in.Fire:
		case h.onFire != nil:
			h.onFire(s)
		case me.On != 0:
			h.sailors.Detach(s, s.Entity())
		default:
			roomtest.Must(t, h.sailors.Attach(s, s.Entity(), h.boat))
		}
	})
	h.Match = roomtest.NewMatch(t, g, net, tickwire.RoomConfig{})
	h.boat = h.boats.Spawn(h.Room, boat{})
	h.Room.OnJoin(func(p *tickwire.Peer) {
		h.swords.Spawn(h.Room, rider{On: h.sailors.SpawnFor(p, rider{X: 30, Y: 10}), X: 0.5, Y: 0.25, Facing: 1})
	})
	return h
}

// offPlace returns how far a child is from a place on its parent.
func offPlace(child rider, parentX, parentY, angle, x, y float64) float64 {
	sin, cos := math.Sincos(angle)
	return math.Hypot(parentX+x*cos-y*sin-child.X, parentY+x*sin+y*cos-child.Y)
}

// checkSwords fails if a sword is drawn without its sailor, or out of their hand.
func (h *harbour) checkSwords(p *roomtest.Player) {
	for _, sword := range h.swords.Render(p.Client) {
		hand, ok := h.sailors.Drawn(p.Client, sword.On)
		off := offPlace(sword, hand.X, hand.Y, hand.Facing, 0.5, 0.25)
		if turned := math.Remainder(sword.Facing-hand.Facing-1, 2*math.Pi); !ok || off > 1e-6 || math.Abs(turned) > 1e-3 {
			h.T.Fatalf("peer %d drew a sword as %+v, and its sailor as %+v", p.ID(), sword, hand)
		}
	}
}

// longestStep follows a sailor on one screen, and checks the swords.
func (h *harbour) longestStep(p *roomtest.Player, id tickwire.ID) *float64 {
	longest := new(float64)
	last, _ := h.sailors.Drawn(p.Client, id)
	p.Draw = func() {
		now, ok := h.sailors.Drawn(p.Client, id)
		if !ok {
			h.T.Fatalf("peer %d lost sight of the sailor", p.ID())
		}
		*longest, last = max(*longest, math.Hypot(now.X-last.X, now.Y-last.Y)), now
		h.checkSwords(p)
	}
	return longest
}

// comeAlongside puts a sailor where the boat will be in a second.
func (h *harbour) comeAlongside(id tickwire.ID) {
	b, me := h.boats.Get(h.Room, h.boat), h.sailors.Get(h.Room, id)
	me.X, me.Y = b.X+math.Cos(b.Heading)*boatSpeed, b.Y+math.Sin(b.Heading)*boatSpeed
	h.Room.Teleport(id)
	h.Run(time.Second)
}

func TestARiderIsDrawnInItsPlaceWhateverIsPredicted(t *testing.T) {
	predicted := []tickwire.Option{tickwire.Predicted()}
	for i, options := range [][2][]tickwire.Option{{}, {predicted, nil}, {nil, predicted}, {predicted, predicted}} {
		h := newHarbour(t, "mobile", options[0], options[1])
		players := []*roomtest.Player{h.Add(sim.ClientConfig{}), h.Add(sim.ClientConfig{})}
		h.Room.OnJoin(func(p *tickwire.Peer) {
			_, me := h.sailors.Of(p)
			*me = rider{On: h.boat, X: -2, Y: 1}
		})
		checked := 0
		for _, p := range players {
			p.Draw = func() {
				h.checkSwords(p)
				for _, sailor := range h.sailors.Render(p.Client) {
					b, ok := h.boats.Drawn(p.Client, sailor.On)
					if checked++; !ok || offPlace(sailor, b.X, b.Y, b.Heading, -2, 1) > 1e-6 {
						t.Fatalf("mix %d: a sailor was drawn as %+v, and the boat as %+v", i, sailor, b)
					}
				}
			}
		}
		h.Run(5 * time.Second)
		roomtest.AtLeast(t, "sailors checked", checked, 900)
	}
}

func TestBoardingAndLeavingAreSmoothAndNoCorrection(t *testing.T) {
	for _, by := range []string{"a rule", "the server", "sinking"} {
		t.Run(by, func(t *testing.T) {
			h := newHarbour(t, "rtt=120ms,jitter=10ms", nil, nil)
			p, other := h.Play(sim.ClientConfig{}), h.Play(sim.ClientConfig{})
			id, _, _ := h.sailors.Mine(p.Client)
			h.comeAlongside(id)
			own, others := h.longestStep(p, id), h.longestStep(other, id)
			for _, parent := range []tickwire.ID{h.boat, 0} {
				switch {
				case by == "a rule":
					h.pad.Set(p.Client, roomtest.Controls{Fire: true})
				case by == "sinking" && parent == 0:
					h.OnNextTick(func() { h.Room.Despawn(h.boat) })
				default:
					h.OnNextTick(func() { roomtest.Must(t, h.sailors.Attach(h.Room, id, parent)) })
				}
				h.Run(1500 * time.Millisecond)
				for _, screen := range []*roomtest.Player{p, other} {
					drawn, _ := h.sailors.Drawn(screen.Client, id)
					roomtest.Equal(t, "the drawn parent", drawn.On, parent)
					roomtest.Equal(t, "gliding", h.sailors.Gliding(screen.Client, id), false)
				}
			}
			// Without a glide the sailor would jump by 15 frames of the boat's way.
			const frame = boatSpeed / 60.0
			roomtest.AtLeast(t, "the longest step", *own, frame/2)
			roomtest.AtMost(t, "the longest step on the rider's screen", *own, 2.5*frame)
			roomtest.AtMost(t, "the longest step on another", *others, 2.5*frame)
			roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
			drawn, _ := h.sailors.Drawn(p.Client, id)
			roomtest.Equal(t, "the sailor ashore", drawn, *h.sailors.Get(h.Room, id))
		})
	}
}

func TestARewindFindsAChildWhereItWasDrawn(t *testing.T) {
	h := newHarbour(t, "rtt=100ms,jitter=10ms", nil, nil)
	p := h.Play(sim.ClientConfig{})
	h.Play(sim.ClientConfig{})
	for _, sailor := range h.sailors.All(h.Room) {
		*sailor = rider{On: h.boat, X: sailor.X / 10}
	}
	found := map[bool]string{}
	h.onFire = func(s *tickwire.Step) {
		if s.Replaying() {
			return
		}
		// One sword hangs on the rule's own sailor, and the other on one that is interpolated.
		swords := map[tickwire.ID]rider{}
		for id, sword := range h.swords.Seen(s) {
			one, _ := h.swords.SeenOne(s, id)
			roomtest.Equal(t, "SeenOne", one, sword)
			swords[id] = sword
		}
		me, _ := h.sailors.InWorld(s, s.Entity())
		found[s.Room() != nil] = fmt.Sprintf("%.6v %.6v", swords, me)
	}
	for shot := range 6 {
		swords := map[tickwire.ID]rider{}
		for id, sword := range h.swords.Render(p.Client) {
			swords[id] = sword
		}
		_, me, _ := h.sailors.Mine(p.Client)
		h.pad.Set(p.Client, roomtest.Controls{Fire: true})
		h.Run(700 * time.Millisecond)
		if shot >= 2 { // by then all are aboard
			roomtest.Equal(t, "swords", len(swords), 2)
			roomtest.Equal(t, "the client's rewind", found[false], fmt.Sprintf("%.6v %.6v", swords, me))
			roomtest.Equal(t, "the server's rewind", found[true], found[false])
		}
	}
}

func TestARiderStaysOnTheScreenWhileItsNewParentArrives(t *testing.T) {
	h := newHarbour(t, "rtt=120ms", nil, nil)
	p := h.Play(sim.ClientConfig{})
	id, me, _ := h.sailors.Mine(p.Client)
	longest := h.longestStep(p, id)
	h.OnNextTick(func() {
		h.boat = h.boats.Spawn(h.Room, boat{X: me.X, Y: me.Y})
		roomtest.Must(t, h.sailors.Attach(h.Room, id, h.boat))
	})
	h.Run(time.Second)
	_, me, _ = h.sailors.Mine(p.Client)
	roomtest.Equal(t, "the parent", me.On, h.boat)
	roomtest.AtMost(t, "the longest step", *longest, 2.5*boatSpeed/60)
}

func TestAnOwnerWritesInTheWorldsTerms(t *testing.T) {
	h := newHarbour(t, "rtt=100ms", nil, []tickwire.Option{tickwire.OwnerWritten()})
	p := h.Play(sim.ClientConfig{})
	id := h.swords.SpawnOwned(p.Peer(), rider{})
	h.Run(time.Second)
	b, _ := h.boats.Drawn(p.Client, h.boat)
	sin, cos := math.Sincos(b.Heading)
	roomtest.Must(t, h.swords.Write(p.Client, id, rider{On: h.boat, X: b.X + 2*cos, Y: b.Y + 2*sin, Facing: b.Heading}))
	p.Draw = func() {
		sword, _ := h.swords.Drawn(p.Client, id)
		roomtest.Must(t, h.swords.Write(p.Client, id, sword))
		sword, _ = h.swords.Drawn(p.Client, id)
		b, _ := h.boats.Drawn(p.Client, h.boat)
		roomtest.AtMost(t, "the distance from its place", offPlace(sword, b.X, b.Y, b.Heading, 2, 0), 1e-6)
	}
	h.Run(time.Second)
	roomtest.Equal(t, "the server's", *h.swords.Get(h.Room, id), rider{On: h.boat, X: 2})
	roomtest.Mentions(t, h.swords.Write(p.Client, id, rider{On: id}), "its own ancestor")
}

func TestDrawingRidersAllocatesNothing(t *testing.T) {
	h := newHarbour(t, "rtt=100ms", nil, nil)
	p := h.Play(sim.ClientConfig{})
	h.onFire = func(s *tickwire.Step) {
		h.sailors.InWorld(s, s.Entity())
		for range h.swords.Seen(s) {
			continue
		}
	}
	_, me := h.sailors.Of(p.Peer())
	me.On = h.boat
	p.Frame = func() { h.pad.Set(p.Client, roomtest.Controls{Fire: true}) }
	p.Draw = func() { h.checkSwords(p) }
	h.Run(20 * time.Second)
	roomtest.Equal(t, "allocations in a frame", testing.AllocsPerRun(100, func() { h.Run(time.Second / 60) }), 0)
}

// Attach and InWorld call SeenOne too, so a rule cannot tell how many calls come between its own.
func TestOneRewindDoesNotOverwriteAnother(t *testing.T) {
	g := roomtest.NewWalkers()
	bags := tickwire.Entity[[]byte](g.Game, "bag")
	var first, second tickwire.ID
	found := map[bool]string{}
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, _ roomtest.Controls) {
		a, _ := bags.SeenOne(s, first)
		b, _ := bags.SeenOne(s, second)
		found[s.Room() != nil] = fmt.Sprintf("%d %d", a, b)
	})
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{})
	first, second = bags.Spawn(m.Room, []byte{1}), bags.Spawn(m.Room, []byte{2})
	m.Play(sim.ClientConfig{})
	roomtest.Equal(t, "on the client and the server", fmt.Sprint(found), "map[false:[1] [2] true:[1] [2]]")
}

func TestARiderStaysOnTheScreenWhenARuleEndsItsParent(t *testing.T) {
	h := newHarbour(t, "rtt=120ms", []tickwire.Option{tickwire.Predicted()}, nil)
	p := h.Play(sim.ClientConfig{})
	id, me := h.sailors.Of(p.Peer())
	*me = rider{On: h.boat, X: 1}
	h.Run(2 * time.Second)
	h.onFire = func(s *tickwire.Step) { h.boats.Despawn(s, h.boat) }
	longest := h.longestStep(p, id)
	h.pad.Set(p.Client, roomtest.Controls{Fire: true})
	h.Run(time.Second)
	drawn, _ := h.sailors.Drawn(p.Client, id)
	roomtest.Equal(t, "the sailor ashore", drawn, *h.sailors.Get(h.Room, id))
	roomtest.AtMost(t, "the longest step", *longest, 2.5*boatSpeed/60)
}

// satchel is a child with a collection.
type satchel struct {
	On    tickwire.ID `wire:"parent"`
	X, Y  float32     `wire:"range=-512..512,step=1/64,pos"`
	Items map[uint8]uint8
}

// porters is Walkers with satchels, which their owners write.
type porters struct {
	roomtest.Walkers
	satchels *tickwire.EntityType[satchel]
}

func newPorters() porters {
	g := roomtest.NewWalkers()
	return porters{g, tickwire.Entity[satchel](g.Game, "satchel", tickwire.OwnerWritten())}
}

func TestAChildsElementsAreToldOnTheFrameThatDrawsThem(t *testing.T) {
	g := newPorters()
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	told := map[uint8]uint8{}
	items := func(s *satchel) map[uint8]uint8 { return s.Items }
	tickwire.OnMapChange(p.Client, g.satchels, items, func(_ tickwire.ID, c tickwire.Change[uint8, uint8]) { told[c.Key] = c.New })
	p.Draw = func() {
		for _, s := range g.satchels.Render(p.Client) {
			shows(t, "what was told", told, fmt.Sprint(s.Items))
		}
	}
	id := g.satchels.Spawn(m.Room, satchel{On: roomtest.Mine(g.Walkers, p), Items: map[uint8]uint8{1: 1}})
	m.Run(time.Second)
	g.satchels.Get(m.Room, id).Items[2] = 2
	m.Run(time.Second)
	shows(t, "what was told", told, "map[1:1 2:2]")
}

func TestAWriteToOneChildKeepsAnEditOfAnother(t *testing.T) {
	g := newPorters()
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	left, right := g.satchels.SpawnOwned(p.Peer(), satchel{Items: map[uint8]uint8{1: 9}}), g.satchels.SpawnOwned(p.Peer(), satchel{})
	m.Run(time.Second)
	from, _ := g.satchels.Drawn(p.Client, left)
	to, _ := g.satchels.Drawn(p.Client, right)
	to.Items[1] = from.Items[1]
	delete(from.Items, 1)
	roomtest.Must(t, g.satchels.Write(p.Client, left, from))
	roomtest.Must(t, g.satchels.Write(p.Client, right, to))
	m.Run(time.Second)
	shows(t, "the server's", []any{g.satchels.Get(m.Room, left).Items, g.satchels.Get(m.Room, right).Items}, "[map[] map[1:9]]")
}

func TestAWrittenPlaceIsNeverTakenRelativeToAnotherParent(t *testing.T) {
	for name, c := range map[string]struct {
		server, owner func(s *satchel, walker tickwire.ID)
		want          string
	}{
		"a push as the owner attaches": {
			func(s *satchel, _ tickwire.ID) { s.X++ },
			func(s *satchel, walker tickwire.ID) { s.On = walker },
			"false 102 201",
		},
		"an attachment as the owner moves": {
			func(s *satchel, walker tickwire.ID) { s.On = walker },
			func(s *satchel, _ tickwire.ID) { s.Y++ },
			"true 101 201",
		},
	} {
		g := newPorters()
		m := g.Start(t, "rtt=120ms", tickwire.RoomConfig{})
		p := m.Play(sim.ClientConfig{})
		walker := g.Players.Spawn(m.Room, roomtest.Walker{X: 100, Y: 200})
		id := g.satchels.SpawnOwned(p.Peer(), satchel{X: 101, Y: 201})
		m.Run(time.Second)
		c.server(g.satchels.Get(m.Room, id), walker)
		drawn, _ := g.satchels.Drawn(p.Client, id)
		c.owner(&drawn, walker)
		drawn.Items[1] = 1
		roomtest.Must(t, g.satchels.Write(p.Client, id, drawn))
		m.Run(time.Second)
		s := g.satchels.Get(m.Room, id)
		roomtest.Equal(t, name, fmt.Sprint(s.On != 0, s.X, s.Y, s.Items), c.want+" map[1:1]")
		drawn, _ = g.satchels.Drawn(p.Client, id)
		inWorld, _ := g.satchels.InWorld(m.Room, id)
		shows(t, name+", as drawn", drawn, fmt.Sprintf("%+v", inWorld))
	}
}

// Its view would follow that parent, and so show where it is.
func TestAnOwnerCannotAttachToWhatItIsNotSent(t *testing.T) {
	var file bytes.Buffer
	g := newPorters()
	var id, near, far tickwire.ID
	setUp := func(room *tickwire.Room) {
		near, far = g.Players.Spawn(room, roomtest.Walker{X: 5}), g.Players.Spawn(room, roomtest.Walker{X: 400})
		room.OnJoin(func(p *tickwire.Peer) { id = g.satchels.SpawnOwned(p, satchel{}) })
	}
	m := roomtest.NewMatch(t, g.Game, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 30, Record: &file})
	setUp(m.Room)
	p := m.Play(sim.ClientConfig{})
	for i, parent := range []tickwire.ID{far, near} {
		roomtest.Must(t, roomtest.ForgeWrite(p.Client, "satchel", id, uint64(i+1), func(w *wire.Writer) { w.WriteBits(uint64(parent), 64) }))
		m.Run(time.Second)
		_, seen := g.Players.Drawn(p.Client, far)
		roomtest.Equal(t, "the far walker is drawn", seen, false)
		roomtest.Equal(t, "attached", g.satchels.Get(m.Room, id).On != 0, parent == near)
	}
	m.Room.Close("")
	m.Run(3 * time.Second)
	recording, err := replay.NewReader(&file)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(recording)
	roomtest.Must(t, err)
	room := roomtest.NewRoom(t, g.Game, playback.Config())
	setUp(room)
	roomtest.Must(t, playback.Verify(room))
}
