package schema_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/wire"
)

func TestStreamsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var w wire.Writer
	for range 500 {
		w.Reset()
		var checks []func(*wire.Reader) bool
		for range random.IntN(40) {
			v, n := random.Uint64()>>random.IntN(65), random.IntN(65)
			text := bytes.Repeat([]byte{byte(v), byte(n), 0xFF}, n/8)
			switch before := w.Len(); random.IntN(6) {
			case 0:
				w.WriteBits(v, n)
				checks = append(checks, func(r *wire.Reader) bool { return r.ReadBits(n) == v&(1<<n-1) })
			case 1:
				w.WriteUvarint(v)
				want(t, "size", w.Len()-before, schema.UvarintBits(v))
				checks = append(checks, func(r *wire.Reader) bool { return r.ReadUvarint() == v })
			case 2:
				w.WriteVarint(-int64(v))
				checks = append(checks, func(r *wire.Reader) bool { return r.ReadVarint() == -int64(v) })
			case 3:
				w.WriteBytes(text)
				checks = append(checks, func(r *wire.Reader) bool { return bytes.Equal(r.ReadBytes(nil, len(text)), text) })
			case 4:
				w.WriteString(string(text))
				checks = append(checks, func(r *wire.Reader) bool { return r.ReadString(99) == string(text) })
			default:
				w.WriteBits(math.MaxUint64, n)
				w.Truncate(before)
			}
		}
		r := reader(&w)
		for _, check := range checks {
			want(t, "read back", check(r), true)
		}
		want(t, "padding", r.Remaining(), -w.Len()&7)
		want(t, "padding bits", r.ReadBits(r.Remaining()), 0)
		want(t, "error", r.Err(), nil)
	}
}

// These are the examples in docs/protocol/values.md.
func TestDocumentedBits(t *testing.T) {
	for v, text := range map[uint64]string{0: "01", 1: "02", 2: "06", 3: "0e", 5: "24", 255: "983f"} {
		var w wire.Writer
		w.WriteUvarint(v)
		want(t, "varint", hex.EncodeToString(w.Bytes()), text)
	}
	want(t, "largest", schema.UvarintBits(math.MaxUint64), 76)
	var w wire.Writer
	compile[Soldier](t).Encode(&w, &Soldier{X: 1, Y: 512, Health: 100, Weapon: 3, Crouched: true})
	want(t, "soldier", hex.EncodeToString(w.Bytes()), "4000008080e409")
}

func TestReaderErrorsStick(t *testing.T) {
	var w wire.Writer
	w.WriteString("hello")
	w.WriteBits(0xFF, 8)
	r := reader(&w)
	want(t, "text", r.ReadString(4), "")
	want(t, "after the error", r.ReadBits(3), 0)
	want(t, "too long", errors.Is(r.Err(), wire.ErrTooLong), true)

	w.Reset()
	w.WriteUvarint(1 << 30)
	r = reader(&w)
	want(t, "allocations for a false length", allocs.Count(t, func() {
		r.Reset(w.Bytes())
		r.ReadBytes(nil, math.MaxInt32)
	}), 0)
	want(t, "short", errors.Is(r.Err(), wire.ErrShort), true)

	r.Reset(make([]byte, 20))
	r.ReadUvarint()
	want(t, "invalid", errors.Is(r.Err(), wire.ErrInvalid), true)
}

func FuzzReader(f *testing.F) {
	f.Add([]byte{0x98, 0x3F, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	f.Fuzz(func(t *testing.T, data []byte) {
		var r wire.Reader
		var w wire.Writer
		r.Reset(data)
		w.WriteUvarint(r.ReadUvarint())
		w.WriteVarint(r.ReadVarint())
		w.WriteString(r.ReadString(9))
		w.WriteBytes(r.ReadBytes(nil, 99))
		for n := min(r.Remaining(), 61); n > 0; n = min(r.Remaining(), 61) {
			w.WriteBits(r.ReadBits(n), n)
		}
		if r.Err() == nil && !bytes.Equal(w.Bytes(), data) {
			t.Fatalf("%x was written back as %x", data, w.Bytes())
		}
	})
}

func TestReadUpToRefusesANumberOverItsLimit(t *testing.T) {
	var w wire.Writer
	w.WriteUvarint(7)
	for limit, want := range map[int64]error{8: nil, 7: nil, 6: wire.ErrInvalid, -1: wire.ErrInvalid} {
		var r wire.Reader
		r.Reset(w.Bytes())
		if n := r.ReadUpTo(limit); !errors.Is(r.Err(), want) || (n == 7) != (want == nil) {
			t.Errorf("up to %d it read %d, with %v", limit, n, r.Err())
		}
	}
}
