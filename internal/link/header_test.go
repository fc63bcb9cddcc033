package link

import (
	"fmt"
	"testing"
)

// These are the packets that docs/protocol/link.md takes apart.
func TestWireFormat(t *testing.T) {
	a, b := New(Config{Channels: allModes}), New(Config{Channels: allModes})
	expect := func(packet []byte, want string) []byte {
		t.Helper()
		if got := fmt.Sprintf("% x", packet); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		return packet
	}
	_ = a.Send(ordered, []byte("hi"))
	_ = a.Send(ordered, []byte("!"))
	_, _ = b.Receive(10*ms, expect(a.Packet(0, nil, []byte{0xAA}), "85 01 01 aa 10 03 9c ff ff 68 69 09 21"))
	_, _ = a.Receive(22*ms, expect(b.Packet(12*ms, nil, nil), "86 01 01 08 00"))
	_, _ = b.Receive(32*ms, expect(a.Packet(22*ms, nil, []byte{0xBB}), "82 02 01 00 00 bb"))
	a.Packet(23*ms, nil, []byte{0xCC})
	_, _ = b.Receive(34*ms, a.Packet(24*ms, nil, []byte{0xDD}))
	_, _ = a.Receive(45*ms, expect(b.Packet(35*ms, nil, nil), "3f 02 40 00 04 c0 01"))
	if got := a.Stats(); got.RTT != 20*ms || a.Unacked() != 0 {
		t.Errorf("%+v", got)
	}
}
