package snapshot

import (
	"encoding/csv"
	"os"
	"strconv"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/wire"
)

type fighter struct {
	X, Y   float32 `wire:"range=-300..300,step=1/64,pos"`
	Facing bool
	Action uint16 `wire:"range=0..511"`
	Damage uint16 `wire:"range=0..999"`
}

// readMatch returns a recording's characters, by frame and then by entity id.
func readMatch(t *testing.T, name string) (frames []map[ID]fighter) {
	file, err := os.Open(testenv.Shared(t, "data", "play", name+".csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		number := func(column int) float64 {
			v, err := strconv.ParseFloat(row[column], 64)
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		frame := int(number(0))
		for len(frames) <= frame {
			frames = append(frames, map[ID]fighter{})
		}
		frames[frame][ID(number(1))+1] = fighter{float32(number(8)), float32(number(9)), number(10) == 1, uint16(number(11)), uint16(number(12))}
	}
	return frames
}

// replicate plays a match to one client, checks each value that arrives, and
// returns the mean bytes of a snapshot.
func replicate(t *testing.T, frames []map[ID]fighter, spec string, cfg ViewerConfig, predict bool) float64 {
	codec := compile[fighter]()
	r := newRig(t, WorldConfig{Types: []Type{{Schema: codec.Schema()}}})
	c := r.join(spec, cfg, 0)
	r.world.coder.unpredicted, c.coder.unpredicted = !predict, !predict
	checked := 0
	c.applied = func(tick uint64) {
		for id, want := range frames[tick-firstTick-1] {
			codec.Quantize(&want)
			row, _, _, ok := c.At(id, tick)
			if checked++; !ok || unpack(codec, row) != want {
				t.Fatalf("frame %d, player %d: got %v, want %v", tick-firstTick-1, id-1, row, want)
			}
		}
	}
	for _, frame := range frames {
		for id := ID(1); id <= 4; id++ {
			f, playing := frame[id]
			r.world.Put(id, 0, Meta{}, pack(codec, f))
			r.world.SetGroup(id, uint32(count(!playing)))
		}
		r.step()
	}
	if checked < len(frames) {
		t.Fatalf("only %d states were checked", checked)
	}
	return float64(c.bytes) / float64(len(frames))
}

// plainDeltas is the classic coding: a bit for each entity, a bit for each field
// of a changed one, and a variable-length difference for each changed field,
// against a baseline of a fixed age. It has no header at all.
func plainDeltas(frames []map[ID]fighter, age int) float64 {
	codec := compile[fighter]()
	quantised := func(f fighter) []uint64 {
		cells := pack(codec, f).Cells
		codec.Schema().Quantize(cells, cells)
		return cells
	}
	var w wire.Writer
	total := 0
	for i, frame := range frames {
		w.Reset()
		for id, f := range frame {
			base := frames[max(i-age, 0)][id]
			is, was := quantised(f), quantised(base)
			changed := !sameRow(wire.Row{Cells: is}, wire.Row{Cells: was})
			w.WriteBool(changed)
			for cell := 0; changed && cell < len(is); cell++ {
				w.WriteBool(is[cell] != was[cell])
				if is[cell] != was[cell] && codec.Schema().Cells()[cell].Bits > 1 {
					w.WriteVarint(int64(is[cell] - was[cell]))
				}
			}
		}
		total += len(w.Bytes())
	}
	return float64(total) / float64(len(frames))
}

// The recordings are matches of Super Smash Bros. Melee, from the test replays
// of project-slippi/slippi-js.
func TestRecordedMotionArrivesExactlyAndPredictionDoesNotLose(t *testing.T) {
	for _, name := range []string{"singles-a", "singles-b", "doubles"} {
		frames := readMatch(t, name)
		full := replicate(t, frames, "rtt=60ms", ViewerConfig{FullState: true}, true)
		for _, link := range []struct {
			spec string
			age  int
		}{{"rtt=10ms", 2}, {"rtt=60ms", 4}, {"rtt=200ms,jitter=10ms,loss=5%", 13}} {
			ours, unpredicted := replicate(t, frames, link.spec, ViewerConfig{}, true), replicate(t, frames, link.spec, ViewerConfig{}, false)
			t.Logf("%s, %s: %.2f bytes a frame; %.2f without prediction; classic deltas with no header %.2f; full state %.2f",
				name, link.spec, ours, unpredicted, plainDeltas(frames, link.age), full)
			if ours >= unpredicted {
				t.Error("prediction loses")
			}
		}
	}
}
