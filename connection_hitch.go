package tickwire

import "time"

const (
	// A hitch is a gap of hitchTime between a client's acks, or of hitchSnapshots
	// snapshots if that is longer. Its effects last for hitchRecovery.
	hitchTime      = 500 * time.Millisecond
	hitchSnapshots = 3
	hitchRecovery  = 2 * time.Second
)

// hitches notices stalls of the client, the network or the room itself. After one, an
// honest client draws an old world and its commands arrive in a bunch.
type hitches struct {
	acked                bool // since the last beat
	ackedAt, recoveredAt time.Duration
	// steady says that there is no hitch to excuse the client on this beat.
	steady bool
}

func (c *connection) watchHitches() {
	h, r := &c.hitches, c.room
	longest := max(hitchTime, hitchSnapshots*time.Duration(c.snapshotEvery)*r.interval())
	if h.ackedAt != 0 && r.now-h.ackedAt > longest {
		h.recoveredAt = r.now + hitchRecovery
	}
	if h.acked {
		h.acked, h.ackedAt = false, r.now
	}
	h.steady = r.now >= h.recoveredAt
}
