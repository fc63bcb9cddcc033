package faults

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/wire"
)

func TestTheLedgerHoldsEachChannelToItsPromise(t *testing.T) {
	for _, c := range []struct {
		delivery         inspect.Delivery
		taken            string // of the messages a, b and c
		refused, overdue bool
	}{
		{inspect.Ordered, "abc", false, false},
		{inspect.Ordered, "ab", false, true},
		{inspect.Ordered, "ac", true, true},
		{inspect.Ordered, "abcc", true, false},
		{inspect.Unordered, "cab", false, false},
		{inspect.Unordered, "ca", false, true},
		{inspect.Unordered, "cc", true, true},
		{inspect.Sequenced, "b", false, false},
		{inspect.Sequenced, "ba", true, false},
		{inspect.Unreliable, "ca", false, false},
		{inspect.Unreliable, "aa", true, false},
		{inspect.Unreliable, "x", true, false},
	} {
		var book ledger
		var err error
		for i, body := range []byte("abc" + c.taken) {
			err = book.note(&inspect.Message{Sent: i < 3, Name: "m", Delivery: c.delivery, Body: []byte{body}}, 1)
		}
		if late := book.overdue(2, 2); (err != nil) != c.refused || (late != nil) != c.overdue {
			t.Errorf("%+v: got %v and %v", c, err, late)
		}
	}
}

func TestAStateIsTheServersExactOrQuantisedAndWithoutSecrets(t *testing.T) {
	type thing struct {
		X    float32 `wire:"range=0..9,step=1"`
		Hand string  `wire:"owner"`
		Key  uint8   `wire:"server"`
	}
	codec, err := wire.Compile[thing]()
	if err != nil {
		t.Fatal(err)
	}
	pack := func(v thing) (row wire.Row) { codec.Pack(&row, &v); return row }
	const owner, stranger = 1, 2
	truth := newTruth()
	truth.ticked = true
	truth.note(&inspect.Entity{ID: 1, Type: &inspect.Type{Schema: codec.Schema()}, Row: pack(thing{2.25, "ace", 7}), Owner: owner})
	for _, c := range []struct {
		held thing
		peer uint32
		want Invariant
	}{
		{thing{2.25, "ace", 0}, owner, ""},
		{thing{2, "", 0}, stranger, ""},
		{thing{3, "", 0}, stranger, Truth},
		{thing{2.25, "", 0}, owner, Truth},
		{thing{2, "ace", 0}, stranger, Secrecy},
		{thing{2.25, "ace", 7}, owner, Secrecy},
	} {
		if got, _ := truth.live[0].compare(&truth.live[0].states[0], pack(c.held), holder{peer: c.peer}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestALaterOutageDoesNotHideOneThatExplainsAnEnd(t *testing.T) {
	const s = time.Second
	var past trouble
	past.cut(0, 29*s)
	past.cut(40*s, 0)
	if !past.explains(53*s, 25*s) || past.explains(90*s, 25*s) {
		t.Error("a client that woke after its window may try for one more, and no longer")
	}
}

func TestAnOutageExplainsAnEndUntilAStoppedGameHasRun(t *testing.T) {
	const s = time.Second
	var past trouble
	past.cut(0, 17*s)
	past.disturb(5*s, 50*s)
	past.cut(30*s, 0)
	past.cut(45*s, 0)
	if !past.explains(56*s, 15*s) {
		t.Error("short outages hid the long one before them")
	}
	past.disturb(100*s, 30*s)
	past.cut(110*s, 0)
	if past.explains(131*s, 15*s) {
		t.Error("the long outage still explains an end after the game has run")
	}
}
