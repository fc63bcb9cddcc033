package server

import (
	"reflect"
	"testing"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

func TestAnOvertakenPacketCannotBringBackInputsThatWereTakenBack(t *testing.T) {
	for _, c := range []struct {
		name   string
		newest uint64
		read   bool
	}{
		{"it is from before the client went back", 200, false},
		{"it is merely late", 99, true},
	} {
		const late = 9
		w := inputWindow{sequence: late + 1, newest: 100}
		if w.follow(late, c.newest); (late >= w.wentBack) != c.read {
			t.Errorf("%s: packets are read from number %d on", c.name, w.wentBack)
		}
	}
}

func TestEarlyInputsKeepTheirTicksWhenTheWindowDoubles(t *testing.T) {
	layout, err := schema.Compile(reflect.TypeFor[uint8]())
	if err != nil {
		t.Fatal(err)
	}
	var decoded, received uint8
	b := seatBuffer{SeatInput: &world.SeatInput{Layout: layout, Received: proto.Value(&received)}, decoded: proto.Value(&decoded)}
	keep := func(tick, slots int) {
		decoded = uint8(tick)
		b.keep(tick%slots, slots)
	}
	check := func(tick, slots int) {
		t.Helper()
		if b.take(inputSource{slot: tick % slots}); int(received) != tick {
			t.Errorf("tick %d got the input of tick %d", tick, received)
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

func TestAClientThatGoesBackLeavesNoInputToUndoAPressThatIsNowDue(t *testing.T) {
	w := inputWindow{sequence: 1, newest: 20, slots: []inputSlot{{tick: 9}, {tick: 12}}}
	if !w.follow(2, 10) || w.slots[0].tick != 0 || w.slots[1].tick != 0 {
		t.Errorf("it keeps %+v", w.slots)
	}
}

func TestAPressWithAnEarlierTickBringsForwardThoseBeforeIt(t *testing.T) {
	var q pressQueue
	for n, due := range []uint64{100, 105, 109, 110} {
		q.queued.Push(queuedPress{number: uint64(n + 1), due: due})
	}
	q.bringForward(1, 3, 103, 99)
	for n, want := range []uint64{100, 103, 103, 110} {
		if p, _ := q.queued.At(uint64(n + 1)); p.due != want {
			t.Errorf("press %d is due on tick %d, want %d", p.number, p.due, want)
		}
	}
}
