package server

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// This file is the server's part in playing with another build. The client does the converting.

// otherBuild is what a connection keeps of how its client's build differs.
type otherBuild struct {
	build  uint64
	logged int // lines
	// hello waits here while the client's outlines are on their way.
	hello *proto.Hello
	// differing has a line for each type whose fields are matched by name.
	differing []string
	// narrower has the commands for which the client's tags allow less than the server's.
	narrower map[*proto.Decl]*proto.Converter
}

// sendOutlines starts the exchange if any type needs it, and reports whether the hello must wait for the answer.
func (c *Conn) sendOutlines(h *proto.Hello) (waits bool) {
	r := c.Room
	decls, places := proto.Differing(r.catalogue, h.Types)
	if len(decls) == 0 {
		return false
	}
	r.outgoing.Reset()
	proto.WritePlaces(&r.outgoing, places)
	proto.WriteOutlines(&r.outgoing, decls)
	// Only a player who is in the room already has no question to convert.
	early := h.EarlyOutlines(places)
	answered := early != nil && c.continuing && len(r.outgoing.Bytes()) <= proto.MaxEarlyOutlines
	r.outgoing.WriteBool(answered)
	_ = c.Post(proto.ChannelStatics, proto.MessageOutlines, r.outgoing.Bytes()) // it fits, and is the first
	if !answered {
		c.other.hello = new(*h)
		return true
	}
	r.reader.Reset(early)
	if c.readOutlines(h); r.reader.Err() != nil {
		c.refuse(drive.ProtocolError, malformedOutlines)
		return true
	}
	return false
}

const malformedOutlines = "the client's outlines of its types are malformed"

func (c *Conn) readOutlines(h *proto.Hello) {
	decls, places := proto.Differing(c.Room.catalogue, h.Types)
	for i, outline := range proto.ReadOutlines(&c.Room.reader, decls) {
		h.Types[places[i]].Outline = outline
	}
}

// takeOutlines reads the client's answer, and goes on with its hello.
func (c *Conn) takeOutlines(id int) {
	r, h := c.Room, c.other.hello
	c.other.hello = nil
	c.readOutlines(h)
	h.Question = r.reader.ReadBytes(nil, proto.MaxQuestionBytes)
	if id != proto.MessageOutlines || r.reader.Err() != nil {
		c.refuse(drive.ProtocolError, malformedOutlines)
		return
	}
	c.admit(h)
}

func (b *otherBuild) note(comparisons []proto.Comparison) {
	for _, c := range comparisons {
		d := c.Decl
		b.differing = append(b.differing, fmt.Sprintf("%v: %s", d, strings.Join(c.Differences(), "; ")))
		if d.Kind != proto.KindCommand || !c.Mappings[0].Narrows() {
			continue
		}
		if b.narrower == nil {
			b.narrower = map[*proto.Decl]*proto.Converter{}
		}
		b.narrower[d] = proto.ToClient(c.Mappings[0])
	}
}

// Differences has a line for each type whose fields differ in the client's build.
func (c *Conn) Differences() []string { return c.other.differing }

// checkFit refuses a command that the client's build has no room for.
func (c *Conn) checkFit(d *proto.Decl, body []byte) error {
	r, converter := c.Room, c.other.narrower[d]
	if converter == nil {
		return nil
	}
	r.checkReader.Reset(body)
	err := converter.Check(&r.checkReader)
	if unfit, ok := errors.AsType[*proto.Unfit](err); ok && r.FirstWarning("unfit "+d.Name+"."+unfit.Path) {
		r.Log.Warn(proto.MisfitWarning, "type", d.Name, "field", unfit.Path, "player", c.Who.Player, "detail", err.Error())
	}
	return err
}
