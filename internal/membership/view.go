// Package membership lets a few nodes agree on who is in their group, through crashes,
// restarts and partitions. It has no game, socket or clock in it.
//
// The group goes through numbered views. A [View] lists the seats and the process that
// holds each. The holders of its active seats are its members, and they choose the next view
// by single-decree Paxos (paxos.go). Each [Node] publishes one [Status], of which only the
// newest matters, so any may be lost, repeated or overtaken.
//
// A quorum is more than half of the members, with two refinements:
//
//   - A member that says goodbye leaves its last Status, and is no longer counted.
//   - Exactly half is enough for the one member to which the view's [Arbiter] has given the
//     view's casting vote. It gives that only when nobody answers its roll call.
//
// # Invariants
//
// These hold if nodes and arbiters may crash but do not lie, whatever the timers do:
//
//  1. No two nodes hold different views of one number, and a node's number only rises.
//  2. Only the members of view n choose view n+1.
//  3. Nothing that has forgotten a vote votes again. A new process has a new ID, and so is no
//     member until a view admits it. A restarted arbiter has a new ID too, and so breaks no
//     tie until a view names it.
//  4. A change is proposed only if a quorum wishes it, and an admission only if every member
//     that stays does (wish.go).
//
// One member that lies cannot unseat another while the rest are in touch: a node takes one
// member's word for a proposal or a later view only when it has no quorum without it (trust.go).
package membership

import (
	"math/bits"

	"github.com/tickwire/tickwire/internal/drive"
)

// MaxSeats is the most seats in a view.
const MaxSeats = 8

// State is how a seat is held.
type State uint8

// The states, from the most present to the least.
const (
	// Active makes the holder a member.
	Active State = iota
	// Idle keeps the seat for a holder that the members have stopped waiting for.
	Idle
	// Vacant means that the holder has left.
	Vacant
)

// Seat is one node's place in the group.
type Seat struct {
	// Holder is the process that has the seat, or last had it.
	Holder drive.ID
	State  State
	// Reason is why a seat is Vacant.
	Reason drive.Reason
	// Since is the number of the view in which the seat last changed.
	Since uint64
}

// View is the group at one time. The first has the number 1.
type View struct {
	Number uint64
	// Arbiter is the ID of the arbiter that may break a tie among this view's members.
	Arbiter uint64
	// Size is how many of Seats are in use. It never changes.
	Size  int
	Seats [MaxSeats]Seat
}

// SeatOf returns the seat of a member, or -1 for any other node.
func (v *View) SeatOf(node drive.ID) int {
	for i := range v.Size {
		if v.Seats[i].Holder == node && v.Seats[i].State == Active {
			return i
		}
	}
	return -1
}

// set has a bit for each of some seats.
type set uint8

func only(seat int) set         { return 1 << seat }
func (s set) has(seat int) bool { return s&only(seat) != 0 }
func (s set) count() int        { return bits.OnesCount8(uint8(s)) }
func (s set) first() int        { return bits.TrailingZeros8(uint8(s)) }

// below counts the seats before one.
func (s set) below(seat int) int { return (s & (only(seat) - 1)).count() }

// demotedIn returns the seats that another view idles or vacates.
func (v *View) demotedIn(next *View) (demoted set) {
	for i := range v.Size {
		if next.Seats[i].State > v.Seats[i].State {
			demoted |= only(i)
		}
	}
	return demoted
}

func (v *View) members() (members set) {
	for i := range v.Size {
		if v.Seats[i].State == Active {
			members |= only(i)
		}
	}
	return members
}
