package snapshot

import (
	"errors"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/wire"
)

// FuzzApply gives a receiver some honest parts, and then one of any bytes.
func FuzzApply(f *testing.F) {
	notes := compile[note]()
	d := newDirect(f, ViewerConfig{Owner: 1}, notes.Schema())
	var honest [][]byte
	for i := range 12 {
		for id := range ID(4) {
			d.put(id+1, Meta{Owner: uint32(id)}, unit{X: float32(i*int(id)) / 7, Health: uint8(i / 4)})
		}
		d.world.Put(ID(5+i/5), 1, Meta{}, pack(notes, note{"some text that grows"[:i]}))
		d.world.Remove(ID(i / 5 * 5))
		if i == 6 {
			d.world.busy = 0 // the rest are plain
		}
		honest = append(honest, d.deliver(i%3 != 0))
		f.Add(uint8(i), honest[i])
	}
	types := []Type{{Schema: units.Schema()}, {Schema: notes.Schema()}}
	f.Fuzz(func(t *testing.T, after uint8, part []byte) {
		r := NewReceiver(ReceiverConfig{Types: types, MaxEntities: 16})
		var refusal error
		for i, good := range honest {
			if i == int(after)%len(honest) {
				_, refusal = r.Apply(uint64(i+1), part)
			}
			// A part that was refused must have left no trace.
			if _, err := r.Apply(uint64(i+1), good); err != nil && refusal != nil {
				t.Fatalf("part %d: %v, after %v", i, err, refusal)
			}
			r.Seek(r.Newest()-1, 100)
			for range r.Changes() {
			}
			for _, pair := range r.Drawn(0) {
				if !(pair.T >= 0) {
					t.Fatalf("a blend of %v", pair.T)
				}
				blend(units, pair)
			}
			for e := range r.Exact() {
				r.At(e.ID, e.Known)
			}
			if len(r.tracks) > 16 {
				t.Fatalf("%d entities", len(r.tracks))
			}
		}
	})
}

func TestTooManyEntitiesAreRefused(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	for id := range ID(5) {
		d.put(id+1, Meta{}, unit{})
	}
	r := NewReceiver(ReceiverConfig{Types: []Type{{Schema: units.Schema()}}, MaxEntities: 4})
	if _, err := r.Apply(1, d.send()); !errors.Is(err, ErrTooMany) || len(r.tracks) != 0 || r.Newest() != 0 {
		t.Errorf("%v, with %d entities", err, len(r.tracks))
	}
}

func FuzzView(f *testing.F) {
	f.Add(uint64(7), uint8(3), uint16(65535), uint32(6), uint64(8), uint8(3), uint16(0), uint32(12))
	f.Add(uint64(1<<40), uint8(0), uint16(9), uint32(0), uint64(5), uint8(200), uint16(2), uint32(0xF0F0))
	f.Add(uint64(1), uint8(0), uint16(9), uint32(0), uint64(1), uint8(0), uint16(12), uint32(1<<31|2))
	f.Fuzz(func(t *testing.T, tick uint64, fraction uint8, sequence uint16, missing uint32, tick2 uint64, fraction2 uint8, sequence2 uint16, missing2 uint32) {
		first, second := View{tick, fraction, sequence, missing}, View{tick2, fraction2, sequence2, missing2}
		var w wire.Writer
		first.Write(&w, nil)
		second.Write(&w, &first)
		var r wire.Reader
		r.Reset(w.Bytes())
		var got View
		if got.Read(&r, nil); got != first {
			t.Fatalf("%+v, not %+v", got, first)
		}
		if got.Read(&r, &got); got != second || r.Err() != nil {
			t.Fatalf("%+v, not %+v: %v", got, second, r.Err())
		}
	})
}

// FuzzTakePiece gives a receiver some of an honest stream, and then any bytes.
func FuzzTakePiece(f *testing.F) {
	notes := compile[note]()
	d := newDirect(f, ViewerConfig{}, notes.Schema())
	var parts, pieces [][]byte
	for i := range 6 {
		d.world.Put(1, 1, Meta{}, pack(notes, note{strings.Repeat("some text", 20+i)}))
		if parts = append(parts, d.deliver(true)); i == 5 {
			d.viewer.Finish()
		}
		for d.viewer.Streaming() {
			pieces = append(pieces, d.viewer.NextPiece(nil, 100, true))
			f.Add(uint8(len(pieces)-1), pieces[len(pieces)-1])
		}
	}
	f.Fuzz(func(t *testing.T, after uint8, piece []byte) {
		r := NewReceiver(ReceiverConfig{Types: []Type{{Schema: units.Schema()}, {Schema: notes.Schema()}}, MaxEntities: 16})
		for i, part := range parts {
			_, _ = r.Apply(uint64(i+1), part)
		}
		for _, good := range pieces[:int(after)%len(pieces)] {
			if err := r.TakePiece(good); err != nil {
				t.Fatal(err)
			}
		}
		_ = r.TakePiece(piece)
		r.Meets(piece)
		r.SeekEnd()
		for _, row := range r.All(1) {
			if n := len(unpack(notes, row).Text); n > 2000 {
				t.Fatalf("a text of %d bytes", n)
			}
		}
	})
}
