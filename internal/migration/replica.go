package migration

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/link"
)

// replica is a standby's copy of the journal.
type replica struct {
	whole
	// tried says that the driver has loaded a checkpoint of this room.
	tried bool

	// The feed comes from source. Its records follow on from the copy once one has had a checkpoint.
	source   drive.ID
	id       edition
	link     *link.Link
	heardAt  time.Duration
	transfer transfer
	// size counts the bytes since the feed's last checkpoint, and is zero before its first.
	size int
}

func (c *Council) takeRecords(from *contact, id edition, packet []byte) {
	r := &c.replica
	if c.phase > Heir || c.standbys == 0 {
		return
	}
	if r.id.before(id) && from.id == c.roster.Host && id.Term == c.roster.Term && c.roster.lists(c.self) {
		*r = replica{whole: r.whole, tried: r.tried, source: from.id, id: id, link: newLink()}
	}
	if r.link == nil || from.id != r.source || id != r.id {
		return
	}
	r.heardAt = c.now
	receive(r.link, c.now, packet)
	for _, piece, ok := r.link.Next(); ok; _, piece, ok = r.link.Next() {
		// No acknowledgement has left yet, so the host never counts a record that fails.
		if !c.takePiece(piece) {
			c.Decline()
			return
		}
	}
}

func (c *Council) takePiece(piece []byte) (ok bool) {
	r := &c.replica
	t := &r.transfer
	if !t.pending() {
		*t, ok = readHeader(piece, &c.history)
		return ok && (t.mark != 0 || r.size+t.size <= maxRecord)
	}
	if ok = c.deflater.unpack(t, piece); !ok || t.pending() {
		return ok
	}
	record, err := new(journal.After(t.base)).Read(t.data)
	if err != nil || (record.Checkpoint == nil) != (t.mark == 0) || !r.admits(record) {
		return false
	}
	if record.Checkpoint != nil {
		c.history.add(t.mark, record.Checkpoint)
		r.size = 0
	}
	r.add(record, t.mark)
	r.size += t.size
	*t = transfer{}
	return true
}

// admits reports whether a record follows on from the copy, and keeps it within bounds. Its size as
// sent does not say, since a checkpoint may refer to one block many times.
func (r *replica) admits(record journal.Record) bool {
	if record.Checkpoint != nil {
		return record.Checkpoint.Size() <= maxRecord
	}
	return r.size > 0 && len(r.record.Frames)+len(record.Frames) <= journal.MaxFrames
}

func (c *Council) tendReplica() {
	r := &c.replica
	if r.link != nil {
		c.flush(r.source, r.id, r.link)
	}
	if c.phase == Guest && !c.counts(c.self) {
		*r = replica{id: r.id, tried: r.tried}
		c.history = history{}
	}
}

// Standby reports whether the node is a member that could take over.
func (c *Council) Standby() bool { return c.phase <= Loading && c.standbys > 0 && c.member(c.self) }

// Votes reports whether another node is a standby, or is being voted in, and is heard.
func (c *Council) Votes(id drive.ID) bool {
	f := c.feeds.to(id)
	return c.hears(id) && (c.member(id) || f != nil && f.stage == proposed)
}

// Standbys counts a host's.
func (c *Council) Standbys() int {
	if c.phase != Hosting {
		return 0
	}
	return len(membersOf(c.view())) - 1
}

// Untried reports that the driver should see whether it can load the Journal's checkpoint, and
// then call Tried or Decline.
func (c *Council) Untried() bool { return !c.replica.tried && c.replica.record.Checkpoint != nil }

// Tried says that it can.
func (c *Council) Tried() { c.replica.tried = true }

// Journal returns a standby's copy, which must not be changed.
func (c *Council) Journal() journal.Record { return c.replica.record }

// Decline says that the node cannot host this room, and gives up its seat for good.
func (c *Council) Decline() {
	c.standbys = 0
	c.replica, c.history = replica{}, history{}
	c.enter(Guest)
}
