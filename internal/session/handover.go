package session

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

// A handover moves rooms from a Giver's gate to a Taker's, through the store that they share.
//
//	giver                              taker
//	                        <- ask
//	offer ->                           loads each room on trial, as it plays on
//	                        <- ready
//	has clients connect to the taker
//	stops, writes the last records
//	cut ->                             loads those, and decides
//	                        <- taken   claims the rooms, and runs them
//
// The decision is a register in the store. The taker writes that it has the rooms, or a giver that
// has lost patience writes that it has not, and the first write stands. So neither needs the other's word.

// ReservedPrefix starts the names in a store that are no room's.
const ReservedPrefix = "tickwire:"

const (
	registerPrefix = ReservedPrefix + "handover:"
	// stepTimeout bounds the wait for each signal, while the rooms play on.
	stepTimeout = time.Minute
	// undecided is what a register holds at first.
	undecided = "undecided"
	// storeRetry is the pause before a decision that the store failed is tried again.
	storeRetry = 100 * time.Millisecond
)

var (
	errNoStore  = errors.New("a handover needs Config.Store, with the same store on both servers")
	errStopping = errors.New("the server is stopping")
)

// Signal is a message between the two. Builds that differ exchange it: add fields, and rename none.
type Signal struct {
	Step string `json:"step"`
	// Rooms is those asked for, where none means all, then those offered, and then those cut.
	Rooms []string `json:"rooms,omitempty"`
	// Endpoints, SamePort and Register are for ready. SamePort says that the taker will have the
	// giver's port, and then Endpoints lists only those on other ports.
	Endpoints []token.Endpoint `json:"endpoints,omitempty"`
	SamePort  bool             `json:"same_port,omitempty"`
	Register  string           `json:"register,omitempty"`
	// Sessions is for ready too. It has the handles of those that can connect in advance.
	Sessions []uint64 `json:"sessions,omitempty"`
	// Failure is why, for failed.
	Failure string `json:"failure,omitempty"`
}

// The steps. A taker's taken or failed is its last word, and comes after its last use of the register.
const (
	stepAsk    = "ask"
	stepOffer  = "offer"
	stepReady  = "ready"
	stepCut    = "cut"
	stepTaken  = "taken"
	stepFailed = "failed"
)

// Link is what a driver does for one side of a handover.
type Link interface {
	// Send sends a signal to the other side, in order.
	Send(Signal)
	// End comes once, last. With nil the rooms have moved, and otherwise the giver has them still.
	End(error)
}

// Side is a Giver or a Taker.
type Side interface {
	Receive(Signal)
	// Fail calls the handover off, if it is not too late, as when the link has broken.
	Fail(error)
}

// tender is a Side, or what is left to do after one, as its gate sees it.
type tender interface {
	// tend moves it on, and reports whether it is over.
	tend() (over bool)
	callOff(error)
}

// register is one side's use of the decision. Its gate's lock guards it.
type register struct {
	gate *Gate
	name string
	// claim, if set, was made in advance.
	claim   save.Claim
	busy    bool
	retryAt time.Duration
	// verdict is stepTaken or stepFailed, once it is known.
	verdict string
}

// run runs an operation off the gate's lock, and then what follows under it.
func (r *register) run(operation func(context.Context) error, then func(error)) {
	g := r.gate
	r.busy = true
	g.cfg.GoStore(func() {
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		defer cancel()
		err := operation(ctx)
		g.lock()
		defer g.mu.Unlock()
		r.busy = false
		then(err)
		g.tendHandovers()
	})
}

// propose tries to settle the verdict, unless that is under way. A claim voids the other side's, so
// a value that is read and then written back under one claim is the only one that either will ever see.
func (r *register) propose(verdict string) {
	g, claim := r.gate, r.claim
	if r.busy || g.now < r.retryAt {
		return
	}
	r.claim = nil
	r.run(func(ctx context.Context) (err error) {
		if claim != nil {
			return claim.Replace(ctx, []byte(verdict))
		}
		if claim, err = g.cfg.Store.Claim(ctx, r.name); err != nil {
			return err
		}
		records, err := g.cfg.Store.Read(ctx, r.name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err == nil && string(records[0]) != undecided {
			verdict = string(records[0])
		}
		return claim.Replace(ctx, []byte(verdict))
	}, func(err error) {
		if err == nil {
			r.verdict = verdict
			return
		}
		if r.retryAt == 0 && !errors.Is(err, save.ErrClaimed) {
			g.cfg.Log.Error("a handover waits for the store to say who has the rooms", "err", err)
		}
		// Two that keep voiding each other's claims must fall out of step.
		r.retryAt = g.now + time.Duration(randomID(g.cfg.Rand)%uint64(storeRetry))
	})
}

// remove is for when neither side will look again. One that stays is only a few bytes.
func (r *register) remove() {
	r.claim = nil
	r.run(func(ctx context.Context) error {
		claim, err := r.gate.cfg.Store.Claim(ctx, r.name)
		if err != nil {
			return err
		}
		return claim.Delete(ctx)
	}, func(error) {})
}

func isReserved(name string) bool { return strings.HasPrefix(name, ReservedPrefix) }
