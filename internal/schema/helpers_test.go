package schema_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

type (
	vec2  struct{ X, Y float32 }
	vec3  [3]float32
	quat  struct{ X, Y, Z, W float32 }
	level uint16
)

type item struct {
	Kind  uint8    `wire:"bits=3"`
	Wear  float32  `wire:"range=0..1,bits=6,lerp"`
	Notes []string `wire:"max=2,each=5"`
	cache int      `wire:"-"`
}

// deck has its own encoding, and memory that a copy must not share.
type deck struct{ cards []uint8 }

func (d *deck) EncodeWire(w *wire.Writer) {
	for _, card := range d.cards {
		w.WriteBits(uint64(card)<<1|1, 7)
	}
	w.WriteBool(false)
}

func (d *deck) DecodeWire(r *wire.Reader) error {
	for d.cards = d.cards[:0]; r.ReadBool(); {
		if d.cards = append(d.cards, uint8(r.ReadBits(6))); d.cards[len(d.cards)-1] > 51 {
			return errors.New("no such card")
		}
	}
	return nil
}

// everything has a field of each sort.
type everything struct {
	Flag    bool
	Small   int8
	Level   level `wire:"range=1..60"`
	Signed  int32 `wire:"range=-100..50,step=5"`
	Plain   int
	Big     uint64
	Raw     float64
	Limited float32    `wire:"range=-5..5"`
	Pos     vec2       `wire:"range=-300..700,step=0.01,pos,snap=50"`
	Stick   [2]float32 `wire:"range=-1..1,bits=7"`
	Offset  float64    `wire:"range=0.3..9.9,step=0.7"`
	Facing  float32    `wire:"angle,bits=11"`
	Dial    uint8      `wire:"angle"`
	Spin    quat       `wire:"quat"`
	Look    vec3       `wire:"unit,bits=6"`
	Wind    [2]float64 `wire:"unit"`
	Fire    bool       `wire:"pulse"`
	Ammo    uint8      `wire:"owner"`
	Secret  int16      `wire:"server"`
	Name    string     `wire:"max=6"`
	Items   []item     `wire:"max=3"`
	Data    []byte     `wire:"max=300"`
	Plans   []uint16   `wire:"server,max=4"`
	Deck    deck       `wire:"max=4"`
}

func compile[T any](t testing.TB, opts ...wire.Option) *codec[T] {
	t.Helper()
	c, err := wire.Compile[T](opts...)
	if err != nil {
		t.Fatal(err)
	}
	layout, _ := schema.Compile(reflect.TypeFor[T](), opts...)
	return &codec[T]{c, layout}
}

func reader(w *wire.Writer) *wire.Reader {
	r := new(wire.Reader)
	r.Reset(w.Bytes())
	return r
}

func want[T comparable](t testing.TB, what string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Fatalf("%s = %v, want %v", what, got, expected)
	}
}

func near[F float32 | float64](t *testing.T, what string, got F, expected, within float64) {
	t.Helper()
	if !(math.Abs(float64(got)-expected) <= within) {
		t.Fatalf("%s = %v, want %v ± %v", what, got, expected, within)
	}
}

func same[T any](t testing.TB, c *codec[T], what string, a, b *T) {
	t.Helper()
	if !c.Equal(a, b) {
		t.Fatalf("%s: %v", what, c.Diff(a, b, true))
	}
}

// randomValue fills every field, often out of range, too long or not a number.
// It uses no arithmetic that differs between processors.
func randomValue(random *rand.Rand) *everything {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case !v.CanSet():
		case v.CanInt():
			v.SetInt(int64(int32(random.Uint32()) >> random.Uint32N(32)))
		case v.CanUint():
			v.SetUint(random.Uint64() >> random.Uint32N(64))
		case v.CanFloat() && random.Uint32N(30) == 0:
			v.SetFloat([]float64{0, math.NaN(), math.Inf(1), math.Inf(-1), 1e30, math.Copysign(0, -1)}[random.Uint32N(6)])
		case v.CanFloat():
			v.SetFloat(math.Ldexp(float64(int32(random.Uint32())), int(random.Uint32N(11))-31))
		case v.Kind() == reflect.Bool:
			v.SetBool(random.Uint32N(2) == 0)
		case v.Kind() == reflect.String:
			v.SetString(string([]rune("aé世🙂bcd")[random.Uint32N(8):]))
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		default:
			if n := int(random.Uint32N(6)); v.Kind() == reflect.Slice {
				v.Set(reflect.MakeSlice(v.Type(), n, n))
			}
			for i := range v.Len() {
				fill(v.Index(i))
			}
		}
	}
	v := new(everything)
	fill(reflect.ValueOf(v).Elem())
	for range random.Uint32N(7) {
		v.Deck.cards = append(v.Deck.cards, uint8(random.Uint32N(52)))
	}
	return v
}

type Soldier struct {
	X, Y     float32 `wire:"range=0..<1024,step=1/64,pos"`
	Facing   float32 `wire:"angle"`
	Health   uint8   `wire:"range=0..127"`
	Weapon   uint8   `wire:"bits=4"`
	Crouched bool
}
