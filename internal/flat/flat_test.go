package flat

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
)

type padded struct {
	On    bool
	Wide  int
	small [3]struct {
		A uint8
		B int32
	}
	_ uint16
	F float32
	G [2]float64
}

func Example() {
	type ball struct {
		Live bool
		X    int16
	}
	layout, _ := Of(reflect.TypeFor[ball]())
	fmt.Printf("% x\n", layout.Append(nil, &ball{true, 258}))
	// Output: 01 02 01
}

func TestPaddingAndNaNsDoNotShow(t *testing.T) {
	layout, _ := Of(reflect.TypeFor[padded]())
	clean := padded{On: true, Wide: -2, F: float32(math.NaN()), G: [2]float64{math.NaN(), math.Inf(-1)}}
	clean.small[2].B = 7
	want := layout.Append(nil, &clean)

	dirty := new(padded)
	for i := range layout.memory(dirty) {
		layout.memory(dirty)[i] = 0xAA
	}
	if err := layout.Decode(dirty, want); err != nil {
		t.Fatal(err)
	}
	dirty.F, dirty.G[0] = math.Float32frombits(0xFFC00001), math.Float64frombits(0xFFF8000000000005)
	if got := layout.Append(nil, dirty); !bytes.Equal(got, want) || len(got) != 1+8+15+4+16 {
		t.Errorf("got %x, want %x", got, want)
	}
	if dirty.Wide != -2 || dirty.small != clean.small || !math.IsInf(dirty.G[1], -1) {
		t.Errorf("decoded %+v", dirty)
	}
}

func TestNamesTheFieldThatIsNotFlat(t *testing.T) {
	type world struct{ Units [2]struct{ path []int } }
	if _, err := Of(reflect.TypeFor[world]()); err == nil || !strings.Contains(err.Error(), "world.Units[].path") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	layout, _ := Of(reflect.TypeFor[padded]())
	f.Add(bytes.Repeat([]byte{0xFF}, layout.Size()))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second padded
		if layout.Decode(&first, data) != nil {
			return
		}
		once := layout.Append(nil, &first)
		if layout.Decode(&second, once) != nil || !bytes.Equal(layout.Append(nil, &second), once) || once[0] > 1 {
			t.Errorf("%x does not survive a round trip", once)
		}
	})
}
