package tickwire

import "testing"

func TestEarlyInputsKeepTheirTicksWhenTheWindowDoubles(t *testing.T) {
	type input struct{ Tick uint8 }
	game := NewGame("window")
	seat := Input[input](game, "pad").newSeatInput().(*seatInput[input])
	keep := func(tick, slots int) {
		seat.decoded.Tick = uint8(tick)
		seat.keep(tick%slots, slots)
	}
	check := func(tick, slots int) {
		t.Helper()
		if seat.take(tick % slots); int(seat.received.Tick) != tick {
			t.Errorf("tick %d got the input of tick %d", tick, seat.received.Tick)
		}
	}
	for tick := 5; tick < 9; tick++ {
		keep(tick, 4)
	}
	check(5, 8)
	keep(10, 8)
	for _, tick := range []int{6, 7, 8, 10} {
		check(tick, 8)
	}
}
