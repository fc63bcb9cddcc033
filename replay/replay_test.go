package replay

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/wire"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const golden = "testdata/version1.replay"

type pad struct {
	X    int8 `wire:"range=-80..80"`
	Jump bool
}

// sample has 100 frames from 1000 on, a state every 40, and one player who leaves.
func sample(t testing.TB) []byte {
	codec, err := schema.Compile(reflect.TypeFor[pad]())
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w, err := NewWriter(&file, Header{
		Kind: KindRollback, Game: "hop", Seed: 1 << 63, TickRate: 10, Players: 2, FirstFrame: 1000,
		Schemas: map[string]*wire.Schema{InputSchema: codec.Schema()}, Meta: map[string]string{"map": "île"},
	})
	if err != nil {
		t.Fatal(err)
	}
	coder := frameinput.NewCoder(codec, 2)
	for i := range 100 {
		if i%40 == 0 {
			coder.Reset()
			_ = w.State(bytes.Repeat([]byte{byte(i)}, 20*i))
		}
		var bits wire.Writer
		coder.Encode(&bits, []schema.Value{schema.Value(&pad{X: int8(-i / 3)}), schema.Value(&pad{Jump: i%7 == 0})}, 3>>(i/90))
		if i%5 == 0 {
			_ = w.HashedFrame(bits.Bytes(), uint64(i)<<40)
		} else {
			_ = w.Frame(bits.Bytes())
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func readAll(file []byte) (frames []string, err error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	for frame, err := range r.Frames() {
		if err != nil {
			return frames, err
		}
		frames = append(frames, fmt.Sprint(frame))
	}
	return frames, nil
}

// The comparison is of contents, as another Go release may deflate differently.
func TestGoldenFileReadsAsWritten(t *testing.T) {
	if *update {
		if err := os.WriteFile(golden, sample(t), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := readAll(sample(t))
	if got, err := readAll(stored); err != nil || len(got) != 100 || !slices.Equal(got, want) {
		t.Fatalf("the golden file gave %d frames that differ from a new file's, and %v", len(got), err)
	}
	r, _ := NewReader(bytes.NewReader(stored))
	h := r.Header()
	if h.Game != "hop" || h.Seed != 1<<63 || h.TickRate != 10 || h.FirstFrame != 1000 || h.Meta["map"] != "île" {
		t.Errorf("the header is %+v", h)
	}
	count := 0
	for input, err := range r.Inputs() {
		i := int(input.Frame - 1000)
		want := [][]uint64{{uint64(uint8(-i / 3)), 0}, {0, uint64(1 - min(i%7, 1))}}[input.Player]
		if count++; err != nil || !slices.Equal(input.Row.Cells, want) {
			t.Fatalf("got %+v and %v, want %v", input, err, want)
		}
	}
	if count != 190 {
		t.Errorf("got %d inputs, want 190", count)
	}
}

func TestDamageYieldsWhatCameBefore(t *testing.T) {
	file := sample(t)
	whole, _ := readAll(file)
	most := 0
	for at := range file {
		flipped := slices.Clone(file)
		flipped[at] ^= 1 << (at % 8)
		cut, cutErr := readAll(file[:at])
		got, err := readAll(flipped)
		if at > len(magic) && (!errors.Is(err, ErrDamaged) || !errors.Is(cutErr, ErrDamaged)) || err == nil {
			t.Fatalf("byte %d: a flip gave %v and a cut %v", at, err, cutErr)
		}
		if !slices.Equal(got, whole[:len(cut)]) || !slices.Equal(cut, got) || len(got) < most || len(got) > most+10 {
			t.Fatalf("byte %d: a flip gave %d frames and a cut %d, after %d", at, len(got), len(cut), most)
		}
		most = len(got)
	}
	if most != len(whole) {
		t.Errorf("damage to the last byte left %d frames of %d", most, len(whole))
	}
}

func TestOtherFiles(t *testing.T) {
	for file, want := range map[string]error{"": ErrNotReplay, "frame,player\n0,0\n": ErrNotReplay, magic + "\x02": ErrVersion} {
		if _, err := NewReader(strings.NewReader(file)); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", file, err, want)
		}
	}
}

func TestSeek(t *testing.T) {
	file := sample(t)
	r, _ := NewReader(bytes.NewReader(file[:len(file)-20]))
	for _, c := range [][2]uint64{{1079, 1040}, {0, 1000}, {9999, 1080}, {1040, 1040}} {
		at, err := r.SeekFrame(c[0])
		frame, _ := r.Next()
		if err != nil || at != c[1] || frame.Number != at || frame.State == nil || len(frame.State) != 20*int(at-1000) {
			t.Errorf("seeking %d came to %d, frame %d and %v", c[0], at, frame.Number, err)
		}
	}
}

func TestJump(t *testing.T) {
	var file bytes.Buffer
	w, _ := NewWriter(&file, Header{Kind: KindRoom})
	_, _, _ = w.Frame(nil), w.Jump(50, []byte{7}), w.Frame([]byte{1})
	if w.Jump(3, nil) == nil || w.Close() != nil || !errors.Is(w.Frame(nil), ErrClosed) {
		t.Error("a backward jump or a late frame was accepted")
	}
	want := []string{"{0 [] 0 false [] false}", "{50 [1] 0 false [7] true}"}
	if got, err := readAll(file.Bytes()); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestSteadyWritingAllocatesNothing(t *testing.T) {
	w, _ := NewWriter(io.Discard, Header{Kind: KindRoom, TickRate: 60})
	record := make([]byte, 40)
	if n := allocs.Count(t, func() {
		for range 120 {
			_ = w.HashedFrame(record, 1)
		}
	}); n != 0 {
		t.Errorf("two seconds of frames made %v allocations", n)
	}
}

// mendChecksums lets the fuzzer's changes reach the parsers behind the checksums.
func mendChecksums(file []byte) []byte {
	file = slices.Clone(file)
	for rest := file[min(len(file), len(magic)+1):]; len(rest) > 0; {
		c := cursor.Cursor{Rest: rest[1:]}
		c.Uvarint()
		c.Bytes(c.UvarintUpTo(maxChunk))
		summed := rest[:len(rest)-len(c.Rest)]
		sum := c.Bytes(crc32.Size)
		if c.Failed {
			break
		}
		binary.LittleEndian.PutUint32(sum, crc32.ChecksumIEEE(summed))
		rest = c.Rest
	}
	return file
}

// inflated undoes a file's compression, through which a changed byte seldom passes.
func inflated(file []byte) []byte {
	plain := slices.Clone(file[:len(magic)+1])
	r := &Reader{in: bufio.NewReader(bytes.NewReader(file[len(plain):]))}
	for c, err := r.readChunk(); err == nil; c, err = r.readChunk() {
		body, _ := r.unpack(c)
		plain = append(cursor.AppendUvarints(append(plain, c.kind), c.frame, uint64(len(body))), body...)
		plain = append(plain, make([]byte, crc32.Size)...)
	}
	return mendChecksums(plain)
}

func FuzzReader(f *testing.F) {
	f.Add(sample(f))
	f.Add(inflated(sample(f)))
	f.Fuzz(func(_ *testing.T, file []byte) {
		r, err := NewReader(bytes.NewReader(mendChecksums(file)))
		if err != nil {
			return
		}
		for _, err := range r.Inputs() {
			if err != nil {
				break
			}
		}
		_, _ = r.SeekFrame(1050)
		for _, err := range r.Frames() {
			if err != nil {
				break
			}
		}
	})
}
