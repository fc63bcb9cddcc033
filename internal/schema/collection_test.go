package schema_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

type gem struct {
	Cut   uint8 `wire:"bits=5"`
	Curse uint8 `wire:"server"`
	Worth uint8 `wire:"owner"`
}

type loot struct {
	Name  string  `wire:"max=20"`
	Count uint16  `wire:"range=0..999"`
	Wear  float32 `wire:"range=0..1,step=1/64,lerp"`
	Price uint32  `wire:"owner"`
	Seed  string  `wire:"server"`
	Gems  []gem
	Runes map[int8]gem
}

type spot struct {
	X, Y int16
	Room string
}

type hoard struct {
	Gold   uint32
	Slots  []loot
	Chest  map[uint16]loot
	Vault  map[string]loot `wire:"owner"`
	Plans  map[bool]loot   `wire:"server"`
	Marks  map[spot]struct{}
	Flags  []bool
	Levels []uint16 `wire:"bits=9"`
	Title  string
	Deck   []deck
}

func randomLoot(random *rand.Rand) loot {
	newGem := func() gem { return gem{uint8(random.IntN(32)), uint8(1 + random.IntN(9)), uint8(1 + random.IntN(9))} }
	l := loot{
		Name: fmt.Sprint("thing ", random.IntN(1e6)), Count: uint16(random.IntN(1000)), Wear: float32(random.IntN(65)) / 64,
		Price: 1 + random.Uint32N(99), Seed: fmt.Sprint(random.IntN(99)), Runes: map[int8]gem{},
	}
	if random.IntN(40) == 0 {
		l.Wear = random.Float32()
	}
	for range random.IntN(3) {
		l.Gems, l.Runes[int8(random.IntN(9)-4)] = append(l.Gems, newGem()), newGem()
	}
	return l
}

func editSlice[V any](random *rand.Rand, s []V, fresh V) []V {
	i, j := random.IntN(len(s)+1), random.IntN(len(s)+1)
	switch step := random.IntN(40); {
	case step == 0:
		return nil
	case step < 20 || max(i, j) == len(s):
		return slices.Insert(s, i, fresh)
	case step < 27:
		return slices.Delete(s, i, i+1)
	case step < 34:
		s[i], s[j] = s[j], s[i]
	default:
		s[i] = fresh
	}
	return s
}

// edit makes a few changes to a hoard whose maps are made.
func (h *hoard) edit(random *rand.Rand) {
	for range random.IntN(4) {
		key, fresh := uint16(random.IntN(30)), randomLoot(random)
		h.Slots = editSlice(random, h.Slots, fresh)
		h.Flags = editSlice(random, h.Flags, key%2 == 0)
		h.Levels = editSlice(random, h.Levels, key)
		h.Deck = editSlice(random, h.Deck, deck{[]uint8{uint8(key)}})
		h.Title = string(editSlice(random, []byte(h.Title), byte('a'+key%3)))
		if was, ok := h.Chest[key]; ok && random.IntN(2) == 0 {
			was.Count, was.Gems = fresh.Count, editSlice(random, was.Gems, gem{1, 2, 3})
			h.Chest[key] = was
		} else {
			h.Chest[key] = randomLoot(random)
		}
		delete(h.Chest, uint16(random.IntN(60)))
		h.Vault[fmt.Sprint("long name ", key%5)], h.Plans[key%2 == 0] = randomLoot(random), randomLoot(random)
		h.Marks[spot{int16(key%3) - 1, int16(key % 2), fresh.Seed[:1]}] = struct{}{}
		h.Gold += uint32(key % 2)
	}
}

func hoards(c *codec[hoard], seed uint64, n int) func(func(*hoard) bool) {
	return func(yield func(*hoard) bool) {
		random, h := rand.New(rand.NewPCG(seed, 1)), new(hoard)
		c.Clamp(h)
		for i := 0; i < n && yield(h); i++ {
			h.edit(random)
		}
	}
}

// without returns a hoard as it is sent, less its server fields and perhaps its owner's.
func (h *hoard) without(c *codec[hoard], owner bool) *hoard {
	out := new(hoard)
	c.Copy(out, h)
	hideGem := func(g gem) gem {
		if g.Curse = 0; owner {
			g.Worth = 0
		}
		return g
	}
	hide := func(l loot) loot {
		if l.Seed = ""; owner {
			l.Price = 0
		}
		for i, g := range l.Gems {
			l.Gems[i] = hideGem(g)
		}
		for k, g := range l.Runes {
			l.Runes[k] = hideGem(g)
		}
		return l
	}
	for i, l := range out.Slots {
		out.Slots[i] = hide(l)
	}
	for k, l := range out.Chest {
		out.Chest[k] = hide(l)
	}
	for k, l := range out.Vault {
		out.Vault[k] = hide(l)
	}
	if clear(out.Plans); owner {
		clear(out.Vault)
	}
	return out
}

func TestCollectionsSurviveEachEncoding(t *testing.T) {
	c := compile[hoard](t)
	described, _ := c.Schema().MarshalBinary()
	parsed, err := wire.ParseSchema(described)
	if err != nil || parsed.Hash() != c.Schema().Hash() {
		t.Fatal(err)
	}
	// Each destination is used again, so that anything stale shows.
	var copied, unpacked, decoded, base, followed hoard
	var row, read wire.Row
	for h := range hoards(c, 1, 120) {
		c.Pack(&row, h)
		c.Unpack(&unpacked, row)
		want(t, "unpacked", fmt.Sprint(unpacked), fmt.Sprint(*h))

		var w wire.Writer
		c.EncodeExact(&w, h)
		want(t, "error", c.DecodeExact(reader(&w), &copied), nil)
		want(t, "decoded exactly", fmt.Sprint(copied), fmt.Sprint(*h))

		sent := h.without(c, false)
		c.Quantize(sent)
		w.Reset()
		c.Encode(&w, h)
		c.Copy(&decoded, h)
		clear(decoded.Plans)
		want(t, "error", c.Decode(reader(&w), &decoded), nil)
		same(t, c, "decoded", &decoded, sent)
		want(t, "error", parsed.Decode(reader(&w), &read), nil)
		c.Unpack(&decoded, read)
		same(t, c, "decoded with no type", &decoded, sent)

		w.Reset()
		c.EncodeDelta(&w, &base, h)
		want(t, "error", c.DecodeDelta(reader(&w), &followed, &followed), nil)
		same(t, c, "by deltas", &followed, sent)
		want(t, "the digests agree", c.layout.Digest(schema.Value(h)) == c.layout.Digest(schema.Value(&base)), c.Equal(h, &base))
		c.Copy(&base, h)
		want(t, "copied", fmt.Sprint(base), fmt.Sprint(*h))
	}
}

func TestNoBitOfABlobDependsOnAFieldThatItsAudienceMayNotSee(t *testing.T) {
	c := compile[hoard](t)
	var all, shown wire.Row
	var got hoard
	for h := range hoards(c, 2, 60) {
		for _, stranger := range []bool{false, true} {
			c.Pack(&all, h)
			c.Pack(&shown, h.without(c, stranger))
			c.Unpack(&got, all)
			for i, b := range c.Schema().Blobs() {
				if b.Server || b.Owner && stranger {
					all.Blobs[i] = ""
				} else {
					want(t, b.Path, all.Blobs[i], shown.Blobs[i])
				}
			}
			c.Unpack(&got, all)
			same(t, c, "with blobs hidden", &got, h.without(c, stranger))
		}
	}
}

func patched(t testing.TB, b *wire.Blob, old, next string) (bits int) {
	t.Helper()
	var w wire.Writer
	b.WritePatch(&w, old, next)
	r := reader(&w)
	if got := b.ReadPatch(r, old, len(next)); got != next || r.Err() != nil || r.Remaining() > 7 {
		t.Fatalf("%s: %v: patched %s\nto %s\nnot %s", b.Path, r.Err(), b.Format(old), b.Format(got), b.Format(next))
	}
	return w.Len()
}

func TestAPatchLeadsFromAnyValueToAnyOther(t *testing.T) {
	c := compile[hoard](t)
	random := rand.New(rand.NewPCG(3, 3))
	var rows []wire.Row
	var encodings [][]byte
	for h := range hoards(c, 3, 300) {
		var row wire.Row
		var w wire.Writer
		c.Pack(&row, h)
		c.Encode(&w, h)
		rows, encodings = append(rows, row), append(encodings, w.Bytes())
		for _, from := range []int{max(len(rows)-2, 0), random.IntN(len(rows))} {
			for i := range row.Blobs {
				patched(t, &c.Schema().Blobs()[i], rows[from].Blobs[i], row.Blobs[i])
			}
			var patch wire.Writer
			c.Schema().WritePatch(&patch, encodings[from], w.Bytes())
			want(t, "the whole is patched", bytes.Equal(c.Schema().ReadPatch(reader(&patch), encodings[from], len(w.Bytes())), w.Bytes()), true)
		}
	}
}

func TestAnEditCostsAboutItsOwnSize(t *testing.T) {
	c := compile[hoard](t)
	random := rand.New(rand.NewPCG(4, 4))
	h := hoard{Chest: map[uint16]loot{}}
	for i := range 3000 {
		l := randomLoot(random)
		l.Wear = 0.5
		h.Slots, h.Chest[uint16(2*i)] = append(h.Slots, l), l
		h.Flags, h.Levels = append(h.Flags, random.IntN(2) == 0), append(h.Levels, uint16(random.IntN(512)))
	}
	long := loot{Gems: make([]gem, 500)}
	for i := range long.Gems {
		long.Gems[i].Cut = uint8(random.IntN(32))
	}
	h.Chest[7] = long
	fresh := loot{Name: "a new thing", Count: 5} // 15 bytes
	for _, e := range []struct {
		name, path string
		most       int
		edit       func(h *hoard)
	}{
		{"a swap", "Slots", 25, func(h *hoard) { h.Slots[100], h.Slots[2900] = h.Slots[2900], h.Slots[100] }},
		{"an insert", "Slots", 20, func(h *hoard) { h.Slots = slices.Insert(h.Slots, 1000, fresh) }},
		{"a removal", "Slots", 4, func(h *hoard) { h.Slots = slices.Delete(h.Slots, 1000, 1001) }},
		{"a queue's step", "Slots", 20, func(h *hoard) { h.Slots = append(h.Slots[1:], fresh) }},
		{"a field", "Slots", 7, func(h *hoard) { h.Slots[1000].Count++ }},
		{"a value off its steps", "Slots", 10, func(h *hoard) { h.Slots[1000].Wear = 0.123 }},
		{"a new key", "Chest", 22, func(h *hoard) { h.Chest[1001] = fresh }},
		{"three deleted keys", "Chest", 12, func(h *hoard) { delete(h.Chest, 10); delete(h.Chest, 2000); delete(h.Chest, 4000) }},
		{"a slice in a map", "Chest", 12, func(h *hoard) {
			delete(h.Chest, 2)
			h.Chest[7] = loot{Gems: slices.Insert(h.Chest[7].Gems, 200, gem{Cut: 1})}
		}},
		{"a bool", "Flags", 5, func(h *hoard) { h.Flags = slices.Insert(h.Flags, 1000, true) }},
		{"runs of 9-bit numbers", "Levels", 20, func(h *hoard) {
			h.Levels = slices.Delete(slices.Insert(h.Levels, 2000, 1, 2, 3, 4), 500, 550)
		}},
	} {
		var next hoard
		var was, is wire.Row
		c.Copy(&next, &h)
		e.edit(&next)
		c.Pack(&was, &h)
		c.Pack(&is, &next)
		i := slices.IndexFunc(c.Schema().Blobs(), func(b wire.Blob) bool { return b.Path == e.path })
		if size := (patched(t, &c.Schema().Blobs()[i], was.Blobs[i], is.Blobs[i]) + 7) / 8; size > e.most {
			t.Errorf("%s takes %d bytes, over %d", e.name, size, e.most)
		}
	}
}

func TestAMapIsCodedInTheOrderOfItsKeys(t *testing.T) {
	c := compile[map[spot]bool](t)
	m := map[spot]bool{{1, -1, "a"}: true, {-1, 5, ""}: true, {1, -1, "B"}: false, {1, -2, "z"}: true}
	var row wire.Row
	c.Pack(&row, &m)
	want(t, "the row", c.Schema().Blobs()[0].Format(row.Blobs[0]),
		`map[{X:-1 Y:5 Room:""}:true {X:1 Y:-2 Room:"z"}:true {X:1 Y:-1 Room:"B"}:false {X:1 Y:-1 Room:"a"}:true]`)
	other := maps.Clone(m)
	delete(other, spot{-1, 5, ""})
	other[spot{1, -2, "z"}] = false
	want(t, "the differences", fmt.Sprint(c.Diff(&m, &other, true)),
		`[has(Value[{X:-1 Y:5 Room:""}]): true != false Value[{X:1 Y:-2 Room:"z"}]: true != false]`)
}

func TestAMapIsHeldToItsTags(t *testing.T) {
	type scores struct {
		By map[string]uint8 `wire:"max=2,each=3,range=0..9"`
	}
	c := compile[scores](t)
	s := scores{map[string]uint8{"c": 1, "b": 20, "a": 3, "aaaa": 4}}
	var w wire.Writer
	var sent scores
	want(t, "anything is clamped", c.Encode(&w, &s) > 0, true)
	want(t, "error", c.Decode(reader(&w), &sent), nil)
	var said []string
	c.layout.ClampEach(schema.Value(&s), func(m schema.Misfit) { said = append(said, m.String()[:strings.Index(m.String(), ",")]) })
	want(t, "clamped, and sent", fmt.Sprint(s, sent), "{map[a:3 b:9]} {map[a:3 b:9]}")
	want(t, "reports", strings.Join(said, "; "), "field By[key] has length 4; field By[] is 20; field By has length 3")
}

func TestAMapBlendsByKey(t *testing.T) {
	type dot struct {
		X    float32 `wire:"range=0..100,step=1,lerp"`
		Name string
	}
	c := compile[map[int]dot](t)
	v := &struct{ a, b, mid map[int]dot }{a: map[int]dot{1: {10, "one"}, 2: {20, "two"}}, b: map[int]dot{2: {40, "two"}, 3: {60, "six"}}}
	c.Blend(&v.mid, &v.a, &v.b, 0.5)
	want(t, "half way", fmt.Sprint(v.mid), "map[1:{10 one} 2:{30 two}]")
	want(t, "the distance", c.Distance(&v.a, &v.b), 20)
}

func TestEditsLeadFromOneSliceToAnother(t *testing.T) {
	collection, err := compile[hoard](t).layout.Collection(reflect.TypeFor[[]uint16]())
	want(t, "error", err, nil)
	random := rand.New(rand.NewPCG(5, 5))
	var list []uint16
	for round := range uint16(2000) {
		was, steps := slices.Clone(list), 0
		for range 1 + round%2*3 {
			list = editSlice(random, list, uint16(random.IntN(20)))
		}
		mirror := slices.Clone(was)
		collection.Edits(schema.Value(&was), schema.Value(&list), func(e schema.Edit) {
			i := *(*int)(e.Key)
			if steps++; e.Old != nil {
				want(t, "the old element", *(*uint16)(e.Old), mirror[i])
				mirror = slices.Delete(mirror, i, i+1)
			}
			if e.New != nil {
				mirror = slices.Insert(mirror, i, *(*uint16)(e.New))
			}
		})
		want(t, "the mirror", fmt.Sprint(mirror), fmt.Sprint(list))
		if round%2 == 0 && len(list) > 0 && steps > 2 {
			t.Fatalf("%d steps from %v to %v", steps, was, list)
		}
	}
}

// FuzzCollections takes any bytes as a patch, as a blob and as a message.
func FuzzCollections(f *testing.F) {
	c := compile[hoard](f)
	var was, is wire.Row
	var whole wire.Writer
	for h := range hoards(c, 6, 8) {
		was, is = is, wire.Row{}
		c.Pack(&is, h)
		whole.Reset()
		c.Encode(&whole, h)
	}
	blobs := c.Schema().Blobs()
	for i := range blobs {
		var w wire.Writer
		blobs[i].WritePatch(&w, was.Blobs[i], is.Blobs[i])
		f.Add(uint8(i), w.Bytes())
		f.Add(uint8(i), []byte(is.Blobs[i]))
	}
	f.Add(uint8(0), whole.Bytes())
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		const limit = 4000
		i := int(which) % len(blobs)
		var r wire.Reader
		r.Reset(data)
		got := blobs[i].ReadPatch(&r, was.Blobs[i], limit)
		if len(got) > limit || !c.Schema().ValidBlob(i, got) {
			t.Fatalf("a patch made %x", got)
		}
		patched(t, &blobs[i], is.Blobs[i], got)
		r.Reset(data)
		if got := c.Schema().ReadPatch(&r, whole.Bytes(), limit); r.Err() == nil && len(got) > limit {
			t.Fatalf("a patch made %d bytes", len(got))
		}

		var h hoard
		row := wire.Row{Blobs: slices.Clone(was.Blobs)}
		c.Unpack(&h, row)
		row.Blobs[i] = string(data)
		c.Unpack(&h, row)
		c.Clamp(&h) // Decode leaves the server's fields as they are
		r.Reset(data)
		if c.Decode(&r, &h) == nil {
			want(t, "values out of range", c.Clamp(&h), 0)
		}
	})
}

func FuzzPatchOfBytes(f *testing.F) {
	text := strings.Repeat("the quick brown fox jumps over the lazy dog ", 3)
	f.Add(text, "A"+text[20:70]+"!"+text[:50])
	f.Add("", text)
	f.Add(text, "")
	b := &compile[string](f).Schema().Blobs()[0]
	f.Fuzz(func(t *testing.T, old, next string) {
		if bits := patched(t, b, old, next); bits > 8*len(next)+80 {
			t.Fatalf("%d bits for %d bytes", bits, len(next))
		}
	})
}
