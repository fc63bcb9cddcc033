package udp

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/transport"
)

func TestAServerRepliesFromTheAddressThatWasWrittenTo(t *testing.T) {
	both, err := ListenAll(t.Context(), ":0")
	if err != nil {
		t.Fatal(err)
	}
	socket, err := net.ListenPacket("udp4", ":0") // as on a machine with no IPv6
	if err != nil {
		t.Fatal(err)
	}
	only4 := Wrap(socket)
	only4.batch.keepSources()
	only4.Coalesce()
	for _, server := range []*Conn{both[0], only4} {
		defer server.Close()
		for _, ip := range []string{"127.0.0.2", "127.0.0.1", "127.0.0.3"} {
			client, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			_ = client.SetDeadline(time.Now().Add(testenv.Patience))
			to := netip.AddrPortFrom(netip.MustParseAddr(ip), server.LocalAddr().Port())
			batch, buffer := transport.NewBatch(1), make([]byte, 8)
			made := allocs.Count(t, func() {
				_, _ = client.WriteToUDPAddrPort(buffer, to)
				_, _ = server.Read(batch)
				_, _ = server.Write(batch)
				if _, from, err := client.ReadFromUDPAddrPort(buffer); from != to {
					t.Fatalf("wrote to %v, and got %v from %v", to, err, from)
				}
			})
			if made > 0 && !testenv.Race() {
				t.Errorf("%d allocations for an echo", made)
			}
		}
	}
}

func TestForgedDatagramsNeitherMoveASourceNorFillMemory(t *testing.T) {
	s, now := sources{recent: map[transport.Addr]source{}}, time.Now()
	first, second := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	player := transport.IPAddr(netip.MustParseAddrPort("198.51.100.1:9"))
	for i := range uint64(3 * maxSources) {
		if i%1000 == 0 {
			now = now.Add(time.Second)
			s.note(player, first, now)
		}
		s.note(player, second, now)
		s.note(transport.NumberedAddr(i, netip.AddrPort{}), second, now)
	}
	if got, held := s.of(player).local, len(s.recent)+len(s.older); got != first || held > 2*maxSources {
		t.Errorf("the source is %v, among %d", got, held)
	}
	if s.note(player, second, now.Add(sourceHold)); s.of(player).local != second {
		t.Error("a player who has moved to another address is still answered from the first")
	}
}
