package replay

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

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
	chunk := slices.Concat(appendNumbers([]byte{kind | deflated}, 0, uint64(len(blocks)+body.Len())), blocks, body.Bytes())
	return binary.LittleEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk))
}

func headerChunk(schemas ...*wire.Schema) []byte {
	body := appendNumbers(appendText(appendText(nil, KindRollback), ""), 0, 60, 2, uint64(len(schemas)))
	for _, schema := range schemas {
		description, _ := schema.MarshalBinary()
		body = appendText(appendText(body, InputSchema), string(description))
	}
	return packedChunk(chunkHeader, append(body, 0), 1)
}

func schemaOf[T any](t *testing.T, opts ...wire.Option) *wire.Schema {
	codec, err := wire.Compile[T](opts...)
	if err != nil {
		t.Fatal(err)
	}
	return codec.Schema()
}

func TestASmallFileCannotTakeMuchMemory(t *testing.T) {
	sound, zeros := headerChunk(schemaOf[pad](t)), make([]byte, 1<<20)
	for _, c := range []struct {
		name, refusal string
		chunks        []byte
		limit         uint64
	}{
		{"a header of 1 GiB", "does not inflate", packedChunk(chunkHeader, zeros, 1<<10), 80 << 20},
		{"frames of 1 GiB", "does not inflate", slices.Concat(sound, packedChunk(chunkFrames, zeros, 1<<10)), 80 << 20},
		{"the longest chunk, cut", "stops short", slices.Concat(sound, appendNumbers([]byte{chunkFrames}, 0, maxChunk)), 1 << 20},
		{"a longer chunk", "length is unreadable", slices.Concat(sound, appendNumbers([]byte{chunkFrames}, 0, 1<<40)), 1 << 20},
		{"a record of 1 TiB", "malformed", slices.Concat(sound, packedChunk(chunkFrames, appendNumbers(nil, 1<<41), 1)), 1 << 20},
		{"many wide schemas", "past 2 MiB", headerChunk(slices.Repeat([]*wire.Schema{schemaOf[[1000]bool](t)}, 400)...), 100 << 20},
		{"giant inputs", "the limit is 32768", headerChunk(schemaOf[[]bool](t, wire.Tag("", "max=16777216"))), 1 << 20},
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
