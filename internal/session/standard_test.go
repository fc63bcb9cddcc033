package session

import (
	"net/netip"
	"testing"

	"github.com/tickwire/tickwire/internal/secure"
)

func (b *bench) approach(addr string) *bare {
	t := b.mint()
	return &bare{Client: secure.NewClient(t), bench: b, addr: netip.MustParseAddrPort(addr)}
}

// step sends the next packet of a handshake, which must be answered with fewer bytes.
func (c *bare) step() {
	c.bench.t.Helper()
	packet, before := c.Prompt(nil), c.bench.gate.Stats().BytesSent
	c.exchange(packet)
	if reply := int(c.bench.gate.Stats().BytesSent - before); reply == 0 || reply >= len(packet) {
		c.bench.t.Errorf("%d bytes were answered with %d", len(packet), reply)
	}
}

func TestAServerThatFillsAfterItsChallengeDenies(t *testing.T) {
	b := newBench(t, GateConfig{MaxSessions: 1, HandshakeRate: -1})
	early, late := b.approach("192.0.2.8:1"), b.approach("192.0.2.9:1")
	early.step()
	late.step()
	const limit = spareConnections + 2
	for port := range uint16(limit - 1) {
		b.connect(b.mint(), netip.AddrPortFrom(netip.IPv6Loopback(), port+1).String())
	}
	early.step()
	b.gate.Receive(b.clock(), Remote{Socket: b, Addr: late.addr}, late.Prompt(nil))
	b.take(late.addr) // the first denial is lost
	late.step()
	if stats := b.gate.Stats(); early.Stage() != secure.Connected || late.Stage() != secure.Refused || stats.Connections != limit || stats.Denied != 2 {
		t.Errorf("stages %d and %d, with %+v", early.Stage(), late.Stage(), stats)
	}
	b.approach("192.0.2.10:1").step()
}

// The standard puts a keep-alive before each payload until the client confirms. That is
// needless only while no payload comes before the client's hello.
func TestOnlyKeepAlivesPrecedeTheHello(t *testing.T) {
	b := newBench(t, GateConfig{})
	c := b.connect(b.mint(), "192.0.2.8:1")
	kinds := map[secure.Kind]int{}
	for b.clock() < 2*helloTimeout {
		b.now.Add(int64(sweepInterval))
		b.gate.Advance()
		for _, packet := range b.take(c.addr) {
			kinds[secure.KindOf(packet)]++
		}
	}
	if len(kinds) != 2 || kinds[secure.KeepAlive] != int(helloTimeout/keepAliveInterval)-1 || kinds[secure.Disconnect] != disconnectRepeats {
		t.Errorf("the server sent %v", kinds)
	}
}
