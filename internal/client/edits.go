package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// edit is a run of changes that an owner has made to one field. It is open until the server's state
// shows it. The zero edit is none.
type edit struct {
	// base and seen name the state from which it began, as in proto.WrittenField.
	base        uint64
	seen        uint32
	first, last uint64 // the numbers of its writes
	// takenAt is the tick of the verdict that closed it, which a crash may undo.
	takenAt uint64
}

// openAfter reports whether it is open, and has a write after the one with a number.
func (e edit) openAfter(number uint64) bool { return e.takenAt == 0 && e.last > number }

// editLog follows the edits of one entity until the server has judged them.
type editLog struct {
	fields []edit
	newest uint64
	// queued is the newest write that went on lane 0. It will arrive, and no later write can
	// overtake it, so what it held is never sent again.
	queued uint64
	// judged is the newest write that a verdict has covered.
	judged uint64
	// waiting is a verdict whose tick the snapshots have yet to reach, unless its number is 0.
	waiting proto.Verdict
}

func (l *editLog) reset(fields int) {
	*l = editLog{fields: slices.Grow(l.fields[:0], fields)[:fields]}
	clear(l.fields)
}

// restart is for a new link, on which no write has gone.
func (l *editLog) restart() { l.queued, l.judged, l.waiting.Number = 0, 0, 0 }

// goBack follows a crash. It opens again the edits whose verdict may be undone, and dates to the
// restored room's tick those that began from a later state.
func (l *editLog) goBack(tick uint64) {
	for i := range l.fields {
		e := &l.fields[i]
		e.base = min(e.base, tick)
		if e.takenAt >= tick {
			e.takenAt = 0
		}
	}
}

func (l *editLog) edited(field int) bool { return l.fields[field].openAfter(0) }

// open reports whether the server's word on any edit is still to come.
func (l *editLog) open() bool {
	return slices.ContainsFunc(l.fields, func(e edit) bool { return e.openAfter(0) })
}

func (l *editLog) add(field int, number uint64) {
	l.fields[field].last = number
	l.newest = number
}

// hear takes a verdict. It keeps an earlier one that is still waiting, or a stream of
// verdicts that ran ahead of the snapshots would never take effect.
func (l *editLog) hear(v *proto.Verdict) {
	if v.Number > l.newest {
		return // it answers the process before a reload
	}
	l.judged = max(l.judged, v.Number)
	if l.waiting.Number == 0 {
		l.waiting = proto.Verdict{ID: v.ID, Number: v.Number, Tick: v.Tick, Overruled: append(l.waiting.Overruled[:0], v.Overruled...)}
	}
}

// settle ends the edits that the server's state as of a tick has taken in or overruled.
func (l *editLog) settle(known uint64) {
	v := &l.waiting
	if v.Number == 0 || v.Tick > known {
		return
	}
	for i, e := range l.fields {
		if e.openAfter(0) && e.last <= v.Number {
			l.fields[i].takenAt = v.Tick
		}
	}
	for _, i := range v.Overruled {
		if l.fields[i].first <= v.Number {
			l.fields[i] = edit{}
		}
	}
	v.Number = 0
}

// writeOrder keeps a client's writes in order with its commands. Writes are repeated, not
// reliable, so that a lost one holds up none after it. Only around a command is one sent reliably.
type writeOrder struct {
	number, fence uint64
	// afterCommand says that a command has gone on lane 0 since the last write that did.
	afterCommand bool
	// resent has the number of the last pastWrite of each entity that has gone on lane 0.
	resent map[proto.ID]uint64
}

// channelAfterWrites queues the writes that the server may lack ahead of a reliable command,
// and returns the channel on which the command must follow them.
func (c *Client) channelAfterWrites(d *proto.Decl) (channel int, err error) {
	channel = d.Channel
	if d.Mode > proto.ReliableUnordered {
		return channel, nil
	}
	if d.Mode == proto.ReliableUnordered && slices.ContainsFunc(c.tables, (*Table).hasUnjudgedWrites) {
		channel = proto.ChannelOrdered
	}
	err = c.flushWrites(channel)
	c.writes.afterCommand = c.writes.afterCommand || channel == proto.ChannelOrdered
	return channel, err
}

func (c *Client) flushWrites(channel int) error {
	for _, table := range c.tables {
		if err := table.flushWrites(channel); err != nil {
			return err
		}
	}
	return nil
}
