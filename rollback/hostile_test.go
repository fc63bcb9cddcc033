package rollback

import (
	"crypto/ed25519"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

// besiege starts a match with a vacant seat and a spectator, so that every kind of
// message has somebody who will read it.
func besiege(t testing.TB) (*network, []*racer) {
	n := newNetwork(t, "rtt=10ms")
	nodes := startRace(n, 4, Config{InputTimeout: time.Second})
	nodes = append(nodes, joinRace(n, Config{Spectator: true}))
	n.run(300 * time.Millisecond)
	nodes[3].kill(0)
	n.run(200 * time.Millisecond)
	return n, nodes
}

// spray sends bytes to every peer: as a packet's inputs, or as a message.
func (p *node[S, I]) spray(asInputs bool, data []byte) {
	for _, other := range p.peers {
		if asInputs {
			p.transmit(other, data[:min(len(data), link.MaxState)])
		} else {
			_ = other.link.Send(controlChannel, data)
		}
	}
}

// forge writes a message that parses, and is full of numbers close to the true ones.
func (p *node[S, I]) forge(r *rand.Rand) {
	near := func(n int64) int64 {
		return max([]int64{n, n, n + 1, n - 1, n + r.Int64N(40) - 20, r.Int64N(8), r.Int64N(2000), maxFrame}[r.IntN(8)], 0)
	}
	frame := p.timeline.frame
	var w *wire.Writer
	switch kind := uint64(r.IntN(signedMessage + 6)); {
	case kind > signedMessage+2:
		p.forgeStatus(r, near)
		return
	case kind == reportMessage || kind > signedMessage:
		w = p.compose(reportMessage, near(int64(p.members.view.Number)))
		w.WriteBits(p.members.id, 64)
		w.WriteUvarint(0)
		w.WriteBits(r.Uint64(), 2)
		writeNumbers(w, near(12))
		for range 2 * MaxPlayers {
			writeNumbers(w, near(frame))
		}
		w.WriteUvarint(uint64(r.IntN(2) * 40))
		w.WriteBits(1, 9)
		writeNumbers(w, near(frame), near(2))
	case kind == lackMessage:
		w = p.compose(kind, r.Int64N(MaxPlayers), near(frame))
	case kind == signedMessage:
		seat := max(p.members.seat, 0)
		var body wire.Writer
		body.WriteBits(p.members.id, 64)
		writeNumbers(&body, int64(seat), int64(p.members.view.Seats[seat].Since), near(frame), near(3))
		body.WriteBits(r.Uint64(), 64)
		w = p.compose(kind, int64(seat))
		w.WriteBytes(append(ed25519.Sign(p.signingKey, body.Bytes()), body.Bytes()...))
	case kind == snapshotMessage:
		var f feed
		p.takeSnapshot(&f)
		f.snapshot[r.IntN(16)] ^= 1 << r.IntN(8)
		w = p.compose(kind)
		w.WriteBytes(f.snapshot)
	default:
		w = p.compose(max(kind, hashesMessage), near(frame), near(3))
		if kind == stateMessage {
			w.WriteBytes(p.timeline.latest.bytes)
		}
	}
	for range 50 {
		w.WriteBits(r.Uint64()&r.Uint64(), 64)
	}
	p.spray(false, w.Bytes())
}

// forgeStatus claims a view, a vote or a seat that nobody chose.
func (p *node[S, I]) forgeStatus(r *rand.Rand, near func(int64) int64) {
	lie := status{match: p.members.id, Status: *p.members.node.Status()}
	lie.View.Number += uint64(r.IntN(3))
	lie.View.Seats[r.IntN(lie.View.Size)] = membership.Seat{Holder: drive.ID(1 + r.IntN(7)), State: membership.State(r.IntN(3)), Since: lie.View.Number}
	lie.settled = uint64(near(int64(lie.View.Number)))
	lie.claim = r.IntN(MaxPlayers + 1)
	p.pretend(lie)
}

// pretend sends every peer a status in place of the node's own.
func (p *node[S, I]) pretend(lie status) {
	truth := p.status
	p.status = lie
	p.serial++
	for _, other := range p.peers {
		p.Send(other.id, p.writeStatus(&other.gossip))
		other.gossip.sent = p.serial
	}
	p.status = truth
}

func TestForgedMessagesCannotPanicAPeer(t *testing.T) {
	seeds := uint64(150)
	if testing.Short() {
		seeds = 30
	}
	noticed := uint64(0)
	for seed := range seeds {
		n, nodes := besiege(t)
		r := rand.New(rand.NewPCG(seed, 0))
		if seed%2 == 0 {
			nodes[3] = joinRace(n, Config{Name: "D"})
		}
		for range 12 {
			if forger := nodes[r.IntN(len(nodes))]; forger.timeline.latest != nil && forger.Err() == nil {
				forger.forge(r)
				forger.spray(true, []byte{byte(r.Uint32()), byte(r.Uint32()), byte(r.Uint32()), 0xFF, 0xFF})
			}
			n.run(time.Duration(r.IntN(100)) * time.Millisecond)
		}
		for _, p := range nodes {
			noticed += p.Stats().Refused + p.Stats().Malformed
			p.Players(nil)
			p.View()
		}
	}
	if noticed < seeds {
		t.Errorf("only %d forgeries were noticed, so few can have arrived", noticed)
	}
}

func TestASpectatorCannotDisturbThePlayers(t *testing.T) {
	n, r := newNetwork(t, "rtt=40ms"), rand.New(rand.NewPCG(1, 0))
	nodes := startRace(n, 2, Config{})
	for range 40 {
		forger := joinRace(n, Config{Spectator: true})
		n.until(time.Second, "the state", func() bool { return forger.Status() == Watching })
		for range 5 {
			forger.forge(r)
			forger.spray(true, forger.out.Bytes())
			n.run(30 * time.Millisecond)
		}
		forger.kill(0)
	}
	agree(t, nodes[0].Confirmed()-10, nodes...)
	if a := nodes[0]; a.changes != nil || a.Stats().Stalled > 0 {
		t.Errorf("a player saw %q and stalled %d frames", a.changes, a.Stats().Stalled)
	}
}

func TestAFloodDoesNotGrowMemory(t *testing.T) {
	n := newNetwork(t, "lan")
	nodes := append(startRace(n, 2, Config{}), joinRace(n, Config{Spectator: true}))
	heapAfter := func(rounds int) int64 {
		for range rounds {
			for _, p := range nodes[1:] {
				p.quiet, nodes[0].quiet = true, true
				p.compose(watchMessage, 1, 0).WriteBool(false)
				p.spray(false, p.out.Bytes())
				p.compose(stateMessage, p.timeline.frame).WriteBytes(make([]byte, p.timeline.maxState))
				p.spray(false, p.out.Bytes())
				p.spray(false, p.compose(askStateMessage, p.timeline.confirmed).Bytes())
				p.peers[0].offered = false
				p.sendOffer(p.peers[0])
			}
			n.run(tick)
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	n.run(time.Second)
	before := heapAfter(300)
	if grown := heapAfter(6000) - before; grown > 100<<10 || nodes[0].Stats().Refused > 0 {
		t.Errorf("the heap grew by %d bytes; %d nodes were refused", grown, nodes[0].Stats().Refused)
	}
}
