package migration

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

// A status is sent when it changes, then quickly for a while, and then slowly.
const (
	statusQuick, statusSlow = 25 * time.Millisecond, 100 * time.Millisecond
	quickStatuses           = 3
)

// voter is a node's part in choosing views. A node keeps it for life, and so forgets no vote.
type voter struct {
	node  *membership.Node
	group uint32
	input membership.Input
	// arbiter serves the views that name this node, as a host with no relay wishes.
	arbiter membership.Arbiter
	// answers are for the relay's arbiter.
	answers []membership.Request

	sent    status
	sendAt  time.Duration
	repeats int
	writer  wire.Writer
}

// status is all that a host and its standbys tell each other.
type status struct {
	serial uint64
	group  uint32
	membership.Status
	fitness fitness
	// checkpoint is the newest that it holds.
	checkpoint mark
	// heir is whom a leaving host has given its last record.
	heir drive.ID
}

// fitness is whether a guest could take over.
type fitness uint8

const (
	unready fitness = iota
	ready
	declined
)

func (s *status) write(w *wire.Writer) {
	w.WriteUvarint(s.serial)
	w.WriteBits(uint64(s.group), 32)
	s.Write(w)
	w.WriteUvarint(uint64(s.fitness))
	w.WriteUvarint(uint64(s.checkpoint))
	w.WriteUvarint(uint64(s.heir))
}

func readStatus(body []byte) (s status, ok bool) {
	var r wire.Reader
	r.Reset(body)
	s.serial = r.ReadUvarint()
	s.group = uint32(r.ReadBits(32))
	s.Status = membership.ReadStatus(&r)
	s.fitness = fitness(r.ReadUpTo(int64(declined)))
	s.checkpoint = mark(r.ReadUvarint())
	s.heir = drive.ID(r.ReadUvarint())
	return s, r.Err() == nil && s.View.Size == 1+MaxStandbys
}

func (v *voter) join(self drive.ID, group uint32, view membership.View) {
	v.node, v.group = membership.New(self, group, view), group
	v.arbiter.ID = uint64(self)
}

func (c *Council) view() *membership.View { return &c.voter.node.Status().View }

// membersOf lists a view's members, from the one that has been so longest.
func membersOf(view *membership.View) []drive.ID {
	seats := slices.DeleteFunc(slices.Clone(view.Seats[:view.Size]), func(s membership.Seat) bool { return s.State != membership.Active })
	slices.SortStableFunc(seats, func(a, b membership.Seat) int { return cmp.Compare(a.Since, b.Since) })
	members := make([]drive.ID, len(seats))
	for i, seat := range seats {
		members[i] = seat.Holder
	}
	return members
}

func hostOf(view *membership.View) drive.ID {
	var eldest membership.Seat
	for _, seat := range view.Seats[:view.Size] {
		if seat.State == membership.Active && (eldest.Holder == 0 || seat.Since < eldest.Since) {
			eldest = seat
		}
	}
	return eldest.Holder
}

// resigned reports whether a view has let a host go that asked to.
func resigned(view *membership.View, host drive.ID) bool {
	return view.SeatOf(host) < 0 && slices.ContainsFunc(view.Seats[:view.Size], func(s membership.Seat) bool {
		return s.Holder == host && s.Reason == drive.Transferred
	})
}

func (c *Council) member(id drive.ID) bool { return c.voter.node != nil && c.view().SeatOf(id) >= 0 }

// counts reports whether a node's status is of any account.
func (c *Council) counts(id drive.ID) bool { return c.roster.lists(id) || c.member(id) }

func (c *Council) takeStatus(from *contact, body []byte) {
	s, ok := readStatus(body)
	if !ok || from.session == left || s.serial < from.status.serial {
		return
	}
	from.status, from.heardAt = s, c.elapsed
	if c.voter.node == nil && from.id == c.roster.Host && c.roster.lists(c.self) {
		c.voter.join(c.self, s.group, s.View)
	}
	// A member that was removed in its absence learns so from the answer.
	from.owedStatus = c.voter.node != nil && s.View.Number < c.view().Number
}

// Notice takes a packet from the relay's arbiter. Advance should follow.
func (c *Council) Notice(packet []byte) {
	v := &c.voter
	notice, ok := membership.ReadNotice(packet)
	if !ok || v.node == nil {
		return
	}
	if answer, ok := v.node.Notice(c.now, notice); ok {
		v.answers = append(v.answers, answer)
	}
}

func (c *Council) vote() {
	v := &c.voter
	for c.observe(); v.node.Step(&v.input); c.observe() {
		c.seatFeeds()
	}
	for _, answer := range v.answers {
		c.net.Ask(answer.Append(c.packet[:0]))
	}
	v.answers = v.answers[:0]
	request, ok := v.node.Request(c.now)
	switch arbiter := c.view().Arbiter; {
	case !ok:
	case arbiter == v.arbiter.ID:
		if notice, ok := v.arbiter.Receive(c.now, request); ok {
			v.node.Notice(c.now, notice)
		}
	case arbiter == c.net.Arbiter():
		c.net.Ask(request.Append(c.packet[:0]))
	}
}

func (c *Council) observe() {
	in := &c.voter.input
	in.Now, in.Wish, in.Peers = c.now, c.wish(), in.Peers[:0]
	var longest time.Duration
	for _, o := range c.contacts {
		if o.status.View.Number > 0 && c.counts(o.id) {
			in.Peers = append(in.Peers, membership.Peer{ID: o.id, Status: &o.status.Status, Heard: c.hears(o.id), Left: o.session == left})
			rtt, _ := c.net.RoundTrip(o.id)
			longest = max(longest, rtt)
		}
	}
	in.Retry = 2*longest + 100*time.Millisecond
}

// wish returns the view that the node wants. The host decides, and a standby backs it while it hears it.
func (c *Council) wish() membership.View {
	wish := *c.view()
	own, host := wish.SeatOf(c.self), hostOf(&wish)
	switch {
	case own < 0:
		return wish
	case host == c.self:
		c.lead(&wish)
	case !c.hears(host):
		vacate(&wish, wish.SeatOf(host), drive.TimedOut)
	case c.contact(host).status.View == wish:
		wish = c.contact(host).status.Wish
	}
	if c.standbys == 0 {
		vacate(&wish, own, drive.RoomFailed)
	}
	return wish
}

func vacate(wish *membership.View, seat int, why drive.Reason) {
	wish.Seats[seat].State, wish.Seats[seat].Reason = membership.Vacant, why
}

// lead makes a host's wish.
func (c *Council) lead(wish *membership.View) {
	view := c.view()
	members := membersOf(view)
	present := 0
	for _, id := range members {
		if o := c.contact(id); id == c.self || c.hears(id) || o != nil && o.session == left {
			present++
		}
	}
	if 2*present < len(members) {
		return // this node is the one that is cut off
	}
	fit := 0
	for _, id := range members[1:] {
		if c.fit(id) {
			fit++
		} else {
			vacate(wish, view.SeatOf(id), drive.TimedOut)
		}
	}
	wish.Arbiter = cmp.Or(c.net.Arbiter(), c.voter.arbiter.ID)
	proposed := slices.IndexFunc(c.feeds.list, func(f *feed) bool { return f.stage == proposed })
	switch {
	case proposed >= 0:
		seat := slices.IndexFunc(view.Seats[:view.Size], func(s membership.Seat) bool { return s.State != membership.Active })
		wish.Seats[seat] = membership.Seat{Holder: c.feeds.list[proposed].to, Since: view.Seats[seat].Since}
	case c.phase == Leaving && fit > 0 && fit == len(members)-1 && c.feeds.durable > 0:
		vacate(wish, view.SeatOf(c.self), drive.Transferred)
	}
}

func (c *Council) status() status {
	v := &c.voter
	s := status{serial: v.sent.serial, group: v.group, Status: *v.node.Status(), checkpoint: c.replica.mark, heir: c.feeds.heir}
	unheard := func(id drive.ID) bool { return id != c.self && !c.hears(id) }
	switch {
	case c.standbys == 0:
		s.fitness = declined
	case c.replica.tried && !slices.ContainsFunc(membersOf(&s.View), unheard):
		s.fitness = ready
	}
	if s != v.sent {
		s.serial++
	}
	return s
}

func (c *Council) sendStatuses() {
	v := &c.voter
	if s := c.status(); s != v.sent {
		if s.Status != v.sent.Status {
			v.sendAt, v.repeats = c.elapsed, quickStatuses
		}
		v.sent = s
	}
	due := c.elapsed >= v.sendAt && (c.counts(c.self) || c.runsRoom())
	if due {
		v.sendAt = c.elapsed + statusSlow
		if v.repeats > 0 {
			v.sendAt = c.elapsed + statusQuick
			v.repeats--
		}
	}
	for _, o := range c.contacts {
		if o.owedStatus || due && (c.counts(o.id) || o.id == c.replica.source) {
			o.owedStatus = false
			v.writer.Reset()
			v.writer.WriteBits(statusPacket, 8)
			v.sent.write(&v.writer)
			c.net.Send(o.id, v.writer.Bytes())
		}
	}
}

// Will returns what the node's goodbye should carry if its room may go on. No call may follow.
func (c *Council) Will() []byte {
	if c.voter.node == nil {
		return nil
	}
	var w wire.Writer
	s := c.status()
	s.write(&w)
	return w.Bytes()
}
