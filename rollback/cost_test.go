package rollback

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
)

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	game := race
	game.Step = func(b *board, f *Frame[pad]) {
		if stepBoard(b, f); f.Inputs[1].X > 0 {
			f.Emit(1, 1, 0)
		}
	}
	for _, window := range []int{8, 0} {
		n := newNetwork(t, "rtt=100ms,jitter=5ms")
		config := Config{Window: &window, Record: io.Discard}
		nodes := []*racer{join(n, game, config, restless(1)), join(n, game, config, restless(2)), join(n, game, Config{Spectator: true}, nil)}
		for _, p := range nodes {
			p.quiet = true
			p.OnEffect(func(Effect) {})
		}
		n.run(40 * time.Second)
		allocations := allocs.Count(t, func() {
			n.run(11 * time.Second)
			nodes[0].View()
			nodes[0].Stats()
		})
		if allocations > 0 || window > 0 && nodes[0].Stats().Rollbacks < 500 {
			t.Errorf("window %d: %v allocations in 660 frames", window, allocations)
		}
	}
}

// large is 64 KB, with padding.
type large struct {
	Units [4096]struct {
		X     int64
		Alive bool
	}
}

func TestSavingAllocatesNothing(t *testing.T) {
	states, _ := statesOf[large]()
	state, saved := new(large), new(large)
	state.Units[4095].X = 7
	if n := testing.AllocsPerRun(10, func() { _ = states.copy(saved, state) }); n > 0 || *saved != *state {
		t.Errorf("%v allocations", n)
	}
}

// BenchmarkState64KB compares a session's save and load with copy on plain bytes.
func BenchmarkState64KB(b *testing.B) {
	s, err := New(Game[large, pad]{Step: func(*large, *Frame[pad]) {}}, Config{})
	if err != nil {
		b.Fatal(err)
	}
	t := &s.timeline
	ring, plain := make([][64 << 10]byte, len(t.saved)), make([]byte, 64<<10)
	var encoded []byte
	for _, c := range []struct {
		name string
		run  func(frame int64)
	}{
		{"plain copy", func(frame int64) { copy(ring[frame%int64(len(ring))][:], plain) }},
		{"save", func(frame int64) { t.check(t.states.copy(t.savedAt(frame), t.state)) }},
		{"load", func(frame int64) { t.check(t.states.copy(t.state, t.savedAt(frame))) }},
		{"hash", func(int64) { encoded, _ = t.states.encode(encoded[:0], t.state); hashOf(encoded) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for frame := int64(0); b.Loop(); frame++ {
				c.run(frame)
			}
		})
	}
}

type gamepad struct {
	Buttons uint16  `wire:"button"`
	Sticks  [4]int8 `wire:"range=-80..80"`
	Trigger uint8   `wire:"range=0..140"`
}

func recordedGamepads(t *testing.T, name string) map[string][]gamepad {
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	players := map[string][]gamepad{}
	for _, row := range rows[1:] {
		var v [6]int
		for i := range v {
			v[i], _ = strconv.Atoi(row[2+i])
		}
		players[row[1]] = append(players[row[1]], gamepad{uint16(v[0]), [4]int8{int8(v[1]), int8(v[2]), int8(v[3]), int8(v[4])}, uint8(v[5])})
	}
	return players
}

// The body is all that the session puts in a packet: time sync, numbering and inputs.
func TestInputPacketBodyWithSevenFramesUnacknowledged(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "play"), "*.csv"))
	for _, name := range files {
		bytes, packets := 0, 0
		for _, inputs := range recordedGamepads(t, name) {
			n, game := newNetwork(t, "lan"), Game[int, gamepad]{Step: func(*int, *Frame[gamepad]) {}}
			a := join(n, game, Config{}, func() gamepad { return gamepad{} })
			join(n, game, Config{}, a.input)
			n.run(time.Second)
			p, track := a.peers[0], &a.timeline.tracks[0]
			for i := range inputs {
				a.timeline.put(track, value(&inputs[i]))
				p.stream.acked[0], p.stream.based[0] = track.have-7, true
				bytes, packets = bytes+len(a.writeInputs(p)), packets+1
			}
		}
		mean := float64(bytes) / float64(packets)
		if t.Logf("%s: %.2f bytes", filepath.Base(name), mean); mean > 8 {
			t.Fail()
		}
	}
}
