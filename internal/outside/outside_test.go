package outside_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/big"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/outside"
)

func roundTrip[T any](t *testing.T, value T) (back T, leftOut []string) {
	t.Helper()
	encoded, leftOut, err := outside.Handles{}.Encode(&value)
	if err == nil {
		_, err = outside.Handles{}.Decode(encoded, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back, leftOut
}

type node struct {
	next  *node
	cells map[[2]int8]float32
}

func TestAnyDataComesBackAsItWas(t *testing.T) {
	type everything struct {
		node
		Floats     [3]float64
		Raw        string
		Bytes      []byte
		Empty, Nil []int
		Big        *big.Int
		Address    netip.Addr
		When       time.Time
		Row        []any
		id         uint64
		Flag       *bool
		Root       complex64
	}
	value := everything{
		node:   node{&node{}, map[[2]int8]float32{{1, -1}: 0.1, {}: 0}},
		Floats: [3]float64{math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64},
		Raw:    "\xff\x00é", Bytes: []byte{0, 255}, Empty: []int{}, Big: new(big.Int).Lsh(big.NewInt(-3), 100),
		Address: netip.MustParseAddr("::1"), When: time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC),
		Row: []any{nil, 0, int64(1) << 60, map[string]any{"a": false}}, id: math.MaxUint64, Flag: new(false), Root: 1i,
	}
	back, leftOut := roundTrip(t, value)
	if !reflect.DeepEqual(back, value) || !math.Signbit(back.Floats[1]) || leftOut != nil {
		t.Errorf("got %+v without %v, want %+v", back, leftOut, value)
	}
	if back, _ := roundTrip(t, math.NaN()); !math.IsNaN(back) {
		t.Errorf("NaN came back as %v", back)
	}
}

func TestAnErrorStillMatchesWhatItWrapped(t *testing.T) {
	_, missing := os.Open(filepath.Join(t.TempDir(), "absent"))
	err := errors.Join(missing, fmt.Errorf("reading: %w", io.EOF))
	back, _ := roundTrip(t, err)
	if back.Error() != err.Error() || !errors.Is(back, io.EOF) || !errors.Is(back, fs.ErrNotExist) || errors.Is(back, fs.ErrExist) {
		t.Errorf("got %#v", back)
	}
}

func TestWhatIsNotDataIsNamed(t *testing.T) {
	type cache struct {
		lock sync.Mutex
		hits map[string]int
	}
	type result struct {
		N      int
		Cache  *cache
		Any    any
		done   func()
		Secret string `json:"-"`
	}
	back, leftOut := roundTrip(t, result{1, &cache{hits: map[string]int{}}, node{}, func() {}, "key"})
	back.Cache.lock.Lock()
	defer back.Cache.lock.Unlock()
	if back.N != 1 || back.Secret != "" || back.done != nil || fmt.Sprint(leftOut) != "[cache.hits result.Any result.done]" {
		t.Errorf("got %+v without %v", back, leftOut)
	}
	loop := &node{}
	loop.next = loop
	for want, value := range map[string]any{"node.next contains itself": loop, "Reply is a chan": &struct{ Reply chan int }{make(chan int)}} {
		if _, _, err := (outside.Handles{}).Encode(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	for _, encoded := range []string{``, `7`, `[]`, `{"A":[]}`, `{"A":"300"}`, `{"M":[[["[]uint8","AA=="],"1"]]}`, `{"M":["x"]}`, `{"S":["int","1"]}`} {
		var target struct {
			A int8
			M map[any]int
			S fmt.Stringer
		}
		if _, err := (outside.Handles{}).Decode([]byte(encoded), &target); err == nil {
			t.Errorf("%s gave %+v", encoded, target)
		}
	}
}

func TestOnlyWhatAssignmentCopiesWholeIsFlat(t *testing.T) {
	type plain struct {
		name string
		at   [2]float32
	}
	for value, want := range map[any]bool{
		&plain{name: "a", at: [2]float32{1, 2}}: true, new(struct{}): true, new(node): false, new([]int): false, new([1]*int): false, new(any): false,
		new(time.Time): false, new(sync.Mutex): false, new(struct{ _ int }): false,
		new(struct {
			N int `json:"-"`
		}): false,
	} {
		if typ := reflect.TypeOf(value).Elem(); outside.IsFlat(typ) != want {
			t.Errorf("%v: flat is %v", typ, !want)
		}
	}
}
