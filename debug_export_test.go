package tickwire

import (
	"reflect"
	"testing"

	"github.com/tickwire/tickwire/guard"
)

// ForgeTool makes a player's client believe that it is a tool.
func ForgeTool(c *Client) { c.config.Tool = true }

// ForgeClaims sends any figures and corrections, asked for or not.
func ForgeClaims(c *Client, figures ClientClaims, corrections ...Correction) {
	_ = c.postDebug(appendDebug(nil, debugClaims, &claimsMessage{Figures: figures, Corrections: corrections}))
}

// Watched reports whether the room is doing any work for a watcher.
func Watched(r *Room) bool {
	for _, c := range r.conns {
		if c.probe != nil {
			return true
		}
	}
	return false
}

// RunDebugHooks does all that a tick does for the debugger's sake, if every client sent
// a command, broke a rule and was sent a message on it.
//
//go:noinline
func RunDebugHooks(r *Room) {
	r.meddling.undoIfAlone(r)
	r.observer.observe()
	r.observer.noteSpent(0)
	for _, c := range r.conns {
		c.countMessage(true, firstTypeID, nil)
		c.countMessage(false, firstTypeID, nil)
		r.observer.noteCommand(c.peer, r.game.decls[0], nil, "")
		r.observer.noteViolation(c.peer, guard.Violation{}, guard.Ignore)
	}
}

func FuzzParseDebug(f *testing.F) {
	f.Add(appendDebug(nil, 0, &claimsMessage{Corrections: []Correction{{Type: "a"}}, Drawn: []drawnAnswer{{Positions: []placed{{}}}}})[1:])
	f.Add(appendDebug(nil, 0, &watchReport{Report: DebugReport{Census: map[string]int{"a": 1}, Peers: []PeerReport{{}}, Events: []DebugEvent{{}}}})[1:])
	f.Add(appendDebug(nil, 0, &DebugControl{Action: "net", Scale: 0.5})[1:])
	f.Fuzz(func(t *testing.T, body []byte) {
		roundTrip[claimsMessage](t, body)
		roundTrip[watchReport](t, body)
		roundTrip[watchRequest](t, body)
		roundTrip[DebugControl](t, body)
		roundTrip[drawnQuestion](t, body)
	})
}

func roundTrip[T any](t *testing.T, body []byte) {
	if first, ok := parseDebug[T](body); ok {
		if second, ok := parseDebug[T](appendDebug(nil, 0, &first)[1:]); !ok || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v", first, second)
		}
	}
}
