package tickwire

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/wire"
)

const (
	// claimLease is how long a client goes on sending claims after it was last asked.
	claimLease = 3 * time.Second
	// These bound one message of claims.
	maxClaimBytes       = 2 << 10
	maxClaimCorrections = 4
	maxClaimFields      = 12
	maxClaimAnswers     = 4
	maxValueBytes       = 48
)

// claimant is a client's state while a debugger asks for its claims.
type claimant struct {
	until, sentAt time.Duration
	next          claimsMessage
	// capturing has the tables that keep what they drew only because they were asked.
	capturing []anyClientTable
	encoded   []byte
}

// explaining reports whether anyone wants to know which fields a correction changed.
func (c *Client) explaining() bool { return len(c.onCorrection) > 0 || c.claimant != nil }

func (c *Client) takeDebug(message []byte) error {
	if len(message) == 0 {
		return errMalformed
	}
	switch op, body := message[0], message[1:]; {
	case c.watching != nil:
		return c.watching.take(c, op, body)
	case op == debugAsk:
		if c.claimant == nil {
			c.claimant = &claimant{}
		}
		c.claimant.until = c.now + claimLease
	case op == debugAskDrawn && len(body) <= maxClaimBytes:
		question, ok := parseDebug[drawnQuestion](body)
		if !ok || len(question.IDs) > maxShotTargets {
			return errMalformed
		}
		c.claimant.answer(c, question)
	default:
		return errMalformed
	}
	return nil
}

func (k *claimant) answer(c *Client, question drawnQuestion) {
	d := c.table.find(firstTypeID + question.Type)
	if k == nil || d == nil || d.kind != kindEntity || len(k.next.Drawn) == maxClaimAnswers {
		return
	}
	table := part[anyClientTable](&c.slots, d)
	if table.keepDrawn(true) {
		k.capturing = append(k.capturing, table)
	}
	k.next.Drawn = append(k.next.Drawn, drawnAnswer{question.Tick, question.Type, table.drawnFor(question.Tick, question.IDs)})
}

// keepDrawn starts or stops the captures, and reports whether that was a change.
func (t *clientTable[T]) keepDrawn(on bool) (changed bool) {
	switch changed = on != (t.captures != nil); {
	case changed && on:
		t.captures = make([]capture[T], historyTicks)
	case changed && !t.rulesSee:
		t.captures = nil
	}
	return changed
}

// drawnFor returns where entities were on the screen as a tick's input was made.
func (t *clientTable[T]) drawnFor(tick uint64, ids []ID) (positions []placed) {
	note := t.client.note(tick)
	if note == nil {
		return nil
	}
	then := &t.captures[note.capture%historyTicks]
	for i := 0; then.number == note.capture && i < len(then.seen); i++ {
		if seen := &then.seen[i]; slices.Contains(ids, seen.id) {
			at, _ := t.codec.Position(&seen.value)
			positions = append(positions, placed{seen.id, at})
		}
	}
	return positions
}

func (k *claimant) noteCorrection(correction Correction) {
	switch {
	case k == nil:
	case len(k.next.Corrections) == maxClaimCorrections:
		k.next.Omitted++
	default:
		correction.Fields = clipFields(correction.Fields)
		k.next.Corrections = append(k.next.Corrections, correction)
	}
}

func clipFields(fields []wire.Difference) []wire.Difference {
	fields = slices.Clone(fields[:min(len(fields), maxClaimFields)])
	for i, f := range fields {
		fields[i] = wire.Difference{Path: clipText(f.Path, maxNameBytes), A: clipText(f.A, maxValueBytes), B: clipText(f.B, maxValueBytes)}
	}
	return fields
}

// updateDebug sends what a tool or a watched client owes the room.
func (c *Client) updateDebug() {
	if c.watching != nil {
		c.watching.update(c)
	}
	switch k := c.claimant; {
	case k == nil || c.err != nil:
	case c.now > k.until:
		for _, table := range k.capturing {
			table.keepDrawn(false)
		}
		c.claimant = nil
	case c.now-k.sentAt >= reportInterval && c.link.ChannelStats(channelDebug).QueuedBytes <= maxClaimBytes:
		k.send(c)
	}
}

func (k *claimant) send(c *Client) {
	s, m := c.Stats(), &k.next
	m.Figures = ClientClaims{
		At: c.now, ClockOffset: s.ClockOffset, InputLead: s.InputLead, InterpolationDelay: s.InterpolationDelay,
		Frames: s.Frames, Extrapolated: s.Extrapolated, Replayed: s.Replayed, Corrections: s.Corrections, Resyncs: s.Resyncs,
	}
	for {
		if k.encoded = appendDebug(k.encoded[:0], debugClaims, m); len(k.encoded) <= maxClaimBytes {
			break
		}
		if last := len(m.Corrections) - 1; last >= 0 {
			m.Corrections, m.Omitted = m.Corrections[:last], m.Omitted+1
		} else {
			m.Drawn = m.Drawn[:len(m.Drawn)-1]
		}
	}
	_ = c.postDebug(k.encoded) // a full queue has better things in it
	k.sentAt, k.next = c.now, claimsMessage{}
}
