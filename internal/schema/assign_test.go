package schema

import (
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"unsafe"
)

type pointerful struct {
	N     int
	Names [2]string
	List  []uint8
	Any   any          `wire:"-"`
	Map   map[int]bool `wire:"-"`
}

func TestValuesOfAnArraySurviveCollection(t *testing.T) {
	l, err := Compile(reflect.TypeFor[pointerful]())
	if err != nil {
		t.Fatal(err)
	}
	const word = unsafe.Sizeof(uintptr(0))
	if want := []uintptr{word, 3 * word, 5 * word, 9 * word, 10 * word}; !slices.Equal(l.pointers, want) {
		t.Fatalf("pointers at %v, want %v", l.pointers, want)
	}
	sample := func(i int) *pointerful {
		return &pointerful{i, [2]string{"a", strconv.Itoa(1000 + i)}, []uint8{uint8(i)}, &i, map[int]bool{i: true}}
	}
	values := unsafe.Slice((*pointerful)(l.NewArray(100)), 100)
	for i := range values {
		l.Assign(Value(&values[i]), Value(sample(i)))
	}
	runtime.GC()
	for i := range values {
		if !reflect.DeepEqual(&values[i], sample(i)) {
			t.Fatalf("value %d is %+v", i, values[i])
		}
		l.Zero(Value(&values[i]))
		if !reflect.DeepEqual(&values[i], (*pointerful)(l.New())) {
			t.Fatalf("value %d is %+v after Zero", i, values[i])
		}
	}
}
