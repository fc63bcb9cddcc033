package membership

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// LeastPatience is the shortest roll call that can win a casting vote.
	LeastPatience = 500 * time.Millisecond
	// A roll call that is not repeated for this long starts again.
	rollCallLife = 500 * time.Millisecond
	maxRollCalls = 2 * MaxSeats
	maxGroups    = 64
)

// Call names one member's roll call in one view.
type Call struct {
	Group  uint32
	View   uint64
	Caller drive.ID
}

// Request keeps a roll call going, or answers one.
type Request struct {
	Call
	// Objection says that a member of the other side is still there.
	Objection bool
	// Patience, if set, claims the casting vote once there has been no objection for so long.
	Patience time.Duration
}

// Notice is how a roll call stands. It goes to every node.
type Notice struct {
	Call
	Arbiter uint64
	// Holder is who has the casting vote of that view or a later one, or zero.
	Holder drive.ID
}

// Arbiter gives each view's casting vote to one member at most. It runs where all can reach
// it, as on a relay, and knows nothing of the seats.
type Arbiter struct {
	// ID must be new whenever the arbiter starts without its memory, and not zero.
	ID      uint64
	granted []Call // the latest of each group
	calls   []rollCall
}

type rollCall struct {
	Call
	unansweredSince, repeatedAt time.Duration
}

// Receive takes a request, and returns any notice for all nodes.
func (a *Arbiter) Receive(now time.Duration, request Request) (Notice, bool) {
	a.calls = slices.DeleteFunc(a.calls, func(c rollCall) bool { return now-c.repeatedAt > rollCallLife })
	at := slices.IndexFunc(a.calls, func(c rollCall) bool { return c.Call == request.Call })
	if request.Objection {
		if at >= 0 {
			a.calls[at].unansweredSince = now
		}
		return Notice{}, false
	}
	notice := Notice{Call: request.Call, Arbiter: a.ID}
	last := slices.IndexFunc(a.granted, func(c Call) bool { return c.Group == request.Group })
	switch {
	case last >= 0 && a.granted[last].View >= request.View:
		notice.Holder = a.granted[last].Caller
		if notice.Holder == request.Caller && a.granted[last].View > request.View {
			return Notice{}, false // a late request, which must not read as a grant
		}
	case at >= 0:
		a.calls[at].repeatedAt = now
		unanswered := now - a.calls[at].unansweredSince
		if request.Patience > 0 && unanswered >= max(request.Patience, LeastPatience) && a.grant(request.Call, last) {
			notice.Holder = request.Caller
		}
	case len(a.calls) < maxRollCalls:
		a.calls = append(a.calls, rollCall{request.Call, now, now})
	}
	return notice, true
}

// grant records a casting vote in place of its group's last, if there is room.
func (a *Arbiter) grant(call Call, last int) bool {
	switch {
	case last >= 0:
		a.granted[last] = call
	case len(a.granted) < maxGroups:
		a.granted = append(a.granted, call)
	default:
		return false
	}
	return true
}
