package world

import (
	"bytes"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// Message is one that the world sends.
type Message struct {
	Decl *proto.Decl
	Body []byte
	// Names has the IDs in it.
	Names []uint64
	// Serial is zero unless it is numbered.
	Serial uint64
}

// Mail is how far a peer's numbered messages have got, in a world that can be saved.
type Mail struct {
	// Handled is those from its clients, and Sent those to them.
	Handled, Sent proto.Serials
	// Kept is those sent that its client may lack, in order.
	Kept      []Message
	KeptBytes int
	// WentBack says that ticks after the tick WentBackTo were undone, and its client has yet to answer that.
	WentBack   bool
	WentBackTo uint64
	last       uint64
}

// Forget drops the kept messages that match.
func (m *Mail) Forget(match func(Message) bool) {
	m.Kept = slices.DeleteFunc(m.Kept, func(kept Message) bool {
		if !match(kept) {
			return false
		}
		m.KeptBytes -= len(kept.Body) + proto.QueuedOverhead
		return true
	})
}

func (m *Mail) keep(message Message) {
	m.Kept = append(m.Kept, message)
	m.KeptBytes += len(message.Body) + proto.QueuedOverhead
}

func (w *World) send(to *Peer, d *proto.Decl, body []byte, names []uint64) error {
	m, mail := Message{Decl: d, Body: body, Names: names}, &to.Mail
	if w.Saving && d.Numbered() && !to.Bot {
		m.Serial = mail.last + 1
	}
	if err := w.source.Send(to, m); err != nil || m.Serial == 0 {
		return err
	}
	mail.last = m.Serial
	mail.Sent.Add(m.Serial)
	if w.Playback == nil || w.Playback == w.replayer {
		mail.keep(Message{d, bytes.Clone(body), slices.Clone(names), m.Serial})
	}
	return nil
}

// reportUndone passes on the word of a peer's client, which is in w.reader.
func (p *Peer) reportUndone() {
	w := p.World
	expected := p.Mail.WentBack && p.Phase == PeerJoined
	p.Mail.WentBack = false
	if undone := proto.ReadUndone(&w.reader, w.Game); expected && len(undone) > 0 {
		for _, handle := range w.Hooks.Undone {
			handle(p, undone)
		}
	}
}
