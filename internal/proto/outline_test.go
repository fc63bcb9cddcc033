package proto

import (
	"reflect"
	"strconv"
	"testing"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

type outlined struct {
	X, Y  float32 `wire:"range=-9..9,step=1/8,pos"`
	Name  string  `wire:"default=anon"`
	Items map[uint8]struct {
		Count uint8
		Price uint16 `wire:"owner"`
	}
}

func declareOutlined(types ...reflect.Type) []*Decl {
	g := NewGame("outlined")
	g.Declare(KindEntity, "hero", func(*Decl) {}, types[0])
	g.Declare(KindRequest, "quote", func(*Decl) {}, types[0], types[len(types)-1])
	return g.Catalogue()
}

func outlinesOf(decls []*Decl) []byte {
	var w schema.Writer
	WriteOutlines(&w, decls)
	return w.Bytes()
}

// FuzzOutlines reads any outlines as a server does, and as a client does.
func FuzzOutlines(f *testing.F) {
	decls := declareOutlined(reflect.TypeFor[outlined](), reflect.TypeFor[[]string]())
	f.Add(outlinesOf(decls), []byte{1, 0, 0, 0})
	f.Add(outlinesOf(declareOutlined(reflect.TypeFor[struct{ Y, X float64 }]())), []byte{})
	f.Fuzz(func(t *testing.T, message, part []byte) {
		var r schema.Reader
		r.Reset(message)
		outlines := ReadOutlines(&r, decls)
		for i := 0; i < len(decls) && r.Err() == nil; i++ {
			d := decls[i]
			onServer, refusal := Compare(d, d.Own(), outlines[i])
			onClient, err := Compare(d, outlines[i], d.Own())
			if (refusal == nil) != (err == nil) {
				t.Fatalf("the server got %v, and the client %v", refusal, err)
			}
			if err != nil {
				continue
			}
			if n := len(onServer.Differences()); n > maxDifferences+1 {
				t.Fatalf("%d differences", n)
			}
			m := onClient.Mappings[0]
			receiver := snapshot.NewReceiver(snapshot.ReceiverConfig{Types: []snapshot.Type{{Schema: m.From(), Mapping: m}}})
			_, _ = receiver.Apply(1, part) // it may be anything but a panic
		}
	})
}

func TestTheSlackForOutlinesIsSharedByAMessage(t *testing.T) {
	own := declareOutlined(reflect.TypeFor[struct{ A uint8 }]())
	var r schema.Reader
	r.Reset(outlinesOf(declareOutlined(reflect.TypeFor[struct{ B [2000]bool }](), reflect.TypeFor[bool]())))
	outlines := ReadOutlines(&r, own)
	if r.Err() != nil || outlines[0].Schemas == nil || outlines[1].Schemas != nil {
		t.Errorf("of two outlines of over half the slack, read %t and %t: %v", outlines[0].Schemas != nil, outlines[1].Schemas != nil, r.Err())
	}
}

// BenchmarkOutlines times what one join of another build takes from a room.
func BenchmarkOutlines(b *testing.B) {
	own := declareOutlined(reflect.TypeFor[outlined]())[:1]
	var fields []reflect.StructField
	for i := range 3500 {
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: reflect.TypeFor[bool]()})
	}
	for name, theirs := range map[string]reflect.Type{"usual": reflect.TypeFor[struct{ Y, X float64 }](), "largest": reflect.StructOf(fields)} {
		message := outlinesOf(declareOutlined(theirs)[:1])
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var r schema.Reader
				r.Reset(message)
				c, err := Compare(own[0], own[0].Own(), ReadOutlines(&r, own)[0])
				if err != nil {
					b.Fatal(err)
				}
				c.Differences()
			}
		})
	}
}
