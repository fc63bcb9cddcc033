package match_test

import (
	"testing"

	"github.com/tickwire/tickwire/match"
)

func TestASeatLeavesRoomForMore(t *testing.T) {
	const data = "\x01\x03Ada"
	want := match.Seat{Team: 1, Name: "Ada"}
	if got := string(want.Bytes()); got != data {
		t.Errorf("Bytes gave %q", got)
	}
	const longer = data + "later fields"
	for size := range len(longer) + 1 {
		if seat, ok := match.ParseSeat([]byte(longer[:size])); ok != (size >= len(data)) || ok && seat != want {
			t.Errorf("%q gave %+v, %v", longer[:size], seat, ok)
		}
	}
}
