package rollback

import (
	"unsafe"

	"github.com/tickwire/tickwire/wire"
)

// Inputs and hashes are kept in rings, from keptBehind frames before the first
// unconfirmed frame to keptAhead frames after it.
const (
	ringSize   = 1024
	keptBehind = 256
	keptAhead  = ringSize - keptBehind - 1
)

type entry struct {
	input   value
	present bool
	repeats bool // the final input before it, which saves comparing them for each packet
}

// track is one player's inputs. Those before have are final. From have up to the
// session's frame, the ring holds the guesses that were simulated.
type track struct {
	ring []entry
	have int64
	// direct is how far the player's own packets have brought it. Forwarding may take it further.
	direct int64
	end    int64 // no input from this frame on is other than zero
	// filler is what follows have, for a player whom the members no longer wait for.
	filler filler
}

type filler uint8

const (
	noFiller   filler = iota
	idleFiller        // present, with the zero input
	absentFiller
)

func newEntries(codec *inputCodec) []entry {
	entries, inputs := make([]entry, ringSize), codec.NewArray(ringSize)
	for i := range entries {
		entries[i].input = unsafe.Add(inputs, uintptr(i)*codec.Size())
	}
	return entries
}

func (t *track) at(frame int64) *entry { return &t.ring[frame%ringSize] }

// put appends a final input to a track, or an absence if input is nil, and asks for
// a rollback if that frame has run with something else.
func (t *timeline) put(track *track, input value) {
	present := input != nil
	if !present {
		input = t.inputs.zero
	} else if !t.inputs.Equal(input, t.inputs.zero) {
		track.end = track.have + 1
	}
	e := track.at(track.have)
	if track.have < t.frame && (e.present != present || !t.inputs.Equal(e.input, input)) {
		t.wrongFrom = min(t.wrongFrom, track.have)
	}
	t.inputs.Copy(e.input, input)
	e.present = present
	e.repeats = track.have > t.origin && t.inputs.Equal(input, track.at(track.have-1).input)
	track.have++
}

// fill extends a track with its filler, if it has one.
func (t *timeline) fill(track *track, until int64) {
	var input value
	if track.filler == idleFiller {
		input = t.inputs.zero
	}
	for track.filler != noFiller && track.have < until {
		t.put(track, input)
	}
}

// oldest and newest bound the frames that the rings can hold now.
func (t *timeline) oldest() int64 { return max(t.origin, t.confirmed-keptBehind) }
func (t *timeline) newest() int64 { return t.confirmed + keptAhead }

// known returns the first frame for which some input is missing.
func (t *timeline) known() int64 {
	known := t.newest()
	for i := range t.tracks {
		if t.tracks[i].filler == noFiller {
			known = min(known, t.tracks[i].have)
		}
	}
	return known
}

// writeRun writes a track's inputs from start toward end, each as a change from the
// one before, and the first from base. It returns how many fit in limit bits.
func (t *timeline) writeRun(w *wire.Writer, track *track, base value, start, end int64, limit int) int64 {
	for frame := start; frame < end; frame++ {
		before, e := w.Len(), track.at(frame)
		if e.repeats && base == track.at(frame-1).input {
			w.WriteBool(false) // the delta of no change
		} else {
			t.inputs.EncodeDelta(w, base, e.input)
		}
		if w.Len() > limit {
			w.Truncate(before)
			return frame - start
		}
		base = e.input
	}
	return max(end-start, 0)
}

// readRun reads what writeRun wrote, and reports whether track now has it all.
func (t *timeline) readRun(r *wire.Reader, track *track, base value, start, count int64) bool {
	t.inputs.Copy(t.decoded, base)
	for frame := start; frame < start+count; frame++ {
		if t.inputs.DecodeDelta(r, t.decoded, t.decoded) != nil {
			return false
		}
		if frame == track.have && frame < t.newest() {
			t.put(track, t.decoded)
		}
	}
	track.direct = max(track.direct, min(track.have, start+count))
	return track.have >= start+count
}

func writeNumbers(w *wire.Writer, numbers ...int64) {
	for _, n := range numbers {
		w.WriteUvarint(uint64(n))
	}
}
