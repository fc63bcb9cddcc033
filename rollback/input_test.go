package rollback

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

type taunt struct {
	Text string
	Aim  float64
}

type heard struct {
	Longest int
	Aim     float64
}

var taunts = Game[heard, taunt]{Step: func(s *heard, f *Frame[taunt]) {
	s.Longest = max(s.Longest, len(f.Inputs[0].Text))
	s.Aim += f.Inputs[0].Aim
}}

func TestAStepGetsNoCutStringAndNoInfinity(t *testing.T) {
	var now time.Duration
	s, err := New(taunts, Config{Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	_ = s.Update(taunt{}, taunt{}) // this starts the match
	for _, in := range []taunt{{Text: strings.Repeat("x", 1025)}, {"ha", math.Inf(1)}} {
		for range 20 {
			now += 20 * time.Millisecond
			err := s.Update(in, taunt{})
			if refused := errors.Is(err, ErrTooManyOrders) && strings.Contains(err.Error(), "field Text"); refused != (len(in.Text) > 2) {
				t.Fatalf("a text of %d bytes gave %v", len(in.Text), err)
			}
		}
	}
	if got := *s.State(); got != (heard{Longest: 2}) {
		t.Errorf("the steps got %+v", got)
	}
}

func TestAStoredInfinityPlaysBack(t *testing.T) {
	codec, err := schema.Compile(reflect.TypeFor[taunt](), wire.Limit(1024))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	var record wire.Writer
	frameinput.NewCoder(codec, 1).Encode(&record, []value{value(&taunt{Aim: math.Inf(1)})}, 1)
	header := replay.Header{Kind: replay.KindRollback, Players: 1, Schemas: map[string]*wire.Schema{replay.InputSchema: codec.Schema()}}
	w, err := replay.NewWriter(&file, header)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(w.Frame(record.Bytes()), w.Close())
	reader, unreadable := replay.NewReader(&file)
	if err != nil || unreadable != nil {
		t.Fatal(err, unreadable)
	}
	playback, err := NewPlayback(taunts, reader)
	if err != nil {
		t.Fatal(err)
	}
	if err := playback.Step(); err != nil || !math.IsInf(playback.State().Aim, 1) {
		t.Errorf("got %+v and %v", *playback.State(), err)
	}
}
