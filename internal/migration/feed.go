package migration

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/link"
)

// This file is a host's side of the journal's stream.

const (
	// prompt is how long a record may take. A room is then less than a second ahead of its standby.
	prompt = 450 * time.Millisecond
	// A guest becomes a standby after so many prompt records in a row, and is dropped once it is
	// mostLate behind that pace.
	promptRecords = 4
	mostLate      = 600 * time.Millisecond
	// longestCopy is how long a guest has to become a standby, and shunTime how long it then waits
	// for another try.
	longestCopy, shunTime = time.Minute, 5 * time.Second
	// relayPenalty is added to the round trip of a guest that has no direct path, such as a browser.
	relayPenalty = time.Second

	nudgePeriod = 25 * time.Millisecond
	// mostQueued leaves the link's queue room for a piece.
	mostQueued = link.DefaultQueueBytes / 2
)

// feeds is a host's journal, and those that it goes to.
type feeds struct {
	list   []*feed
	latest whole
	// written counts the records, and durable those that every successor would have.
	written, durable uint64
	// eligible lists the guests that may hold the journal.
	eligible []drive.ID
	started  uint64
	heir     drive.ID
}

type stage uint8

const (
	// copying holds nothing up.
	copying stage = iota
	// From awaited on, each record waits for it.
	awaited
	// proposed lasts until the view changes, since the guest may be a member of the next.
	proposed
	seated
)

// feed is the stream to one guest. It carries one record at a time, with all that the guest lacks.
type feed struct {
	to    drive.ID
	id    edition
	stage stage
	since time.Duration

	link     *link.Link
	window   link.Window
	transfer transfer
	// The guest has a checkpoint and so many frames after it, or will have.
	mark   mark
	base   *journal.Checkpoint
	frames int
	// held and sending are counts of records.
	held, sending uint64

	sentAt, nudgeAt, judgedAt, late time.Duration
	promptly                        int
}

func (f *feed) busy() bool { return f.sending > f.held }

func (s *feeds) to(id drive.ID) *feed {
	for _, f := range s.list {
		if f.to == id {
			return f
		}
	}
	return nil
}

func newLink() *link.Link { return link.New(link.Config{Channels: []link.Mode{link.ReliableOrdered}}) }

// Host makes a Loading node the host, unless it has been voted out meanwhile.
func (c *Council) Host() bool {
	view := c.view()
	if !c.elected() {
		c.enter(Guest)
		return false
	}
	c.hosted = true
	c.enter(Hosting)
	c.replica = replica{}
	roster := rosterOf(view)
	roster.Version = 1
	c.publish(roster)
	c.feeds = feeds{eligible: roster.Standbys}
	for _, id := range roster.Standbys {
		f := c.startFeed(id, seated)
		if o := c.contact(id); o != nil && c.history.find(o.status.checkpoint) != nil {
			f.mark, f.base = o.status.checkpoint, c.history.find(o.status.checkpoint)
		}
	}
	return true
}

func (c *Council) startFeed(to drive.ID, stage stage) *feed {
	c.feeds.started++
	f := &feed{to: to, id: edition{c.roster.Term, c.feeds.started}, stage: stage, since: c.elapsed, link: newLink()}
	c.feeds.list = append(c.feeds.list, f)
	return f
}

// Write adds a record to the journal, and says which guests may hold it. Advance should follow.
func (c *Council) Write(record journal.Record, eligible []drive.ID) {
	s := &c.feeds
	s.written++
	s.eligible = eligible
	m := mark(c.roster.Term<<32 + s.written)
	s.latest.add(record, m)
	if record.Checkpoint != nil {
		c.history.add(m, record.Checkpoint)
	}
}

// Durable reports whether any successor would have every record. Once one waits for the last
// record it stays false, so that no other gets in the way.
func (c *Council) Durable() bool {
	return c.runsRoom() && c.feeds.durable == c.feeds.written && !c.heirWaits()
}

// fit reports whether a guest should be a standby, or go on becoming one.
func (c *Council) fit(id drive.ID) bool {
	if !c.hears(id) {
		return false
	}
	s, f := &c.contact(id).status, c.feeds.to(id)
	return s.fitness != declined && (!c.runsRoom() || f != nil && f.late <= mostLate && slices.Contains(c.feeds.eligible, id))
}

func (c *Council) tendFeeds() {
	s := &c.feeds
	if !c.runsRoom() {
		return
	}
	for _, f := range slices.Clone(s.list) {
		c.judge(f)
		c.promote(f)
	}
	if c.phase != HandingOver && c.allHold() {
		s.durable = s.written
	}
	if c.roster.Host == c.self && c.member(c.self) {
		c.recruit()
		c.listFeeds()
	}
	for _, f := range s.list {
		c.pump(f)
	}
}

// allHold reports whether every member has every record, and so has each guest that is awaited.
func (c *Council) allHold() bool {
	s := &c.feeds
	unfed := func(id drive.ID) bool { return id != c.self && s.to(id) == nil }
	behind := func(f *feed) bool { return f.stage >= awaited && f.held < s.written }
	return !slices.ContainsFunc(membersOf(c.view()), unfed) && !slices.ContainsFunc(s.list, behind)
}

// judge notes how a guest keeps up.
func (c *Council) judge(f *feed) {
	step, took := c.elapsed-f.judgedAt, c.elapsed-f.sentAt
	f.judgedAt = c.elapsed
	switch o := c.contact(f.to); {
	case !f.busy():
	case !f.transfer.pending() && f.link.Unacked() == 0:
		f.held, f.transfer = f.sending, transfer{}
		f.late = max(f.late-max(prompt-took, 0), 0)
		f.promptly++
		if took > prompt {
			f.promptly = 0
		}
	case took > prompt && f.stage >= awaited && o != nil && c.elapsed-o.heardAt < prompt/2:
		f.late += step // a silence is judged apart, as it may be this node's own
	}
}

// promote moves a guest towards a seat, or gives up on it.
func (c *Council) promote(f *feed) {
	o, age := c.contact(f.to), c.elapsed-f.since
	switch {
	case f.stage >= proposed:
	case o == nil || age > longestCopy || age > 2*silence && !c.fit(f.to) || !slices.Contains(c.feeds.eligible, f.to):
		c.drop(f)
	case !c.member(c.self) || c.phase == Leaving && len(membersOf(c.view())) > 1:
		c.drop(f)
	case o.status.fitness != ready || !c.fit(f.to):
		f.stage = copying
	case f.stage == copying && (f.promptly >= promptRecords || c.phase == Leaving):
		f.stage = awaited
	case f.stage == awaited && f.held >= c.feeds.durable:
		f.stage = proposed
	}
}

func (c *Council) drop(f *feed) {
	c.feeds.list = slices.DeleteFunc(c.feeds.list, func(other *feed) bool { return other == f })
	if o := c.contact(f.to); o != nil {
		o.shunnedUntil = c.elapsed + shunTime
	}
}

// seatFeeds follows a change of view.
func (c *Council) seatFeeds() {
	for _, f := range slices.Clone(c.feeds.list) {
		switch {
		case c.member(f.to):
			f.stage = seated
		case f.stage == seated:
			c.drop(f)
		case f.stage == proposed:
			f.stage = awaited
		}
	}
}

// recruit starts a feed to the nearest guest that may have one, if the room lacks a standby. It makes
// one copy at a time.
func (c *Council) recruit() {
	s := &c.feeds
	wanted := c.standbys
	if c.phase == Leaving {
		wanted = 1
	}
	if len(s.list) >= wanted || s.written == 0 || slices.ContainsFunc(s.list, func(f *feed) bool { return f.stage != seated }) {
		return
	}
	var best *contact
	var least time.Duration
	for _, o := range c.contacts {
		shunned := c.elapsed < o.shunnedUntil && c.phase != Leaving
		if o.session != open || !o.able || o.status.fitness == declined || shunned || s.to(o.id) != nil || !slices.Contains(s.eligible, o.id) {
			continue
		}
		cost, relayed := c.net.RoundTrip(o.id)
		if relayed {
			cost += relayPenalty
		}
		// Those that have failed before come last, so that each gets a turn.
		if cost += o.shunnedUntil; best == nil || cost < least {
			best, least = o, cost
		}
	}
	if best != nil {
		c.startFeed(best.id, copying)
	}
}

// listFeeds keeps the roster up to date.
func (c *Council) listFeeds() {
	if slices.EqualFunc(c.feeds.list, c.roster.Standbys, func(f *feed, id drive.ID) bool { return f.to == id }) {
		return
	}
	roster := Roster{edition: edition{c.roster.Term, c.roster.Version + 1}, Host: c.self}
	for _, f := range c.feeds.list {
		roster.Standbys = append(roster.Standbys, f.to)
	}
	c.publish(roster)
}

func (c *Council) pump(f *feed) {
	s := &c.feeds
	// A guest takes a feed only once it has seen itself listed, and then sends statuses.
	if !f.busy() && f.held < s.written && (s.heir == 0 || s.heir == f.to) && c.hears(f.to) {
		f.load(&s.latest)
		f.sending, f.sentAt = s.written, c.elapsed
	}
	limit := mostQueued
	if f.held == 0 && f.base == nil || f.stage == copying {
		limit = f.window.Size(f.link, 0)
	}
	for f.transfer.pending() && f.link.Backlog(0).Queued < limit {
		_ = f.link.Send(0, c.deflater.pack(&f.transfer)) // the limit leaves room
	}
	c.flush(f.to, f.id, f.link)
	// A lost packet is found by the acknowledgement of a later one, much sooner than by a timeout.
	if f.busy() && c.elapsed >= f.nudgeAt {
		f.nudgeAt = c.elapsed + nudgePeriod
		c.sendPacket(f.to, f.id, f.link, []byte{0})
	}
}

// load starts a record with all that the guest lacks.
func (f *feed) load(latest *whole) {
	record := latest.record
	var header []byte
	if f.mark == latest.mark {
		f.transfer, header = newTransfer(journal.Record{Frames: record.Frames[f.frames:]}, 0, 0, nil)
	} else {
		f.transfer, header = newTransfer(record, latest.mark, f.mark, f.base)
	}
	_ = f.link.Send(0, header) // the queue is empty
	f.mark, f.base, f.frames = latest.mark, record.Checkpoint, len(record.Frames)
}

func (c *Council) flush(to drive.ID, id edition, l *link.Link) {
	for l.Pending(c.now) {
		c.sendPacket(to, id, l, nil)
	}
}

func (c *Council) sendPacket(to drive.ID, id edition, l *link.Link, state []byte) {
	c.packet = cursor.AppendUvarints(append(c.packet[:0], feedPacket), id.Term, id.Version)
	c.packet = l.Packet(c.now, c.packet, state)
	c.net.Send(to, c.packet)
	if c.phase == HandingOver {
		c.net.Send(to, c.packet) // nobody plays until it has arrived
	}
}

func (c *Council) takeFeed(from *contact, body []byte) {
	in := cursor.Cursor{Rest: body}
	id := edition{in.Uvarint(), in.Uvarint()}
	switch f := c.feeds.to(from.id); {
	case in.Failed:
	case f != nil && f.id == id:
		receive(f.link, c.now, in.Rest)
	default:
		c.takeRecords(from, id, in.Rest)
	}
}

func receive(l *link.Link, at time.Duration, packet []byte) {
	_, _ = l.Receive(at, packet) // a bad packet is as good as lost
	for _, _, more := l.Fate(); more; _, _, more = l.Fate() {
		continue
	}
}
