package replay

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/wire"
)

// packedChunk has a body that inflates to some copies of part.
func packedChunk(kind byte, part []byte, copies int) []byte {
	var body bytes.Buffer
	w, _ := flate.NewWriter(&body, flate.BestSpeed)
	_, _ = w.Write(part)
	_ = w.Flush() // which ends on a byte, so the blocks can be repeated
	blocks := bytes.Repeat(body.Bytes(), copies)
	body.Reset()
	_ = w.Close()
	return plainChunk(kind|deflated, append(blocks, body.Bytes()...))
}

func plainChunk(kind byte, body []byte) []byte {
	chunk := append(cursor.AppendUvarints([]byte{kind}, 0, uint64(len(body))), body...)
	return binary.LittleEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk))
}

func headerBody(players uint64, schemas ...*wire.Schema) []byte {
	body := cursor.AppendUvarints(appendText(appendText(nil, KindRollback), ""), 0, 60, players, uint64(len(schemas)))
	for _, schema := range schemas {
		description, _ := schema.MarshalBinary()
		body = appendText(appendText(body, InputSchema), string(description))
	}
	return append(body, 0)
}

func schemaOf[T any](t *testing.T, opts ...wire.Option) *wire.Schema {
	codec, err := wire.Compile[T](opts...)
	if err != nil {
		t.Fatal(err)
	}
	return codec.Schema()
}

func TestASmallFileCannotTakeMuchMemory(t *testing.T) {
	header := func(players uint64, schemas ...*wire.Schema) []byte {
		return plainChunk(chunkHeader, headerBody(players, schemas...))
	}
	sound, zeros, wide := header(2, schemaOf[pad](t)), make([]byte, 1<<20), schemaOf[[1000]bool](t)
	for _, c := range []struct {
		name, refusal string
		chunks        []byte
		limit         uint64
	}{
		{"a header of 16 MiB", "inflates past", packedChunk(chunkHeader, zeros, 16), 256 << 10},
		{"a state of 16 MiB in the header's place", "header is missing", packedChunk(chunkState, zeros, 16), 256 << 10},
		{"wide schemas, deflated", "inflates past", packedChunk(chunkHeader, headerBody(2, slices.Repeat([]*wire.Schema{wide}, 200)...), 1), 1 << 20},
		{"frames of 16 MiB", "inflates past", slices.Concat(sound, packedChunk(chunkFrames, zeros, 16)), 5 << 20},
		{"frames of 1 GiB, in over 1 MiB", "inflates past", slices.Concat(sound, packedChunk(chunkFrames, zeros, 1<<10)), 80 << 20},
		{"the longest chunk, cut", "stops short", slices.Concat(sound, cursor.AppendUvarints([]byte{chunkFrames}, 0, maxChunk)), 64 << 10},
		{"a longer chunk", "length is unreadable", slices.Concat(sound, cursor.AppendUvarints([]byte{chunkFrames}, 0, 1<<40)), 64 << 10},
		{"a record of 1 TiB", "malformed", slices.Concat(sound, plainChunk(chunkFrames, cursor.AppendUvarints(nil, 1<<41))), 64 << 10},
		{"3 MiB of schemas", "past 2 MiB", header(2, slices.Repeat([]*wire.Schema{wide}, 400)...), 20 << 20},
		{"giant inputs", "the limit is 32768", header(2, schemaOf[[]bool](t, wire.Tag("", "max=16777216"))), 64 << 10},
		{"wide inputs for many players", "fields in all", header(frameinput.MaxPlayers, schemaOf[[33000]bool](t)), 16 << 20},
	} {
		file := slices.Concat([]byte(magic), []byte{Version}, c.chunks)
		testenv.AllocatesAtMost(t, c.name, c.limit, func() {
			r, err := NewReader(bytes.NewReader(file))
			if err == nil {
				err = r.eachInput(func(Input) bool { return false })
			}
			if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v, want %q", c.name, err, c.refusal)
			}
		})
	}
}

func TestAPlayerWhoComesAndGoesCostsOneRow(t *testing.T) {
	const comes, goes = 0b011, 0b001 // the set of players changes; who is in it; no new input
	frames := bytes.Repeat([]byte{1 << 1, comes, 1 << 1, goes}, 500)
	file := slices.Concat([]byte(magic), []byte{Version},
		plainChunk(chunkHeader, headerBody(1, schemaOf[[1000]bool](t))), plainChunk(chunkFrames, frames))
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	inputs := 0
	testenv.AllocatesAtMost(t, "500 returns", 64<<10, func() { _ = r.eachInput(func(Input) bool { inputs++; return true }) })
	if inputs != 500 {
		t.Errorf("%d inputs were read", inputs)
	}
}

func TestWhatDeflatesTooWellIsStillRead(t *testing.T) {
	var file bytes.Buffer
	setup, state := strings.Repeat("a", 2*smallChunk), make([]byte, 1<<20+1)
	w, err := NewWriter(&file, Header{Kind: "k", Setup: setup})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.State(state), w.Frame(nil), w.Close()); err != nil {
		t.Fatal(err)
	}
	if most := len(setup) + len(state)/maxRatio + 100; file.Len() > most {
		t.Errorf("the file has %d bytes, and may have %d", file.Len(), most)
	}
	r, err := NewReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	if frame, err := r.Next(); err != nil || r.Header().Setup != setup || !bytes.Equal(frame.State, state) {
		t.Errorf("a state of %d bytes came back, with %v", len(frame.State), err)
	}
}

func TestALargeStateIsWrittenOverASecond(t *testing.T) {
	state := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(state)
	for _, record := range [][]byte{{1}, make([]byte, 4<<10)} {
		var file bytes.Buffer
		w, _ := NewWriter(&file, Header{Kind: KindRoom, TickRate: 60})
		given := slices.Clone(state)
		_ = w.State(given)
		clear(given)
		most := file.Len()
		for range 60 {
			before := file.Len()
			_ = w.Frame(record)
			most = max(most, file.Len()-before)
		}
		r, _ := NewReader(bytes.NewReader(file.Bytes())) // as a crash would leave it
		if frame, err := r.Next(); err != nil || !bytes.Equal(frame.State, state) || most > len(state)/10 {
			t.Errorf("%d bytes of %d came back, and one call wrote %d: %v", len(frame.State), len(state), most, err)
		}
	}
}
