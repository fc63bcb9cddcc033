package client

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// Core is a Client as its driver sees it.
type Core struct{ c *Client }

// Core returns the client for its driver.
func (c *Client) Core() Core { return Core{c} }

// Attach implements drive.Client.
func (core Core) Attach(line drive.Line) { core.c.line = line }

// Join implements drive.Client.
func (core Core) Join() (bool, error) {
	c := core.c
	if c.err == nil && c.phase < admitted {
		c.now = c.line.Now()
		c.poll()
		c.readMessages()
		c.takeStatics()
		c.send()
	}
	return c.phase >= admitted && c.err == nil, c.err
}

func (c *Client) poll() {
	if c.parting.phase == partingLastFrame && c.err == nil {
		c.endSession(c.parting.end)
	}
	for c.err == nil && c.parting.phase == partingNot {
		ev, ok := c.line.Poll()
		if !ok {
			return
		}
		switch ev.Kind {
		case drive.Opened, drive.Closed:
			if !c.putOff(ev) {
				c.endSession(ev)
			}
		case drive.Packet:
			c.receive(ev.At, ev.Payload)
		case drive.Away:
			c.away, c.awayAt = true, c.now
			if c.phase < welcomed && c.stats.Snapshots == 0 && !c.carry.scene {
				// It has nothing to wait for, and a server that has crashed will never know its session.
				c.Fail(drive.Goodbye{Reason: drive.TimedOut, Text: "the server fell silent before it had welcomed this player"})
			}
		case drive.Back:
			c.away = false
			c.stats.Resumes++
		}
	}
}

// endSession takes a goodbye, or the start of another room session.
func (c *Client) endSession(ev drive.Event) {
	if ev.Restored && c.phase < welcomed {
		c.readOpening() // a welcome that has come starts the mail, and so must not follow its suspension
	}
	continues := ev.Restored && c.mail.next != 0 && !c.config.Tool
	if continues {
		c.suspendMail() // first, so that the last handlers can still send
	} else if c.updating {
		c.releaseHeld()
	}
	if ev.Restored {
		c.carry.scenePhase = sceneHeld // the entities of any new statics will come from the next process
	}
	if c.link != nil {
		c.deliverLastMessages()
	}
	if ev.Kind == drive.Opened {
		sameRoom := ev.Restored || c.watch.on // a playback opens again at each jump in time
		c.open(sameRoom && c.link != nil && !c.config.Tool, continues)
	} else {
		c.Fail(ev.Goodbye)
	}
}

// open starts a session with a room, ending any before it. A room that is restored is the same
// one, and if it continues then it also has the client's numbered messages.
func (c *Client) open(restored, continues bool) {
	next := roomSession{link: proto.NewLink(0, c.firstSequence), continued: continues}
	if c.link != nil && !continues {
		c.failCalls(drive.Transferred)
		c.reportOvertaken()
	}
	if restored {
		c.carryInto(&next)
		next.link.Insist(c.now)
	} else if c.link != nil {
		c.closeSession()
	}
	c.tunnel.show(0)
	c.away, c.roomSession = false, next
	c.outgoing.Reset()
	c.hello().Write(&c.outgoing)
	_ = proto.PostMessage(c.link, proto.ChannelOrdered, proto.MessageHello, c.outgoing.Bytes(), &c.message) // the limits on its parts make it fit
}

func (c *Client) hello() *proto.Hello {
	h := &proto.Hello{Game: c.game.Name, Build: c.config.Build, Seats: c.config.Seats, Tool: c.config.Tool, Question: c.config.Question}
	h.Continues, h.Received = c.continued, c.mail.arrived
	h.Carries, h.Loaded = c.carry.scene, c.carry.loaded
	for _, d := range c.catalogue {
		offer := proto.TypeOffer{Name: d.Name, Kind: d.Kind, Optional: d.Optional, Hash: d.Hash()}
		if static, ok := c.Part(d).(*Static); ok && h.Carries && static.patch == nil && static.body != nil {
			offer.Held = proto.StaticSum(static.body)
		}
		h.Types = append(h.Types, offer)
	}
	if h.Continues {
		h.OfferOutlines(c.catalogue)
	}
	return h
}

func (c *Client) closeSession() {
	c.phase = min(c.phase, welcomed) // so that a handler cannot send on the old link
	c.dropEffects()
	for _, table := range c.allTables {
		table.clear()
	}
	c.dropTerrain()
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
	f, part, ok := proto.ParseFeedback(in.State)
	if len(part) > 0 && c.receiver == nil {
		c.readOpening() // a restored room sends snapshots straight after its welcome
	}
	if !ok || len(part) > 0 && c.receiver == nil && !c.carry.loaded {
		c.stats.Malformed++
		c.link.Disown(in.Sequence)
		return
	}
	c.takeFeedback(at, in.Sequence, &f)
	if len(part) == 0 {
		return
	}
	if c.receiver == nil { // it has overtaken the welcome
		c.link.Disown(in.Sequence)
		return
	}
	newest := c.receiver.Newest()
	tick, err := c.receiver.Apply(in.Sequence, part)
	if errors.Is(err, snapshot.ErrMemory) {
		c.refuseState(err)
	}
	if err != nil {
		c.stats.PartsRefused++
		c.link.Disown(in.Sequence)
		return
	}
	if tick > newest {
		c.stats.Snapshots++
		c.dateMisses(newest, tick)
	}
	c.pace.noteSnapshot(at, tick)
	c.terrain.noteSnapshot(tick, f.Terrain)
}

func (c *Client) takeMessage(id int, body []byte) error {
	d := c.table.Find(id)
	body = c.takeSerial(d, body)
	c.tap(false, d, body)
	if d != nil && d.Kind == proto.KindStatic {
		var err error
		body, err = c.Part(d).(*Static).expand(body)
		if err != nil {
			return err
		}
	}
	c.reader.Reset(body)
	switch {
	case id == proto.MessageTimeline:
		return c.takeTimeline(body)
	case id == proto.MessageOutlines && c.phase == greeting:
		return c.takeOutlines()
	case id == proto.MessageWelcome && c.phase < welcomed:
		return c.takeWelcome()
	case id == proto.MessageReady && c.phase >= welcomed:
		return c.takeReady(body)
	case d != nil && d.Kind == proto.KindStatic:
		return c.Part(d).(receiver).receive(&c.reader)
	case id == proto.MessageWatch && c.phase >= welcomed:
		return c.takeWatching()
	case c.phase < admitted:
		return proto.ErrMalformed
	case id == proto.MessageKillcam:
		session, _ := binary.Uvarint(body)
		c.tunnel.show(session)
		return nil
	case id == proto.MessageTally:
		c.handled = proto.ReadTally(&c.reader)
		return c.reader.Err()
	case id == proto.MessageCaughtUp:
		if !c.ending { // the last messages wait for no state
			c.dropCarried()
			c.presentAttached() // a child that has come may have been drawn on one of those
			c.releaseHeld()
		}
		return nil
	case id == proto.MessageDurable:
		return c.takeDurable()
	case id == proto.MessageStalePresses:
		return c.takeStalePresses()
	case id == proto.MessageLostCommands:
		return c.takeLostCommands()
	case id == proto.MessageSkippedEffects:
		return c.takeSkippedEffects()
	case id == proto.MessageDebug:
		return c.takeDebug(body)
	case id == proto.MessageWarning:
		for _, handle := range c.OnWarning {
			handle(proto.ClipText(string(body), proto.MaxNameBytes))
		}
		return nil
	case d == nil:
		return proto.ErrMalformed
	case d.Kind == proto.KindEffect:
		return c.takeEffect(d, body)
	case d.OwnerWritten, d.Kind == proto.KindRequest, d.Kind == proto.KindCommand && d.ToClients:
		return c.Part(d).(receiver).receive(&c.reader)
	}
	return proto.ErrMalformed
}

func (c *Client) takeTimeline(body []byte) error {
	every, n := binary.Uvarint(body)
	if n <= 0 || every == 0 || every > proto.MaxTickRate {
		return proto.ErrMalformed
	}
	if err := c.pace.setTimeline(body[n:]); err != nil {
		return err
	}
	c.pace.snapshotEvery = every
	return nil
}

func (c *Client) takeWelcome() error {
	m, err := proto.ParseWelcome(&c.reader)
	if err != nil {
		return err
	}
	if len(m.Taken) != len(c.catalogue) {
		return errors.New("it does not match this client's types")
	}
	if c.continued != (m.Continuation != nil) {
		return proto.ErrMalformed
	}
	c.usePatches()
	var agreed []*proto.Decl
	for i, d := range c.catalogue {
		if !m.Taken[i] {
			continue
		}
		if agreed = append(agreed, d); d.Kind == proto.KindJoin {
			if err := c.Part(d).(*Join).accept(m.Answer); err != nil {
				return err
			}
		}
	}
	if len(m.Quota.ByType) != len(agreed) {
		return proto.ErrMalformed
	}
	for _, mismatch := range m.Mismatches {
		c.config.Log.Warn(proto.MismatchWarning, "why", mismatch.String())
	}
	c.Welcome, c.phase, c.table = m, welcomed, proto.NewTypeTable(c.game, agreed)
	c.watch.on = false // a playback says so next
	c.startMail(&m)
	c.continueFrom(m.Continuation)
	c.step = proto.Step{Dt: 1 / float32(m.TickRate), StepState: proto.StepState{Side: c}}
	types := make([]snapshot.Type, len(c.table.Entities))
	for i, d := range c.table.Entities {
		types[i] = d.SnapshotType()
		if p := c.patches[d]; p != nil {
			types[i].Schema, types[i].Mapping = p.down.From(), p.down.Mapping
			types[i].OnMisfit = c.clampLog(d)
		}
		c.tables = append(c.tables, c.Part(d).(*Table))
		c.tables[i].wireType = i
		if layout := c.tables[i].layout; !layout.Shallow() {
			types[i].Footprint = layout.Footprint
		}
	}
	for _, d := range c.table.Grids {
		c.terrain.grids = append(c.terrain.grids, c.Part(d).(*Grid))
	}
	for _, d := range c.table.Inputs {
		c.inputs = append(c.inputs, c.Part(d).(*Input))
	}
	for _, d := range agreed {
		if d.Kind == proto.KindStatic {
			c.statics = append(c.statics, c.Part(d).(*Static))
		}
	}
	controlled := func(meta snapshot.Meta) bool { return proto.Controls(m.ID, &meta) }
	c.receiver = snapshot.NewReceiver(snapshot.ReceiverConfig{Types: types, Controls: controlled, TickRate: m.TickRate, Kept: c.capturedBlobs})
	return nil
}
