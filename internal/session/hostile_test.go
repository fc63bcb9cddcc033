package session_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func recordInto(recorded *[2][][]byte) func(sim.Datagram) bool {
	return func(d sim.Datagram) bool {
		recorded[d.Direction] = append(recorded[d.Direction], slices.Clone(d.Bytes))
		return true
	}
}

func TestRandomCutAndReplayedPacketsAreCountedAndDropped(t *testing.T) {
	f := setUp(t, 1, "")
	var recorded [2][][]byte
	p := f.play(sim.ClientConfig{Filter: recordInto(&recorded)})
	f.Run(second)
	p.quiet = true
	f.Run(100 * ms)
	random := rand.NewChaCha8([32]byte{})
	var injected [2]uint64
	for direction, packets := range recorded {
		inject := func(packet []byte) {
			p.Inject(netsim.Direction(direction), packet)
			injected[direction]++
		}
		for _, packet := range packets {
			inject(packet)
			for cut := range packet {
				inject(packet[:cut])
			}
			longer := append(slices.Clone(packet), 0)
			inject(longer)
			longer[1]++
			inject(longer[:len(packet)])
		}
		for size := range 1500 {
			junk := make([]byte, size)
			_, _ = random.Read(junk)
			inject(junk)
		}
	}
	server, client := f.ServerStats().Dropped, p.Stats().Dropped
	if server.Total() != injected[netsim.Up] || client.Total() != injected[netsim.Down] {
		t.Errorf("of %v packets, the server dropped %+v and the client %+v", injected, server, client)
	}
	if min(server.Malformed, server.Forged, server.Replayed, client.Malformed, client.Forged, client.Replayed) == 0 {
		t.Errorf("a cause was never counted: %+v and %+v", server, client)
	}
	echoes := p.echoes
	f.Run(second)
	if p.echoes != echoes {
		t.Errorf("%d of them reached a core", p.echoes-echoes)
	}
	p.quiet = false
	f.awaitEcho(p, 3*tick)
	wantKinds(t, "room", &f.room.journal, drive.Opened)
}

func TestARecordedResumeCannotBePlayedBack(t *testing.T) {
	f := setUp(t, 1, "rtt=40ms")
	var recorded [2][][]byte
	p := f.play(sim.ClientConfig{Filter: recordInto(&recorded)})
	for range 2 {
		p.ChangeAddress()
		f.Run(20 * second)
	}
	before := f.ServerStats()
	for _, packet := range recorded[netsim.Up] {
		p.Inject(netsim.Up, packet)
	}
	f.Run(second)
	f.awaitEcho(p, 2*tick)
	if after := f.ServerStats(); after.Handshakes != before.Handshakes || after.Resumes != 2 {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

func TestACoreCannotSendControlMessages(t *testing.T) {
	f := setUp(t, 1, "")
	p := f.play(sim.ClientConfig{})
	for _, bad := range [][]byte{nil, {0xF3, byte(drive.Kicked), 0, 0}, make([]byte, drive.MaxPayload+1)} {
		p.Send(bad)
		f.room.host.Send(f.room.last().From, bad)
	}
	f.Run(second)
	if p.ended != nil || p.Stats().Unsendable != 3 || p.Stats().Dropped.Total()+f.ServerStats().Dropped.Total() != 0 {
		t.Errorf("%v, %+v", p.ended, p.Stats())
	}
}
