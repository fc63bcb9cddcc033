package server

import "time"

const (
	// A hitch is a gap of hitchTime between a client's acks, or of hitchSnapshots
	// snapshots if that is longer. Its effects last for hitchRecovery.
	hitchTime      = 500 * time.Millisecond
	hitchSnapshots = 3
	hitchRecovery  = 2 * time.Second
)

// hitches notices stalls of the client, the network or the room itself. After one, an
// honest client draws an old world.
type hitches struct {
	acked                bool // since the last update
	ackedAt, recoveredAt time.Duration

	// One snapshot at a time is followed, to learn how fresh the client's world is: it
	// has one from freshAt. Acks alone cannot say, as congestion holds snapshots back.
	followed            uint64 // its packet, or zero
	followedAt, freshAt time.Duration
	// staleUntil ends the recovery from the last time that it had none for long.
	staleUntil time.Duration
	// backlogUntil ends the recovery from the last time that its messages had to wait.
	backlogUntil time.Duration
}

func (h *hitches) noteSnapshot(sequence uint64, now time.Duration) {
	if h.followed == 0 {
		h.followed, h.followedAt = sequence, now
	}
}

func (h *hitches) noteFate(sequence uint64, acked bool) {
	if h.acked = h.acked || acked; h.followed == 0 || sequence < h.followed {
		return
	}
	if acked && sequence == h.followed {
		h.freshAt = h.followedAt
	}
	if !acked || sequence == h.followed {
		h.followed = 0
	}
}

// explainsOldView reports whether a client may have been drawing an old world at a time.
func (h *hitches) explainsOldView(at time.Duration) bool {
	return at < max(h.recoveredAt, h.staleUntil)
}

func (c *Conn) watchHitches() {
	h, r := &c.hitches, c.Room
	longest := max(hitchTime, hitchSnapshots*time.Duration(c.snapshotEvery)*r.Interval())
	if h.ackedAt != 0 && r.Now-h.ackedAt > longest {
		h.recoveredAt = r.Now + hitchRecovery
	}
	if h.acked {
		h.acked, h.ackedAt = false, r.Now
	}
	// A press keeps its view until a tick takes it, which in a pause can be long after a hitch.
	halted := r.Scale*hitchTime.Seconds() < r.Interval().Seconds()
	if r.Now-h.freshAt > hitchRecovery || halted {
		// If a long delay ends now, inputs that were made under it are still on their way.
		h.staleUntil = max(h.staleUntil, r.Now+hitchRecovery+c.roundTrip)
	}
}
