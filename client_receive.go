package tickwire

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// clientCore is a Client as its driver sees it.
type clientCore struct{ c *Client }

func (core clientCore) Attach(line drive.Line) { core.c.line = line }

func (core clientCore) Join() (bool, error) {
	c := core.c
	if c.err == nil && !c.admitted {
		c.now = c.line.Now()
		c.poll()
		c.readMessages()
		c.takeStatics()
		c.send()
	}
	return c.admitted && c.err == nil, c.err
}

func (c *Client) poll() {
	if c.parting.phase == partingLastFrame && c.err == nil {
		c.endVisit(c.parting.end)
	}
	for c.err == nil && c.parting.phase == partingNot {
		ev, ok := c.line.Poll()
		if !ok {
			return
		}
		switch ev.Kind {
		case drive.Opened, drive.Closed:
			if !c.putOff(ev) {
				c.endVisit(ev)
			}
		case drive.Packet:
			c.receive(ev.At, ev.Payload)
		case drive.Away:
			c.away, c.awayAt = true, c.now
		case drive.Back:
			c.away = false
			c.stats.Resumes++
		}
	}
}

// endVisit takes a goodbye, or the start of another visit.
func (c *Client) endVisit(ev drive.Event) {
	if c.link != nil {
		c.deliverLastMessages()
	}
	if ev.Kind == drive.Opened {
		c.open()
	} else {
		c.fail(ev.Goodbye)
	}
}

// open starts a visit to a room, ending any before it.
func (c *Client) open() {
	if c.link != nil {
		c.closeVisit()
	}
	c.away, c.visit = false, visit{link: newLink(0, c.inspection.sequence())}
	h := hello{game: c.game.name, build: c.config.Build, seats: c.config.Seats, tool: c.config.Tool, question: c.config.Join.body}
	for _, d := range c.catalogue {
		h.types = append(h.types, typeOffer{d.name, d.kind, d.optional, d.hash()})
	}
	c.outgoing.Reset()
	h.write(&c.outgoing)
	_ = postMessage(c.link, channelOrdered, messageHello, c.outgoing.Bytes(), &c.message) // the limits on its parts make it fit
}

func (c *Client) closeVisit() {
	c.failCalls(ErrTransferred)
	c.dropEffects()
	c.reportLostCommands()
	for _, table := range c.allTables {
		table.clear()
	}
	c.endPresses()
}

func (c *Client) receive(at time.Duration, payload []byte) {
	if c.link == nil {
		return
	}
	in, err := c.link.Receive(at, payload)
	for _, _, more := c.link.Fate(); more; _, _, more = c.link.Fate() {
		continue // inputs are acknowledged by tick, in the feedback
	}
	if err != nil || len(in.State) == 0 {
		return
	}
	f, part, ok := parseFeedback(in.State)
	if !ok || (len(part) > 0 && c.receiver == nil) {
		c.stats.Malformed++
		c.link.Disown(in.Sequence)
		return
	}
	c.takeFeedback(at, in.Sequence, &f)
	if len(part) == 0 {
		return
	}
	newest := c.receiver.Newest()
	tick, err := c.receiver.Apply(in.Sequence, part)
	if err != nil {
		c.stats.PartsRefused++
		c.link.Disown(in.Sequence)
		return
	}
	if tick > newest {
		c.stats.Snapshots++
	}
	c.pace.noteSnapshot(at, tick)
}

func (c *Client) takeMessage(id int, body []byte) error {
	c.reader.Reset(body)
	d := c.table.find(id)
	c.inspection.message(false, d, body, nil)
	switch {
	case id == messageTimeline:
		return c.takeTimeline(body)
	case id == messageWelcome && !c.welcomed:
		return c.takeWelcome()
	case id == messageReady && c.welcomed:
		return c.takeReady(body)
	case d != nil && d.kind == kindStatic:
		return part[clientInbox](&c.slots, d).receive(&c.reader)
	case !c.admitted:
		return errMalformed
	case id == messageTally:
		c.handled = readTally(&c.reader)
		return c.reader.Err()
	case id == messageStalePresses:
		return c.takeStalePresses()
	case id == messageDebug:
		return c.takeDebug(body)
	case id == messageWarning:
		for _, handle := range c.onWarning {
			handle(clipText(string(body), maxNameBytes))
		}
		return nil
	case d == nil:
		return errMalformed
	case d.kind == kindEffect:
		return c.takeEffect(d, body)
	case d.ownerWritten, d.kind == kindRequest, d.kind == kindCommand && d.toClients:
		return part[clientInbox](&c.slots, d).receive(&c.reader)
	}
	return errMalformed
}

func (c *Client) takeTimeline(body []byte) error {
	every, n := binary.Uvarint(body)
	if n <= 0 || every == 0 || every > MaxTickRate {
		return errMalformed
	}
	if err := c.pace.setTimeline(body[n:]); err != nil {
		return err
	}
	c.pace.snapshotEvery = every
	return nil
}

func (c *Client) takeWelcome() error {
	m, err := parseWelcome(&c.reader)
	if err != nil {
		return err
	}
	if len(m.taken) != len(c.catalogue) {
		return errors.New("it does not match this client's types")
	}
	var agreed []*declaration
	for i, d := range c.catalogue {
		if !m.taken[i] {
			continue
		}
		if agreed = append(agreed, d); d.kind == kindJoin {
			if err := c.joining.accept(m.answer); err != nil {
				return err
			}
		}
	}
	if len(m.quota.byType) != len(agreed) {
		return errMalformed
	}
	for _, mismatch := range m.mismatches {
		c.config.Log.Warn(mismatchWarning, "why", mismatch.String())
	}
	c.welcome, c.welcomed, c.table = m, true, newTypeTable(c.game, agreed)
	c.step = Step{Dt: 1 / float32(m.tickRate), client: c}
	types := make([]snapshot.Type, len(c.table.entities))
	for i, d := range c.table.entities {
		types[i] = snapshotType(d)
		c.tables = append(c.tables, part[anyClientTable](&c.slots, d))
		c.tables[i].bind(i)
	}
	for _, d := range c.table.inputs {
		c.inputs = append(c.inputs, part[anyClientInput](&c.slots, d))
	}
	for _, d := range agreed {
		if d.kind == kindStatic {
			c.statics = append(c.statics, part[anyClientStatic](&c.slots, d))
		}
	}
	controlled := func(meta snapshot.Meta) bool { return controls(m.id, &meta) }
	c.receiver = snapshot.NewReceiver(snapshot.ReceiverConfig{Types: types, Controls: controlled, TickRate: m.tickRate})
	return nil
}
