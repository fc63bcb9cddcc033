package client

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// receiver is a client's part of a declaration that the server sends.
type receiver interface {
	receive(body *schema.Reader) error
}

// Messages is a client's part of a command or an effect. Send sends the value in Scratch.
type Messages struct {
	proto.Encoder
	Handlers []func(proto.Value)
	client   *Client
	decoder  proto.Decoder
}

func (c *Client) newMessages(d *proto.Decl) *Messages {
	return &Messages{Encoder: proto.NewEncoder(d, cmp.Or(d.FromClient, d.Layout), &c.stats.Clamped, nil), client: c, decoder: proto.NewDecoder(d.Layout)}
}

// usePatch leaves an effect alone, as it is converted before it is queued.
func (m *Messages) usePatch(p *patch) {
	if m.Decl.Kind == proto.KindCommand {
		m.Converter, m.decoder.Converter = p.converters()
	}
}

func (m *Messages) receive(body *schema.Reader) error {
	size := body.Remaining() / 8
	return m.decoder.Decode(body, func(message proto.Value) {
		if m.client.mail.numbers(m.Decl) {
			m.client.handOver(keptMessage{decl: m.Decl, layout: m.Decl.Layout, value: message, size: size})
		} else {
			m.handle(message)
		}
	})
}

func (m *Messages) handle(message proto.Value) {
	for _, handle := range m.Handlers {
		handle(message)
	}
}

// Send queues a command for the server.
func (m *Messages) Send() error {
	c := m.client
	defer m.Layout.Zero(m.Scratch)
	if !m.Decl.ToServer {
		return m.Decl.SendError(fmt.Errorf("%w: it is declared ToClients", proto.ErrForbidden))
	}
	c.outgoing.Reset()
	err := m.Append(&c.outgoing, m.Scratch)
	if err == nil {
		err = c.sendMessage(&m.Encoder, 0, c.outgoing.Bytes())
	}
	return m.Decl.SendError(err)
}

// Static is a client's value of one static.
type Static struct {
	Value    proto.Value
	Handlers []func(proto.Value)
	Version  int // counts the changes of Value
	decl     *proto.Decl
	client   *Client
	patch    *patch
	// next has arrived, and due has had its ready message too. Neither is in effect yet.
	next, due proto.Value
	body      []byte // the latest, as the server encoded it
	changed   bool
	watches   []*Watch
}

// expand returns the encoded value that a message gives, whole or as a patch.
func (s *Static) expand(message []byte) ([]byte, error) {
	sent := s.decl.Schemas[0]
	if s.patch != nil {
		sent = s.patch.down.From()
	}
	var r schema.Reader
	r.Reset(message)
	switch kind := r.ReadBits(8); {
	case r.Err() != nil, kind > proto.StaticPatch:
		return nil, proto.ErrMalformed
	case kind == proto.StaticWhole:
		s.body = bytes.Clone(message[1:])
	default:
		s.body = sent.ReadPatch(&r, s.body, proto.MaxMessage)
	}
	return s.body, r.Err()
}

func (s *Static) usePatch(p *patch) { s.patch = p }

func (s *Static) receive(body *schema.Reader) error {
	next := s.decl.Layout.New()
	err := s.decode(body, next)
	if err == nil {
		s.next = next
	}
	return err
}

func (s *Static) decode(body *schema.Reader, into proto.Value) error {
	if s.patch == nil {
		return s.decl.Layout.Decode(body, into)
	}
	var sent, own schema.Row
	if err := s.patch.down.From().Decode(body, &sent); err != nil {
		return err
	}
	s.patch.down.Convert(&own, sent, s.client.clampLog(s.decl))
	s.patch.layout.Unpack(into, own)
	return nil
}

// ready makes the value that has arrived the one to apply.
func (s *Static) ready() { s.due, s.next = cmp.Or(s.next, s.due), nil }

// differs reports whether a new value is due. It drops one that a room of another build has only sent again.
func (s *Static) differs() bool {
	if s.due != nil && s.decl.Layout.Equal(s.Value, s.due) {
		s.due = nil
	}
	return s.due != nil
}

func (s *Static) apply() {
	if s.due != nil {
		s.decl.Layout.Assign(s.Value, s.due)
		s.due, s.changed = nil, true
		s.Version++
	}
}

// announce runs the handlers. It is apart from apply, which also runs while
// dialling, before the game could have added any.
func (s *Static) announce() {
	defer s.runWatches(s.changed)
	if s.changed {
		s.changed = false
		for _, handle := range s.Handlers {
			handle(s.Value)
		}
	}
}

// Join is a client's part of the join.
type Join struct {
	Welcome proto.Value
	layout  *schema.Layout
	patch   *patch
}

func (j *Join) usePatch(p *patch) { j.patch = p }

func (j *Join) accept(body []byte) error {
	j.Welcome = j.layout.New()
	var r schema.Reader
	r.Reset(body)
	switch {
	case len(body) == 0 && (j.patch == nil || j.patch.down.From().MaxBits() > 0):
		return nil // the room has no handler
	case j.patch == nil:
		return j.layout.Decode(&r, j.Welcome)
	}
	row, err := j.patch.down.Read(&r)
	j.layout.Unpack(j.Welcome, row)
	return err
}
