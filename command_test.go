package tickwire_test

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
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestScenarioBlackout(t *testing.T) {
	for _, sendUntil := range []time.Duration{8 * second, 4 * second} {
		g := newWalkers()
		m := g.start(t, "rtt=80ms,blackout=2s+3s", tickwire.RoomConfig{})
		p := m.join(sim.ClientConfig{})
		var sent, handled uint32
		g.notes.Handle(m.room, func(_ *tickwire.Peer, n note) {
			handled++
			equal(t, "number", n.N, handled)
		})
		p.awaitPlaying()
		m.Every(10*ms, func() {
			if m.Now() < sendUntil {
				sent++
				must(t, g.notes.Send(p.Client, note{sent, make([]byte, 46)}))
			}
		})
		m.Run(5*second - m.Now())
		stalled := handled
		m.Run(500 * ms)
		atLeast(t, "handled by 5.5 s", handled, stalled+1)
		m.Run(second)
		atMost(t, "backlog at 6.5 s", sent-handled, 10)
		m.Run(2 * second)
		equal(t, "handled", handled, sent)
		equal(t, "state", p.Status(), tickwire.Playing)
	}
}

func TestScenarioLargeMessage(t *testing.T) {
	g := newWalkers()
	stamps := tickwire.Command[time.Duration](g.Game, "stamp", tickwire.UnreliableSequenced)
	m := g.start(t, "rtt=100ms,loss=5%,rate=10mbit", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	large := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(large)
	var got []byte
	var delays []time.Duration
	g.notes.Handle(m.room, func(_ *tickwire.Peer, n note) { got = n.Data })
	stamps.Handle(m.room, func(_ *tickwire.Peer, sent time.Duration) { delays = append(delays, m.Now()-sent) })
	p.frame = func() { must(t, stamps.Send(p.Client, m.Now())) }
	p.net.ResetTraffic()
	must(t, g.notes.Send(p.Client, note{Data: large}))
	took := m.within(4*second, "the message", func() bool { return got != nil })
	slices.Sort(delays)
	t.Logf("took %v and %d bytes", took, p.net.Traffic().Up.Bytes)
	equal(t, "same bytes", bytes.Equal(got, large), true)
	atMost(t, "bytes on the wire", p.net.Traffic().Up.Bytes, 400_000)
	atMost(t, "p99 delay beside it", delays[len(delays)*99/100], 100*ms)
	atMost(t, "largest packet", p.net.Traffic().Up.Largest, 1200)
}

func TestScenarioMessageTooLarge(t *testing.T) {
	type blob struct {
		Data []byte `wire:"max=3000"`
	}
	for _, channel := range []tickwire.Channel{tickwire.ReliableOrdered, tickwire.ReliableUnordered, tickwire.UnreliableSequenced, tickwire.Unreliable} {
		g := newWalkers()
		blobs := tickwire.Command[blob](g.Game, "blob", channel)
		m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
		p := m.play(sim.ClientConfig{})
		var sizes []int
		blobs.Handle(m.room, func(_ *tickwire.Peer, b blob) { sizes = append(sizes, len(b.Data)) })
		for _, size := range []int{2999, 3000, 3001, 10} {
			err := blobs.Send(p.Client, blob{make([]byte, size)})
			equal(t, fmt.Sprint("too large at ", size), errors.Is(err, tickwire.ErrTooLarge), size == 3001)
			if size == 3001 && !strings.Contains(err.Error(), "field Data") {
				t.Errorf("the error does not name the field: %v", err)
			}
			m.Run(200 * ms)
		}
		equal(t, "sizes", fmt.Sprint(sizes), "[2999 3000 10]")
		err := g.notes.Send(p.Client, note{Data: make([]byte, tickwire.MaxMessage)})
		equal(t, "over MaxMessage", errors.Is(err, tickwire.ErrTooLarge), true)
	}
}

func TestScenarioSlowReader(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	var players []*player
	for range 32 {
		players = append(players, m.join(sim.ClientConfig{}))
	}
	m.Run(2 * second)
	slow := players[0]
	var accepted, received, refused uint32
	var worst time.Duration
	g.notes.Receive(slow.Client, func(n note) {
		received++
		equal(t, "number", n.N, received)
	})
	for _, p := range players[1:] {
		g.notes.Receive(p.Client, func(n note) { worst = max(worst, m.Now()-time.Duration(n.N)*ms) })
	}
	stall := 60 * second
	if testing.Short() {
		stall = 10 * second
	}
	slow.net.Freeze(stall)
	offer := m.room.Every(0, func() {
		if err := g.notes.SendTo(slow.peer(), note{accepted + 1, make([]byte, 1_000_000/60)}); err == nil {
			accepted++
		} else if refused++; !errors.Is(err, tickwire.ErrQueueFull) {
			t.Fatal(err)
		}
		atMost(t, "queued bytes", slow.peer().Stats().QueuedBytes, 1<<20)
		for _, p := range players[1:] {
			must(t, g.notes.SendTo(p.peer(), note{N: uint32(m.Now() / ms)}))
		}
	})
	m.Run(stall)
	offer.Stop()
	atLeast(t, "refused", refused, 500)
	atMost(t, "the others' delay", worst, 40*ms)
	m.within(20*second, "the backlog", func() bool { return received == accepted })
	peer := slow.peer()
	slow.Close()
	m.Run(second)
	equal(t, "queued after closing", peer.Stats().QueuedBytes, 0)
}

func TestNoChannelHoldsUpAnother(t *testing.T) {
	g := newWalkers()
	urgent := tickwire.Command[uint8](g.Game, "urgent", tickwire.Lane(1))
	m := g.start(t, "rtt=60ms,rate=1mbit", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	var order []string
	g.notes.Receive(p.Client, func(note) { order = append(order, "large") })
	urgent.Receive(p.Client, func(uint8) { order = append(order, "urgent") })
	must(t, g.notes.Broadcast(m.room, note{Data: make([]byte, 200_000)}))
	must(t, urgent.Broadcast(m.room, 1))
	m.within(300*ms, "the urgent one", func() bool { return len(order) == 1 })
	m.within(10*second, "the large one", func() bool { return len(order) == 2 })
	equal(t, "order", fmt.Sprint(order), "[urgent large]")
}

func TestRequests(t *testing.T) {
	g := newWalkers()
	buy := tickwire.Request[string, int32](g.Game, "buy", tickwire.Timeout(2*second))
	room := newRoom(t, g.Game, tickwire.RoomConfig{})
	m := serve(t, g.Game, room, sim.Config{Net: netsim.MustParse(reference), WorkDelay: 300 * ms})
	buy.HandleLater(room, func(_ *tickwire.Peer, item string, reply func(int32, error)) {
		switch item {
		case "sword":
			tickwire.Go(room, func(context.Context) (int32, error) { return 40, nil }, reply)
		case "moon":
			reply(0, errors.New("not for sale"))
			reply(1, nil)
		}
	})
	p := m.join(sim.ClientConfig{})
	var outcomes []string
	call := func(item string, want error) {
		buy.Call(p.Client, item, func(price int32, err error) {
			equal(t, item+" ends as expected", errors.Is(err, want), true)
			outcomes = append(outcomes, fmt.Sprint(item, " ", price, " ", tickwire.ReasonText(err)))
		})
	}
	call("early", tickwire.ErrNotConnected)
	p.awaitPlaying()
	call("ignored", tickwire.ErrNoReply)
	call("sword", nil)
	call("moon", tickwire.ErrRejected)
	m.Run(3 * second)
	call("ignored", tickwire.ErrKicked)
	p.peer().Kick("bye")
	m.Run(second)
	equal(t, "outcomes", strings.Join(outcomes, "|"), "early 0 |moon 0 not for sale|sword 40 |ignored 0 |ignored 0 bye")
}

// tally makes a state that depends on the order in which commands are handled.
type tally struct{ Digest uint64 }

func TestArrivalOrderDoesNotChangeTheMatch(t *testing.T) {
	orders := 1000
	if testing.Short() {
		orders = 50
	}
	g := newWalkers()
	total := tickwire.Single[tally](g.Game, "total")
	hashes, arrivals := map[uint64]bool{}, map[string]bool{}
	for seed := range orders {
		m := g.start(t, "rtt=2ms", tickwire.RoomConfig{TickRate: 10, Seed: 7})
		handled := 0
		g.notes.Handle(m.room, func(from *tickwire.Peer, n note) {
			digest := &total.Get(m.room).Digest
			*digest = *digest*1_000_003 + uint64(from.ID())<<8 + uint64(n.N) + m.room.Rand().Uint64()
			handled++
		})
		var players []*player
		for range 4 {
			players = append(players, m.join(sim.ClientConfig{FrameRate: 250}))
			m.Run(200 * ms)
		}
		m.Run(1205*ms - m.Now())
		// All twelve leave within one tick, each in a packet of its own.
		senders := []int{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}
		rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(senders), func(i, j int) { senders[i], senders[j] = senders[j], senders[i] })
		var next [4]uint32
		for _, i := range senders {
			next[i]++
			must(t, g.notes.Send(players[i].Client, note{N: next[i]}))
			m.Run(6 * ms)
		}
		m.Run(100 * ms)
		equal(t, "handled", handled, 12)
		hashes[m.room.Hash()], arrivals[fmt.Sprint(senders)] = true, true
		must(t, m.Close())
	}
	atLeast(t, "different arrival orders", len(arrivals), orders*9/10)
	equal(t, "different hashes", len(hashes), 1)
}

func TestNoPlayerAlwaysWinsTies(t *testing.T) {
	g := newWalkers()
	stepsFirst, lastStep := map[tickwire.PeerID]int{}, uint64(0)
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, _ controls) {
		if s.Room() != nil && s.Room().Stats().Peers == 2 && s.Tick != lastStep {
			lastStep = s.Tick
			stepsFirst[s.Seat().Peer().ID()]++
		}
	})
	m := g.start(t, "rtt=2ms", tickwire.RoomConfig{TickRate: 20})
	early, late := m.play(sim.ClientConfig{FrameRate: 200}), m.play(sim.ClientConfig{FrameRate: 200})
	wins, lastRound := map[tickwire.PeerID]int{}, uint32(0)
	g.notes.Handle(m.room, func(from *tickwire.Peer, n note) {
		if n.N != lastRound {
			lastRound = n.N
			wins[from.ID()]++
		}
	})
	m.Run(5*second + 5*ms - m.Now())
	for round := range uint32(200) {
		must(t, g.notes.Send(early.Client, note{N: round + 1}))
		m.Run(20 * ms)
		must(t, g.notes.Send(late.Client, note{N: round + 1}))
		m.Run(30 * ms)
	}
	for _, p := range []*player{early, late} {
		atLeast(t, "commands handled first, of 200", wins[p.ID()], 75)
		atLeast(t, "ticks stepped first", stepsFirst[p.ID()], 100)
	}
}

func TestEventsAndTimersRunInOrder(t *testing.T) {
	g := newWalkers()
	hit, died := tickwire.Event[int](g.Game, "hit"), tickwire.Event[[]string](g.Game, "died")
	m := newMatch(t, g.Game, "lan", tickwire.RoomConfig{})
	var log []string
	say := func(what string) { log = append(log, fmt.Sprint(m.room.Tick(), ":", what)) }
	hit.Handle(m.room, func(damage int) {
		died.Emit(m.room, []string{"a"})
		say(fmt.Sprint("hit", damage))
	})
	died.Handle(m.room, func(who []string) { say("died " + who[0]) })
	m.room.After(50*ms, func() {
		hit.Emit(m.room, 5)
		say("timer")
	})
	m.room.After(50*ms, func() { say("second timer") })
	m.room.After(20*ms, func() { say("stopped") }).Stop()
	var repeating *tickwire.Timer
	repeating = m.room.Every(25*ms, func() {
		if say("every"); m.room.Tick() > 4 {
			repeating.Stop()
		}
	})
	m.Run(second)
	equal(t, "log", strings.Join(log, " "), "2:every 3:timer 3:hit5 3:died a 3:second timer 3:every 5:every")
}

func TestAnEndlessChainOfEventsIsCut(t *testing.T) {
	g := newWalkers()
	echo := tickwire.Event[struct{}](g.Game, "echo")
	m := newMatch(t, g.Game, "lan", tickwire.RoomConfig{})
	echo.Handle(m.room, func(struct{}) { echo.Emit(m.room, struct{}{}) })
	echo.Emit(m.room, struct{}{})
	m.Run(100 * ms)
	equal(t, "dropped", m.room.Stats().EventsDropped, 1)
	atLeast(t, "ticks", m.room.Tick(), 5)
}
