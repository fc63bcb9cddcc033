package hub_test

import (
	"fmt"
	"io"
	"net/netip"
	"testing"
	"testing/synctest"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/internal/hub"
)

// burst is a connection that sends some datagrams and ends.
type burst struct{ left int }

func (b *burst) Receive([]byte) ([]byte, error) {
	if b.left--; b.left < 0 {
		return nil, io.EOF
	}
	return []byte("hi"), nil
}
func (*burst) Send([]byte) error { return nil }
func (*burst) Close()            {}

func Example() {
	h := hub.New(transport.Limits{})
	if slot, ok := h.Admit(netip.MustParseAddrPort("192.0.2.1:5000")); ok {
		slot.Serve(&burst{1})
		slot.Release()
	}
	batch := transport.NewBatch(1)
	_, _ = h.Read(batch)
	fmt.Println(batch[0].Addr, string(batch[0].Data))
	// Output: 192.0.2.1:5000#1 hi
}

func TestAFloodCannotFillTheSharedInbox(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := hub.New(transport.Limits{PacketsPerSecond: 100})
		slot, _ := h.Admit(netip.AddrPort{})
		slot.Serve(&burst{10_000})
		slot.Release()
		if n, _ := h.Read(transport.NewBatch(200)); n != 100 || h.Counters().Dropped != 9900 {
			t.Errorf("%d passed, counters %+v", n, h.Counters())
		}
	})
}

func TestStrangersCountByIPv6Network(t *testing.T) {
	h := hub.New(transport.Limits{Strangers: 1})
	for _, c := range []struct {
		from string
		want bool
	}{{"[2001:db8::1]:1", true}, {"[2001:db8::2]:1", false}, {"[2001:db8:0:1::1]:1", true}, {"192.0.2.1:1", true}, {"[::ffff:192.0.2.1]:2", false}} {
		if _, ok := h.Admit(netip.MustParseAddrPort(c.from)); ok != c.want {
			t.Errorf("%s admitted: %v", c.from, ok)
		}
	}
}

func TestOneAddressHoldsOnlyItsShare(t *testing.T) {
	h, from := hub.New(transport.Limits{PerAddress: 1}), netip.MustParseAddrPort("192.0.2.1:1")
	first, _ := h.Admit(from)
	if _, ok := h.Admit(from); ok {
		t.Error("a second connection got in")
	}
	first.Release()
	if _, ok := h.Admit(from); !ok {
		t.Error("the released place is still held")
	}
}
