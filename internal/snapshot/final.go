package snapshot

import "github.com/tickwire/tickwire/internal/cursor"

// The last snapshot may take finalBytes, in parts of finalPart.
const (
	finalBytes = 64 << 10
	finalPart  = 1000
)

// Finish puts a last snapshot, of the latest commit, into the stream. It is not to be planned
// again, and any Needs are met once the client has drawn that snapshot.
func (v *Viewer) Finish() {
	v.final, v.seeds = true, seeds{}
	v.plan.next, v.plan.candidates = 0, 1 // as if the last had not fitted, so that this goes by priority
	v.Plan(finalBytes, finalPart)
	for {
		part, ok := v.NextPart(nil, v.sent.nextSequence)
		if !ok {
			break
		}
		v.openStream().addItem(append(cursor.AppendUvarints(nil, itemPart, uint64(len(part))), part...))
	}
	v.openStream().ending = true
}

// Ended reports that all of the last snapshot has arrived.
func (r *Receiver) Ended() bool { return r.stream.ended }

// SeekEnd makes the drawn moment the one at which every entity is as last described.
func (r *Receiver) SeekEnd() {
	if r.drewEnd {
		return
	}
	r.drewEnd = true
	r.settled, r.extrapolation = r.newest, 0
	r.exactChanges++
	r.view.Tick, r.view.Fraction = max(r.view.Tick, r.Newest()), 0
	r.moment = max(r.moment, momentOf(r.newest+maxLag/4, 0))
	r.release()
}
