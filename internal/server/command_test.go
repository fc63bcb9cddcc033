package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestScenarioBlackout(t *testing.T) {
	for _, sendUntil := range []time.Duration{8 * time.Second, 4 * time.Second} {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=80ms,blackout=2s+3s", tickwire.RoomConfig{})
		p := m.Add(sim.ClientConfig{})
		var sent, handled uint32
		g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) {
			handled++
			roomtest.Equal(t, "number", n.N, handled)
		})
		p.AwaitPlaying()
		m.Every(10*time.Millisecond, func() {
			if m.Now() < sendUntil {
				sent++
				roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{N: sent, Data: make([]byte, 46)}))
			}
		})
		m.Run(5*time.Second - m.Now())
		stalled := handled
		m.Run(500 * time.Millisecond)
		roomtest.AtLeast(t, "handled by 5.5 s", handled, stalled+1)
		m.Run(time.Second)
		roomtest.AtMost(t, "backlog at 6.5 s", sent-handled, 10)
		m.Run(2 * time.Second)
		roomtest.Equal(t, "handled", handled, sent)
		roomtest.Equal(t, "state", p.Status(), tickwire.Playing)
	}
}

func TestScenarioLargeMessage(t *testing.T) {
	g := roomtest.NewWalkers()
	stamps := tickwire.Command[time.Duration](g.Game, "stamp", tickwire.UnreliableSequenced)
	m := g.Start(t, "rtt=100ms,loss=5%,rate=10mbit", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	large := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(large)
	var got []byte
	var delays []time.Duration
	g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) { got = n.Data })
	stamps.Handle(m.Room, func(_ *tickwire.Peer, sent time.Duration) { delays = append(delays, m.Now()-sent) })
	p.Frame = func() { roomtest.Must(t, stamps.Send(p.Client, m.Now())) }
	p.Net.ResetTraffic()
	roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{Data: large}))
	took := m.Within(4*time.Second, "the message", func() bool { return got != nil })
	slices.Sort(delays)
	t.Logf("took %v and %d bytes", took, p.Net.Traffic().Up.Bytes)
	roomtest.Equal(t, "same bytes", bytes.Equal(got, large), true)
	roomtest.AtMost(t, "bytes on the wire", p.Net.Traffic().Up.Bytes, 400_000)
	roomtest.AtMost(t, "p99 delay beside it", delays[len(delays)*99/100], 100*time.Millisecond)
	roomtest.AtMost(t, "largest packet", p.Net.Traffic().Up.Largest, 1200)
}

func TestScenarioMessageTooLarge(t *testing.T) {
	type blob struct {
		Data []byte `wire:"max=3000"`
	}
	for _, channel := range []tickwire.Channel{tickwire.ReliableOrdered, tickwire.ReliableUnordered, tickwire.UnreliableSequenced, tickwire.Unreliable} {
		g := roomtest.NewWalkers()
		blobs := tickwire.Command[blob](g.Game, "blob", channel)
		m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
		p := m.Play(sim.ClientConfig{})
		var sizes []int
		blobs.Handle(m.Room, func(_ *tickwire.Peer, b blob) { sizes = append(sizes, len(b.Data)) })
		for _, size := range []int{2999, 3000, 3001, 10} {
			err := blobs.Send(p.Client, blob{make([]byte, size)})
			roomtest.Equal(t, fmt.Sprint("too large at ", size), errors.Is(err, tickwire.ErrTooLarge), size == 3001)
			if size == 3001 && !strings.Contains(err.Error(), "field Data") {
				t.Errorf("the error does not name the field: %v", err)
			}
			m.Run(200 * time.Millisecond)
		}
		roomtest.Equal(t, "sizes", fmt.Sprint(sizes), "[2999 3000 10]")
		err := g.Notes.Send(p.Client, roomtest.Note{Data: make([]byte, tickwire.MaxMessage)})
		roomtest.Equal(t, "over MaxMessage", errors.Is(err, tickwire.ErrTooLarge), true)
	}
}

func TestScenarioSlowReader(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	var players []*roomtest.Player
	for range 32 {
		players = append(players, m.Add(sim.ClientConfig{}))
	}
	m.Run(2 * time.Second)
	slow := players[0]
	var accepted, received, refused uint32
	var worst time.Duration
	g.Notes.Receive(slow.Client, func(n roomtest.Note) {
		received++
		roomtest.Equal(t, "number", n.N, received)
	})
	for _, p := range players[1:] {
		g.Notes.Receive(p.Client, func(n roomtest.Note) { worst = max(worst, m.Now()-time.Duration(n.N)*time.Millisecond) })
	}
	stall := 60 * time.Second
	if testing.Short() {
		stall = 10 * time.Second
	}
	slow.Net.Freeze(stall)
	offer := m.Room.Every(0, func() {
		if err := g.Notes.SendTo(slow.Peer(), roomtest.Note{N: accepted + 1, Data: make([]byte, 1_000_000/60)}); err == nil {
			accepted++
		} else if refused++; !errors.Is(err, tickwire.ErrQueueFull) {
			t.Fatal(err)
		}
		roomtest.AtMost(t, "queued bytes", slow.Peer().Stats().QueuedBytes, 1<<20)
		for _, p := range players[1:] {
			roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{N: uint32(m.Now() / time.Millisecond)}))
		}
	})
	m.Run(stall)
	offer.Stop()
	roomtest.AtLeast(t, "refused", refused, 500)
	roomtest.AtMost(t, "the others' delay", worst, 40*time.Millisecond)
	m.Within(20*time.Second, "the backlog", func() bool { return received == accepted })
	peer := slow.Peer()
	slow.Close()
	m.Run(time.Second)
	roomtest.Equal(t, "queued after closing", peer.Stats().QueuedBytes, 0)
}

func TestNoChannelHoldsUpAnother(t *testing.T) {
	g := roomtest.NewWalkers()
	urgent := tickwire.Command[uint8](g.Game, "urgent", tickwire.Lane(1))
	m := g.Start(t, "rtt=60ms,rate=1mbit", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	var order []string
	g.Notes.Receive(p.Client, func(roomtest.Note) { order = append(order, "large") })
	urgent.Receive(p.Client, func(uint8) { order = append(order, "urgent") })
	roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{Data: make([]byte, 200_000)}))
	roomtest.Must(t, urgent.Broadcast(m.Room, 1))
	m.Within(300*time.Millisecond, "the urgent one", func() bool { return len(order) == 1 })
	m.Within(10*time.Second, "the large one", func() bool { return len(order) == 2 })
	roomtest.Equal(t, "order", fmt.Sprint(order), "[urgent large]")
}

func TestRequests(t *testing.T) {
	g := roomtest.NewWalkers()
	buy := tickwire.Request[string, int32](g.Game, "buy", tickwire.Timeout(2*time.Second))
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	m := roomtest.Serve(t, g.Game, room, sim.Config{Net: netsim.MustParse(roomtest.Reference), WorkDelay: 300 * time.Millisecond})
	buy.HandleLater(room, func(_ *tickwire.Peer, item string, reply func(int32, error)) {
		switch item {
		case "sword":
			tickwire.Go(room, func(context.Context) (int32, error) { return 40, nil }, reply)
		case "moon":
			reply(0, errors.New("not for sale"))
			reply(1, nil)
		}
	})
	p := m.Add(sim.ClientConfig{})
	var outcomes []string
	call := func(item string, want error) {
		buy.Call(p.Client, item, func(price int32, err error) {
			roomtest.Equal(t, item+" ends as expected", errors.Is(err, want), true)
			outcomes = append(outcomes, fmt.Sprint(item, " ", price, " ", tickwire.ReasonText(err)))
		})
	}
	call("early", tickwire.ErrNotConnected)
	p.AwaitPlaying()
	call("ignored", tickwire.ErrNoReply)
	call("sword", nil)
	call("moon", tickwire.ErrRejected)
	m.Run(3 * time.Second)
	call("ignored", tickwire.ErrKicked)
	p.Peer().Kick("bye")
	m.Run(time.Second)
	roomtest.Equal(t, "outcomes", strings.Join(outcomes, "|"), "early 0 |moon 0 not for sale|sword 40 |ignored 0 |ignored 0 bye")
}

// tally makes a state that depends on the order in which commands are handled.
type tally struct{ Digest uint64 }

func TestArrivalOrderDoesNotChangeTheMatch(t *testing.T) {
	orders := 1000
	if testing.Short() {
		orders = 50
	}
	g := roomtest.NewWalkers()
	total := tickwire.Single[tally](g.Game, "total")
	hashes, arrivals := map[uint64]bool{}, map[string]bool{}
	for seed := range orders {
		m := g.Start(t, "rtt=2ms", tickwire.RoomConfig{TickRate: 10, Seed: 7})
		handled := 0
		g.Notes.Handle(m.Room, func(from *tickwire.Peer, n roomtest.Note) {
			digest := &total.Get(m.Room).Digest
			*digest = *digest*1_000_003 + uint64(from.ID())<<8 + uint64(n.N) + m.Room.Rand().Uint64()
			handled++
		})
		var players []*roomtest.Player
		for range 4 {
			players = append(players, m.Add(sim.ClientConfig{FrameRate: 250}))
			m.Run(200 * time.Millisecond)
		}
		m.Run(1205*time.Millisecond - m.Now())
		// All twelve leave within one tick, each in a packet of its own.
		senders := []int{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}
		rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(senders), func(i, j int) { senders[i], senders[j] = senders[j], senders[i] })
		var next [4]uint32
		for _, i := range senders {
			next[i]++
			roomtest.Must(t, g.Notes.Send(players[i].Client, roomtest.Note{N: next[i]}))
			m.Run(6 * time.Millisecond)
		}
		m.Run(100 * time.Millisecond)
		roomtest.Equal(t, "handled", handled, 12)
		hashes[m.Room.Hash()], arrivals[fmt.Sprint(senders)] = true, true
		roomtest.Must(t, m.Close())
	}
	roomtest.AtLeast(t, "different arrival orders", len(arrivals), orders*9/10)
	roomtest.Equal(t, "different hashes", len(hashes), 1)
}

func TestNoPlayerAlwaysWinsTies(t *testing.T) {
	g := roomtest.NewWalkers()
	stepsFirst, lastStep := map[tickwire.PeerID]int{}, uint64(0)
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, _ roomtest.Controls) {
		if s.Room() != nil && s.Room().Stats().Peers == 2 && s.Tick != lastStep {
			lastStep = s.Tick
			stepsFirst[s.Seat().Peer().ID()]++
		}
	})
	m := g.Start(t, "rtt=2ms", tickwire.RoomConfig{TickRate: 20})
	early, late := m.Play(sim.ClientConfig{FrameRate: 200}), m.Play(sim.ClientConfig{FrameRate: 200})
	wins, lastRound := map[tickwire.PeerID]int{}, uint32(0)
	g.Notes.Handle(m.Room, func(from *tickwire.Peer, n roomtest.Note) {
		if n.N != lastRound {
			lastRound = n.N
			wins[from.ID()]++
		}
	})
	m.Run(5*time.Second + 5*time.Millisecond - m.Now())
	for round := range uint32(200) {
		roomtest.Must(t, g.Notes.Send(early.Client, roomtest.Note{N: round + 1}))
		m.Run(20 * time.Millisecond)
		roomtest.Must(t, g.Notes.Send(late.Client, roomtest.Note{N: round + 1}))
		m.Run(30 * time.Millisecond)
	}
	for _, p := range []*roomtest.Player{early, late} {
		roomtest.AtLeast(t, "commands handled first, of 200", wins[p.ID()], 75)
		roomtest.AtLeast(t, "ticks stepped first", stepsFirst[p.ID()], 100)
	}
}

func TestEventsAndTimersRunInOrder(t *testing.T) {
	g := roomtest.NewWalkers()
	hit, died := tickwire.Event[int](g.Game, "hit"), tickwire.Event[[]string](g.Game, "died")
	m := roomtest.NewMatch(t, g.Game, "lan", tickwire.RoomConfig{})
	var log []string
	say := func(what string) { log = append(log, fmt.Sprint(m.Room.Tick(), ":", what)) }
	hit.Handle(m.Room, func(damage int) {
		died.Emit(m.Room, []string{"a"})
		say(fmt.Sprint("hit", damage))
	})
	died.Handle(m.Room, func(who []string) { say("died " + who[0]) })
	m.Room.After(50*time.Millisecond, func() {
		hit.Emit(m.Room, 5)
		say("timer")
	})
	m.Room.After(50*time.Millisecond, func() { say("second timer") })
	m.Room.After(20*time.Millisecond, func() { say("stopped") }).Stop()
	var repeating *tickwire.Timer
	repeating = m.Room.Every(25*time.Millisecond, func() {
		if say("every"); m.Room.Tick() > 4 {
			repeating.Stop()
		}
	})
	m.Run(time.Second)
	roomtest.Equal(t, "log", strings.Join(log, " "), "2:every 3:timer 3:hit5 3:died a 3:second timer 3:every 5:every")
}

func TestAnEndlessChainOfEventsIsCut(t *testing.T) {
	g := roomtest.NewWalkers()
	echo := tickwire.Event[struct{}](g.Game, "echo")
	m := roomtest.NewMatch(t, g.Game, "lan", tickwire.RoomConfig{})
	echo.Handle(m.Room, func(struct{}) { echo.Emit(m.Room, struct{}{}) })
	echo.Emit(m.Room, struct{}{})
	m.Run(100 * time.Millisecond)
	roomtest.Equal(t, "dropped", m.Room.Stats().EventsDropped, 1)
	roomtest.AtLeast(t, "ticks", m.Room.Tick(), 5)
}
