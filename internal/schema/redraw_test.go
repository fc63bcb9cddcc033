package schema

import (
	"fmt"
	"testing"
)

func TestRefreshDecodesAMapOnlyWhenItsRowOrItsValueHasChanged(t *testing.T) {
	type shelf struct {
		N    uint8
		Bins map[uint8]seal
	}
	l := layoutOf[shelf](t)
	var row Row
	var last Decoded
	var drawn shelf
	refresh := func(what string, from shelf, wantDecoded bool) {
		t.Helper()
		l.Pack(&row, Value(&from))
		before := sealsDecoded
		l.Refresh(Value(&drawn), row, &last)
		if fmt.Sprint(drawn) != fmt.Sprint(from) || (sealsDecoded > before) != wantDecoded {
			t.Errorf("%s: got %v after %d decodings, want %v", what, drawn, sealsDecoded-before, from)
		}
	}
	refresh("at first", shelf{1, map[uint8]seal{1: 1}}, true)
	refresh("with another number", shelf{2, map[uint8]seal{1: 1}}, false)
	refresh("with another entry", shelf{2, map[uint8]seal{1: 2}}, true)
	delete(drawn.Bins, 1)
	refresh("after the game has changed it", shelf{2, map[uint8]seal{1: 2}}, true)
}

// seal counts its decodings in sealsDecoded.
type seal uint8

var sealsDecoded int

func (s *seal) EncodeWire(w *Writer) { w.WriteBits(uint64(*s), 8) }

func (s *seal) DecodeWire(r *Reader) error {
	sealsDecoded++
	*s = seal(r.ReadBits(8))
	return nil
}
