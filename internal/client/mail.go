package client

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file keeps a client's numbered messages until its room says that they are durable. If the room
// is restored, it sends again those that never reached it, and tells the game of those undone.

// maxMailBytes bounds each direction's, which is far more than a link brings between two checkpoints.
const maxMailBytes = 32 << 20

// Restore is how a room went on in another process.
type Restore struct {
	Tick     uint64
	WentBack bool
	Undone   []UndoneMessage
}

// UndoneMessage is one that a restored room never sent, or never handled.
type UndoneMessage struct {
	Name       string
	FromClient bool
	Value      any
}

type mail struct {
	// next numbers the next message, and is zero unless the room can be saved.
	next           uint64
	sent, received []keptMessage
	// unposted counts the last of those sent, which this link has yet to take.
	unposted                 int
	sentBytes, receivedBytes int
	// arrived is all that were received, and those up to durable need no keeping.
	arrived proto.Serials
	durable uint64

	// continuing lasts from the room's restoration until its welcome, while the old link's terms hold.
	continuing bool
	table      proto.TypeTable
	// held is the messages whose state the old link never brought, and any behind them. While holding,
	// they wait for the restored room's.
	held      []keptMessage
	heldBytes int
	holding   bool
	// restore waits for the game's handlers.
	restore *Restore
}

type keptMessage struct {
	serial  uint64
	decl    *proto.Decl
	layout  *schema.Layout
	value   proto.Value // nil for a reply that was an error
	size    int
	encoder *proto.Encoder
	call    uint64 // a request's number
	writes  []pastWrite
	failure error // a reply's
	// The link has delivered it once its channel has delivered count, which is zero until it is posted.
	channel   int
	count     uint64
	delivered bool
}

func (m *mail) numbers(d *proto.Decl) bool { return m.next != 0 && d != nil && d.Numbered() }

func (m *keptMessage) undone(fromClient bool) UndoneMessage {
	u := UndoneMessage{Name: m.decl.Name, FromClient: fromClient}
	if m.value != nil {
		u.Value = reflect.NewAt(m.layout.Type(), m.value).Elem().Interface()
	}
	return u
}

// sendNumbered keeps the value in an encoder's Scratch, which takes size bytes, and posts it if it can.
func (c *Client) sendNumbered(e *proto.Encoder, call uint64, size int, table *proto.TypeTable) error {
	m := &c.mail
	kept := keptMessage{serial: m.next, decl: e.Decl, layout: e.Layout, value: e.Layout.New(), size: size + proto.QueuedOverhead, encoder: e, call: call}
	e.Layout.Copy(kept.value, e.Scratch)
	kept.writes = c.pastWrites()
	waits := m.continuing || m.unposted > 0 || c.phase < admitted
	err := c.Quota.Spend(c.line.Now(), table.WireIDs[e.Decl.Index], func() error {
		switch {
		case m.sentBytes+kept.size > maxMailBytes, waits && m.unpostedBytes()+kept.size > link.DefaultQueueBytes:
			return proto.ErrQueueFull
		case waits:
			m.unposted++
			return nil
		}
		channel, err := c.channelAfterWrites(kept.decl)
		if err != nil {
			return err
		}
		return c.postKept(&kept, channel)
	})
	if err == nil {
		m.next++
		m.sent = append(m.sent, kept)
		m.sentBytes += kept.size
	}
	return err
}

func (m *mail) unpostedBytes() (size int) {
	for _, kept := range m.sent[len(m.sent)-m.unposted:] {
		size += kept.size
	}
	return size
}

// postKept encodes a message afresh, since the room may now be of another build.
func (c *Client) postKept(m *keptMessage, channel int) error {
	w := &c.outgoing
	w.Reset()
	serial := binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64), m.serial)
	for _, b := range serial {
		w.WriteBits(uint64(b), 8)
	}
	if m.decl.Kind == proto.KindRequest {
		w.WriteUvarint(m.call)
	}
	clamped := c.stats.Clamped // it was counted when it was sent
	err := m.encoder.Append(w, m.value)
	c.stats.Clamped = clamped
	if err != nil {
		return err
	}
	if err := proto.PostMessage(c.link, channel, c.table.MessageID(m.decl), w.Bytes(), &c.message); err != nil {
		return err
	}
	m.channel, m.count = channel, c.link.Backlog(channel).Sent
	c.sent.Add(&c.table, m.decl)
	c.tap(true, m.decl, w.Bytes()[len(serial):])
	return nil
}

// postWaiting gives the link the messages that waited for it, in order.
func (c *Client) postWaiting() {
	m := &c.mail
	if c.phase < admitted {
		return
	}
	for ; m.unposted > 0; m.unposted-- {
		kept := &m.sent[len(m.sent)-m.unposted]
		switch err := c.postLate(kept); {
		case errors.Is(err, proto.ErrQueueFull), errors.Is(err, proto.ErrRateLimited):
			return
		case err != nil:
			c.giveUp(*kept, err)
			m.sentBytes -= kept.size
			m.sent = slices.Delete(m.sent, len(m.sent)-m.unposted, len(m.sent)-m.unposted+1)
		}
	}
}

func (c *Client) postLate(m *keptMessage) error {
	if !c.table.Has(m.decl) {
		return proto.ErrUnsupported
	}
	channel, err := c.channelAfterPastWrites(m)
	if err != nil {
		return err
	}
	return c.postKept(m, channel)
}

// giveUp reports a message that the room's new build cannot take.
func (c *Client) giveUp(m keptMessage, err error) {
	if i := c.findCall(m.decl, m.call); i >= 0 {
		c.calls[i].err = m.decl.SendError(err)
	} else {
		c.reportLostCommands("the room's new build cannot take a command that was on its way", m.decl.Name, 1)
	}
}

// takeSerial returns a message without its number, and notes that.
func (c *Client) takeSerial(d *proto.Decl, body []byte) []byte {
	c.arriving = 0
	if !c.mail.numbers(d) {
		return body
	}
	serial, n := binary.Uvarint(body)
	c.mail.arrived.Add(serial)
	c.arriving = serial
	return body[max(n, 0):]
}

// handOver gives the game the numbered command, or the reply, that has just been decoded.
func (c *Client) handOver(message keptMessage) {
	m := &c.mail
	message.serial, message.size = c.arriving, message.size+proto.QueuedOverhead
	if !m.holding {
		c.handle(message)
		return
	}
	m.held = append(m.held, message.copied())
	if m.heldBytes += message.size; m.heldBytes > maxMailBytes {
		c.releaseHeld()
	}
}

func (m keptMessage) copied() keptMessage {
	if borrowed := m.value; borrowed != nil {
		m.value = m.layout.New()
		m.layout.Copy(m.value, borrowed)
	}
	return m
}

func (c *Client) handle(message keptMessage) {
	if message.decl.Kind == proto.KindCommand {
		c.keepReceived(message)
		c.Part(message.decl).(*Messages).handle(message.value)
	} else if i := c.findCall(message.decl, message.call); i >= 0 {
		done := c.calls[i].done
		c.calls = slices.Delete(c.calls, i, i+1)
		c.keepReceived(message)
		done(message.value, message.failure)
	}
}

// releaseHeld hands over the messages that were held.
func (c *Client) releaseHeld() {
	m := &c.mail
	held := m.held
	m.held, m.heldBytes, m.holding = nil, 0, false
	for _, message := range held {
		if c.err == nil {
			c.handle(message)
		}
	}
}

// keepReceived keeps a copy of a message that the game is about to handle.
func (c *Client) keepReceived(message keptMessage) {
	m := &c.mail
	if message.serial <= m.durable {
		return
	}
	if m.receivedBytes+message.size > maxMailBytes {
		message.value, message.size = nil, proto.QueuedOverhead
	}
	if m.receivedBytes < 2*maxMailBytes {
		m.received = append(m.received, message.copied())
		m.receivedBytes += message.size
	}
}

func forget(list *[]keptMessage, size *int, match func(*keptMessage) bool) {
	*list = slices.DeleteFunc(*list, func(m keptMessage) bool {
		if !match(&m) {
			return false
		}
		*size -= m.size
		return true
	})
}

// takeDurable reads the room's word of what a checkpoint holds.
func (c *Client) takeDurable() error {
	m := &c.mail
	handled, sent := proto.ReadSerials(&c.reader), c.reader.ReadUvarint()
	m.durable = max(m.durable, sent)
	forget(&m.sent, &m.sentBytes, func(kept *keptMessage) bool { return kept.count != 0 && handled.Has(kept.serial) })
	forget(&m.received, &m.receivedBytes, func(kept *keptMessage) bool { return kept.serial <= m.durable })
	return c.reader.Err()
}

// suspendMail ends the old link's part, once the room has been restored.
func (c *Client) suspendMail() {
	m := &c.mail
	for i := range m.sent {
		kept := &m.sent[i]
		kept.delivered = kept.delivered || kept.count != 0 && kept.count <= c.link.Backlog(kept.channel).Delivered
		kept.count = 0
	}
	if !m.continuing {
		m.continuing, m.table = true, c.table
	}
	m.unposted, m.holding = len(m.sent), true
}

// startMail takes a welcome.
func (c *Client) startMail(w *proto.Welcome) {
	m, went := &c.mail, w.Continuation
	if went == nil {
		*m = mail{next: w.FirstSerial}
		return
	}
	restore := &Restore{Tick: went.Tick, WentBack: went.WentBack}
	if m.restore != nil && m.restore.WentBack {
		restore = m.restore
	}
	forget(&m.sent, &m.sentBytes, func(kept *keptMessage) bool {
		if went.Handled.Has(kept.serial) {
			return true
		}
		undone := c.undo(kept, went)
		if undone {
			restore.Undone = append(restore.Undone, kept.undone(true))
		}
		return undone
	})
	forget(&m.received, &m.receivedBytes, func(kept *keptMessage) bool {
		undone := !went.Sent.Has(kept.serial)
		if undone {
			restore.Undone = append(restore.Undone, kept.undone(false))
		}
		return undone
	})
	forget(&m.held, &m.heldBytes, func(kept *keptMessage) bool { return !went.Sent.Has(kept.serial) })
	m.holding = len(m.held) > 0
	for i := range m.sent {
		m.sent[i].delivered = false
		m.sent[i].continueWrites(went)
	}
	m.continuing, m.unposted, m.restore = false, len(m.sent), restore
	if went.WentBack {
		c.postUndone(restore.Undone)
	}
}

var errWriteUndone = errors.New("a crash has undone the write that came before it")

// undo reports whether a message that the restored room has not handled is undone. If not, it is to be sent again.
func (c *Client) undo(m *keptMessage, went *proto.Continuation) bool {
	stands := !m.writesUndone(went)
	if m.decl.Kind != proto.KindRequest {
		return !stands || went.WentBack && m.delivered
	}
	// A request whose caller still waits has had no effect that the game could have seen.
	i := c.findCall(m.decl, m.call)
	if i >= 0 && !stands {
		c.calls[i].err = m.decl.SendError(errWriteUndone)
	}
	return !stands || went.WentBack && i < 0
}

func (c *Client) postUndone(undone []UndoneMessage) {
	var counts []proto.Undone
	for _, u := range undone {
		i := slices.IndexFunc(counts, func(count proto.Undone) bool { return count.Name == u.Name && count.FromClient == u.FromClient })
		if i < 0 {
			i, counts = len(counts), append(counts, proto.Undone{Name: u.Name, FromClient: u.FromClient})
		}
		counts[i].Count++
	}
	c.outgoing.Reset()
	proto.WriteUndone(&c.outgoing, counts)
	_ = proto.PostMessage(c.link, proto.ChannelOrdered, proto.MessageUndone, c.outgoing.Bytes(), &c.message) // the link is new, and has room
}

// announceRestore runs the game's handlers, before those of any later message.
func (c *Client) announceRestore() {
	restore := c.mail.restore
	if restore == nil {
		return
	}
	c.mail.restore = nil
	for _, handle := range c.OnRestore {
		handle(*restore)
	}
}
