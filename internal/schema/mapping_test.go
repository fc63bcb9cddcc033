package schema

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
)

func layoutOf[T any](t testing.TB, opts ...Option) *Layout {
	t.Helper()
	l, err := Compile(reflect.TypeFor[T](), opts...)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func mappingOf(t testing.TB, from, to *Layout, scope Scope) *Mapping {
	t.Helper()
	m, err := NewMapping(from.Schema(), to.Schema(), scope)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// expectMapped converts a value, and compares the result and then the paths of its misfits with some text.
func expectMapped[To, From any](t *testing.T, scope Scope, value From, want string) {
	t.Helper()
	from, to := layoutOf[From](t), layoutOf[To](t)
	m := mappingOf(t, from, to, scope)
	var src, dst Row
	var got To
	var converted, checked []string
	from.Pack(&src, Value(&value))
	m.Convert(&dst, src, func(misfit Misfit) { converted = append(converted, misfit.Path) })
	m.Check(src, func(misfit Misfit) { checked = append(checked, misfit.Path) })
	to.Unpack(Value(&got), dst)
	if text := fmt.Sprintf("%+v %v", got, converted); text != want {
		t.Errorf("%+v became %s, want %s", value, text, want)
	}
	if !reflect.DeepEqual(checked, converted) || len(converted) > 0 && !m.Narrows() {
		t.Errorf("%+v: Convert reported %v, Check %v, and Narrows is %v", value, converted, checked, m.Narrows())
	}
}

func TestNumbersKeepTheirValueOrAreReported(t *testing.T) {
	expectMapped[int64](t, SentFields, int8(-5), "-5 []")
	expectMapped[uint8](t, SentFields, int8(-5), "0 [Value]")
	expectMapped[int8](t, SentFields, int64(-129), "-128 [Value]")
	expectMapped[int64](t, SentFields, uint64(1<<63-1), "9223372036854775807 []")
	expectMapped[int64](t, SentFields, uint64(1<<63), "9223372036854775807 [Value]")
	expectMapped[float32](t, SentFields, 1e300, "3.4028235e+38 [Value]")
	type tenth32 struct {
		V float32 `wire:"range=0..0.1"`
	}
	type tenth64 struct {
		V float64 `wire:"range=0..0.1"`
	}
	expectMapped[tenth64](t, SentFields, tenth32{0.1}, "{V:0.1} []")
	type radians struct {
		A float64 `wire:"angle"`
		B uint8   `wire:"angle"`
	}
	type degrees struct {
		A float32 `wire:"angle,range=0..360"`
		B int16   `wire:"angle"`
	}
	expectMapped[degrees](t, SentFields, radians{math.Pi / 2, 192}, "{A:90 B:-16384} []")
}

type oldSlot struct {
	Count uint8
	Tags  []struct{ N uint8 }
	Price uint8
	Curse bool `wire:"server"`
}

type newSlot struct {
	Price uint16 `wire:"owner"`
	Curse bool
	Count uint16
	Tags  []struct {
		N     uint16 `wire:"owner"`
		Shiny bool   `wire:"default=true"`
	}
	Luck int8 `wire:"server,default=7"`
}

func TestAFieldOfAnElementMayChangeItsAudience(t *testing.T) {
	old := []oldSlot{{1, []struct{ N uint8 }{{4}}, 2, true}}
	expectMapped[[]newSlot](t, SentFields, old, "[{Price:2 Curse:false Count:1 Tags:[{N:4 Shiny:true}] Luck:0}] []")
	expectMapped[[]newSlot](t, AllFields, old, "[{Price:2 Curse:true Count:1 Tags:[{N:4 Shiny:true}] Luck:7}] []")
	expectMapped[[]oldSlot](t, SentFields, []newSlot{{Price: 300, Count: 2, Curse: true}}, "[{Count:2 Tags:[] Price:255 Curse:false}] [Value[].Price]")
}

func TestMapsMatchByKey(t *testing.T) {
	type xy struct{ X, Y int16 }
	type yx struct{ Y, X int8 }
	expectMapped[map[yx]newSlot](t, SentFields, map[xy]oldSlot{{1, 2}: {Price: 1}, {2, -1}: {Price: 2}, {300, 0}: {Price: 3}},
		"map[{Y:-1 X:2}:{Price:2 Curse:false Count:0 Tags:[] Luck:0} {Y:2 X:1}:{Price:1 Curse:false Count:0 Tags:[] Luck:0}] [Value[key].X]")
}

func TestChangesSayWhatAConversionDrops(t *testing.T) {
	type was struct {
		Slots [3]oldSlot
		Seed  uint64 `wire:"server"`
	}
	type is struct{ Slots [2]oldSlot }
	var dropped []string
	for _, change := range mappingOf(t, layoutOf[was](t), layoutOf[is](t), AllFields).Changes() {
		if change.To == "" {
			dropped = append(dropped, change.Path)
		}
	}
	if got := fmt.Sprint(dropped); got != "[Slots[].Count Slots[].Price Slots[].Curse Seed Slots[].Tags]" {
		t.Errorf("dropped %s", got)
	}
}

// build makes a struct of fields such as "Name uint8 max=3".
func build(t testing.TB, fields string) *Layout {
	t.Helper()
	types := map[string]reflect.Type{
		"uint8": reflect.TypeFor[uint8](), "int32": reflect.TypeFor[int32](), "float32": reflect.TypeFor[float32](), "bool": reflect.TypeFor[bool](),
		"string": reflect.TypeFor[string](), "[]uint8": reflect.TypeFor[[]uint8](), "[2]uint8": reflect.TypeFor[[2]uint8](), "[3]uint8": reflect.TypeFor[[3]uint8](),
		"[]bool": reflect.TypeFor[[]bool](), "point": reflect.TypeFor[struct{ X, Y uint8 }](), "map": reflect.TypeFor[map[uint8]uint8](),
		"map2": reflect.TypeFor[map[struct{ Value, Y uint8 }]uint8](),
	}
	var list []reflect.StructField
	for field := range strings.SplitSeq(fields, "; ") {
		words := append(strings.Fields(field), "")
		list = append(list, reflect.StructField{Name: words[0], Type: types[words[1]], Tag: reflect.StructTag(`wire:"` + words[2] + `"`)})
	}
	l, err := Compile(reflect.StructOf(list))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestWhichDifferencesConflict(t *testing.T) {
	for _, c := range []struct{ was, is, want string }{
		{"A uint8", "A float32", "changed kind"},
		{"A uint8", "A bool", "changed kind"},
		{"A bool", "A bool pulse", "changed kind"},
		{"A uint8", "A point", "changed kind"},
		{"A [2]uint8", "A []uint8", "changed kind"},
		{"A string", "A []uint8", "changed kind"},
		{"A []bool", "A []uint8", "changed kind"},
		{"A map", "A []uint8", "changed kind"},
		{"A map", "A map2", "changed kind"},
		{"A uint8", "A int32 range=0..9,owner,lerp", ""},

		{"A bool; HP uint8; Z bool", "A bool; Health uint8 range=0..9; Z bool", "renamed"},
		{"A bool; HP uint8; Z bool", "Z bool; A bool; Health uint8", "renamed"},
		{"A bool; Pos point", "A bool; Place point", "renamed"},
		{"Name string; A bool", "A bool; Title string", "renamed"},
		{"HitPoints uint8; A bool", "A bool; Hit_points int32", "renamed"},
		{"HP uint8 default=5", "Health uint8 default=5", "renamed"},
		{"A bool; HP uint8; Z bool", "A bool; Health uint8 name=HP; Z bool", ""},
		{"A bool; HP uint8; Z bool", "A bool; Mana uint8 default=0; Z bool", ""},
		{"A bool; HP uint8; Z bool", "A bool; Mana float32; Z bool", ""},
		{"A bool; HP uint8; Z bool", "A bool; Z bool; Mana uint8", ""},
		{"A bool; HP uint8; Z bool", "A bool; Secret uint8 server; Z bool", ""},
		{"Slots [2]uint8; HP uint8", "Slots [3]uint8", ""},
	} {
		was, is := build(t, c.was).Schema(), build(t, c.is).Schema()
		for _, pair := range [][2]*Schema{{was, is}, {is, was}} {
			_, err := NewMapping(pair[0], pair[1], SentFields)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q and %q: got %v, want %q", c.was, c.is, err, c.want)
			}
		}
	}
}

func TestDefaultsAreCheckedAndLeaveTheHashAlone(t *testing.T) {
	type fields struct {
		N    uint8 `wire:"range=1..9"`
		B    bool  `wire:"pulse"`
		S    string
		List []float32
	}
	for path, tag := range map[string]string{"N": "default=10", "B": "default=true", "S": "max=2,default=abc", "List": "default=x"} {
		if _, err := Compile(reflect.TypeFor[fields](), Tag(path, tag)); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s with %s: got %v", path, tag, err)
		}
	}
	tagged := layoutOf[fields](t, Tag("N", "default=9"), Tag("S", "default=abc"), Tag("List", "default"))
	if tagged.Hash() != layoutOf[fields](t).Hash() {
		t.Error("a default changed the hash")
	}
}

func TestAMergeKeepsWhatItsEditorCannotSee(t *testing.T) {
	type oldChest struct{ Slots map[uint8]oldSlot }
	type newChest struct{ Slots map[uint16]newSlot }
	own, theirs := layoutOf[oldChest](t), layoutOf[newChest](t)
	down, up := mappingOf(t, theirs, own, SentFields), mappingOf(t, own, theirs, SentFields)
	truth := newChest{map[uint16]newSlot{1: {Price: 300, Curse: true}, 2: {Curse: true}, 900: {Count: 9}}}
	var base, local, seen, edited, merged Row
	var chest oldChest
	theirs.Pack(&base, Value(&truth))
	down.Convert(&local, base, nil)
	up.Convert(&seen, local, nil)
	own.Unpack(Value(&chest), local)
	chest.Slots[0] = oldSlot{Count: 5}
	chest.Slots[1] = oldSlot{Count: 6, Price: chest.Slots[1].Price}
	delete(chest.Slots, 2)
	own.Pack(&local, Value(&chest))
	up.Convert(&edited, local, nil)
	up.Merge(&merged, base, seen, edited)
	theirs.Unpack(Value(&truth), merged)
	if got := fmt.Sprint(truth); got != "{map[0:{0 false 5 [] 0} 1:{300 true 6 [] 0} 900:{0 false 9 [] 0}]}" {
		t.Errorf("got %s", got)
	}
}

type fuzzed struct {
	Pos   [3]float32 `wire:"range=-9..9,step=1/8,pos"`
	Turn  [4]float32 `wire:"quat"`
	Aim   uint8      `wire:"angle"`
	Level int16      `wire:"range=-10..90,step=10,default=20"`
	Name  string     `wire:"max=9,default=anon"`
	Slots []newSlot  `wire:"max=4"`
	Index map[string]oldSlot
}

// FuzzOutline does with any outline all that a client and a server do with the other's.
func FuzzOutline(f *testing.F) {
	own := layoutOf[fuzzed](f)
	value := fuzzed{Name: "ada", Slots: make([]newSlot, 2), Index: map[string]oldSlot{"a": {Count: 1}, "b": {}}}
	for _, l := range []*Layout{own, layoutOf[fuzzed](f, Tag("Slots[].Count", "-"), Tag("Index[].Price", "owner"), Tag("Pos", "range=0..1"), Tag("Name", "max=3,default"))} {
		var outline, message Writer
		l.WriteOutline(&outline)
		l.Encode(&message, Value(&value))
		f.Add(outline.Bytes(), message.Bytes())
	}
	f.Fuzz(func(t *testing.T, outline, message []byte) {
		var r Reader
		r.Reset(outline)
		theirs := ReadOutline(&r)
		if theirs == nil {
			return
		}
		_, down := NewMapping(theirs, own.Schema(), SentFields)
		check, up := NewMapping(own.Schema(), theirs, SentFields)
		if (down == nil) != (up == nil) {
			t.Fatalf("one way gave %v, and the other %v", down, up)
		}
		adapted, err := own.Adapted(theirs, "")
		if up != nil || err != nil {
			return
		}
		var sent, local, seen, edited, merged Row
		own.Pack(&local, Value(&value))
		check.Narrows()
		check.Check(local, nil)
		r.Reset(message)
		if theirs.Decode(&r, &sent) != nil {
			return
		}
		toOwn, _ := NewMapping(theirs, adapted.Schema(), SentFields)
		toTheirs, _ := NewMapping(adapted.Schema(), theirs, SentFields)
		toOwn.Convert(&local, sent, nil)
		for i, blob := range local.Blobs {
			if !adapted.ValidBlob(i, blob) {
				t.Fatalf("blob %d is malformed", i)
			}
		}
		var got fuzzed
		adapted.Unpack(Value(&got), local)
		if got.Level < -10 || got.Level > 90 || len(got.Name) > 9 || len(got.Slots) > 4 {
			t.Fatalf("%+v is outside its tags", got)
		}
		toTheirs.Convert(&seen, local, nil)
		adapted.Pack(&local, Value(&value))
		toTheirs.Convert(&edited, local, nil)
		toTheirs.Merge(&merged, sent, seen, edited)
		var w Writer
		theirs.EncodeDelta(&w, sent, merged)
		for i := range toTheirs.Sources() {
			theirs.EncodeField(&w, i, merged)
		}
		theirs.SentByClient()
	})
}
