package client

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/report"
)

const (
	// claimLease is how long a client goes on sending claims after it was last asked.
	claimLease = 3 * time.Second
)

// Tool is the debugger's part of a client that watches a room. Package debug has the only one.
type Tool interface {
	Update()
	Take(op byte, body []byte) error
}

// PostDebug queues a debug message.
func (c *Client) PostDebug(body []byte) error {
	if c.phase < admitted || c.err != nil {
		return proto.ErrNotConnected
	}
	return proto.PostMessage(c.link, proto.ChannelDebug, proto.MessageDebug, body, &c.message)
}

// claimant is a client's state while a debugger asks for its claims.
type claimant struct {
	until, sentAt time.Duration
	next          proto.ClaimsMessage
	// capturing has the tables that keep what they drew only because they were asked.
	capturing []*Table
	encoded   []byte
}

// explaining reports whether anyone wants to know which fields a correction changed.
func (c *Client) explaining() bool { return len(c.OnCorrection) > 0 || c.claimant != nil }

func (c *Client) takeDebug(message []byte) error {
	if len(message) == 0 {
		return proto.ErrMalformed
	}
	switch op, body := message[0], message[1:]; {
	case c.Tool != nil:
		return c.Tool.Take(op, body)
	case op == proto.OpAsk:
		if c.claimant == nil {
			c.claimant = &claimant{}
		}
		c.claimant.until = c.now + claimLease
	case op == proto.OpAskDrawn && len(body) <= proto.MaxClaimBytes:
		question, ok := proto.ParseDebug[proto.DrawnQuestion](body)
		if !ok || len(question.IDs) > proto.MaxShotTargets {
			return proto.ErrMalformed
		}
		c.claimant.answer(c, question)
	default:
		return proto.ErrMalformed
	}
	return nil
}

func (k *claimant) answer(c *Client, question proto.DrawnQuestion) {
	d := c.table.Find(proto.FirstTypeID + question.Type)
	if k == nil || d == nil || d.Kind != proto.KindEntity || len(k.next.Drawn) == proto.MaxClaimAnswers {
		return
	}
	table := c.Part(d).(*Table)
	if table.keepDrawn(true) {
		k.capturing = append(k.capturing, table)
	}
	k.next.Drawn = append(k.next.Drawn, proto.DrawnAnswer{Tick: question.Tick, Type: question.Type, Positions: table.drawnFor(question.Tick, question.IDs)})
}

// keepDrawn starts or stops the captures, and reports whether that was a change.
func (t *Table) keepDrawn(on bool) (changed bool) {
	switch changed = on != (t.captures != nil); {
	case changed && on:
		t.captures = make([]capture, historyTicks)
	case changed && !t.rulesSee:
		t.captures = nil
	}
	return changed
}

// drawnFor returns where entities were on the screen as a tick's input was made.
func (t *Table) drawnFor(tick uint64, ids []proto.ID) (positions []proto.Placed) {
	note := t.client.note(tick)
	if note == nil {
		return nil
	}
	then := &t.captures[note.capture%historyTicks]
	for i := 0; then.number == note.capture && i < len(then.seen); i++ {
		if seen := &then.seen[i]; slices.Contains(ids, seen.ID) {
			pose, _ := proto.Frame(seen.ID, func(id proto.ID) (proto.Link, bool) { return t.client.seenLink(id, note) })
			positions = append(positions, proto.Placed{ID: seen.ID, At: pose.Position})
		}
	}
	return positions
}

func (k *claimant) noteCorrection(correction report.Correction) {
	switch {
	case k == nil:
	case len(k.next.Corrections) == proto.MaxClaimCorrections:
		k.next.Omitted++
	default:
		correction.Fields = proto.ClipFields(correction.Fields)
		k.next.Corrections = append(k.next.Corrections, correction)
	}
}

// updateDebug sends what a tool or a watched client owes the room.
func (c *Client) updateDebug() {
	if c.Tool != nil {
		c.Tool.Update()
	}
	switch k := c.claimant; {
	case k == nil || c.err != nil:
	case c.now > k.until:
		for _, table := range k.capturing {
			table.keepDrawn(false)
		}
		c.claimant = nil
	case c.now-k.sentAt >= proto.ReportInterval && c.link.ChannelStats(proto.ChannelDebug).QueuedBytes <= proto.MaxClaimBytes:
		k.send(c)
	}
}

func (k *claimant) send(c *Client) {
	s, m := c.Stats(), &k.next
	m.Figures = report.ClientClaims{
		At: c.now, ClockOffset: s.ClockOffset, InputLead: s.InputLead, InterpolationDelay: s.InterpolationDelay,
		Frames: s.Frames, Extrapolated: s.Extrapolated, Replayed: s.Replayed, Corrections: s.Corrections, Resyncs: s.Resyncs,
	}
	for {
		if k.encoded = proto.AppendDebug(k.encoded[:0], proto.OpClaims, m); len(k.encoded) <= proto.MaxClaimBytes {
			break
		}
		if last := len(m.Corrections) - 1; last >= 0 {
			m.Corrections, m.Omitted = m.Corrections[:last], m.Omitted+1
		} else {
			m.Drawn = m.Drawn[:len(m.Drawn)-1]
		}
	}
	_ = c.PostDebug(k.encoded) // a full queue has better things in it
	k.sentAt, k.next = c.now, proto.ClaimsMessage{}
}
