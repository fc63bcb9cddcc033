package client

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// This file sets a client up to play with a server of another build.

// patch is how a client converts one declaration whose fields differ on its server.
type patch struct {
	decl *proto.Decl
	// layout is the declaration's. For state and inputs it follows the server's ranges and steps.
	layout *schema.Layout
	// For an owner's writes, limits is likewise FromClient, and accepted checks the server's rows
	// against what it takes from a client.
	limits   *schema.Layout
	accepted *proto.Converter
	// down is for the value or the answer, and up for the value or the question.
	down, up          *proto.Converter
	serverLacksParent bool
}

func (p *patch) converters() (up, down *proto.Converter) {
	if p == nil {
		return nil, nil
	}
	return p.up, p.down
}

// patchable is a client's part of a declaration.
type patchable interface {
	// usePatch takes nil for a server whose build is the same.
	usePatch(*patch)
}

// takeOutlines answers the server's outlines with the client's. The server then decides.
func (c *Client) takeOutlines() error {
	decls, err := proto.ReadPlaces(&c.reader, c.catalogue)
	if err != nil {
		return err
	}
	outlines := proto.ReadOutlines(&c.reader, decls)
	answered := c.reader.ReadBool() // by the hello
	if err := c.reader.Err(); err != nil {
		return err
	}
	c.phase = outlined
	c.patches = map[*proto.Decl]*patch{}
	for i, d := range decls {
		if outlines[i].Schemas == nil {
			decls[i] = nil // so that the server too finds it over a limit
		}
		comparison, conflict := proto.Compare(d, outlines[i], d.Own())
		if conflict != nil {
			continue
		}
		c.patches[d], err = newPatch(comparison)
		if err != nil {
			return err
		}
		if differences := strings.Join(comparison.Differences(), "; "); c.firstLog(d.Name + ": " + differences) {
			c.config.Log.Info(proto.DifferenceNotice, "differences", fmt.Sprintf("%v: %s", d, differences))
		}
	}
	if answered {
		return nil
	}
	question, err := c.convertQuestion()
	if err != nil {
		c.Fail(drive.Goodbye{Reason: drive.VersionMismatch, Text: "the Join question: " + err.Error()})
		return nil
	}
	c.outgoing.Reset()
	proto.WriteOutlines(&c.outgoing, decls)
	c.outgoing.WriteBytes(question)
	if c.carry.scene {
		c.link.Insist(c.now)
	}
	return proto.PostMessage(c.link, proto.ChannelOrdered, proto.MessageOutlines, c.outgoing.Bytes(), &c.message)
}

func newPatch(c proto.Comparison) (*patch, error) {
	d, theirs := c.Decl, c.Mappings[0].From()
	p := &patch{decl: d, layout: d.Layout, down: proto.ToClient(c.Mappings[len(c.Mappings)-1])}
	var err error
	remap := func(from, to *schema.Schema) *schema.Mapping {
		m, conflict := schema.NewMapping(from, to, schema.SentFields)
		err = errors.Join(err, conflict)
		return m
	}
	switch d.Kind {
	case proto.KindCommand, proto.KindRequest, proto.KindJoin:
		p.up = proto.ToServer(remap(d.FromClient.Schema(), theirs.SentByClient()))
		return p, err
	case proto.KindEffect:
		p.up = proto.ToServer(remap(d.Layout.Schema(), theirs))
		return p, err
	}
	var addedParent string
	if d.Layout.HasParent() {
		p.serverLacksParent = c.ServerParent == ""
	} else if d.Kind == proto.KindEntity {
		addedParent = c.ServerParent
	}
	p.layout, err = d.Layout.Adapted(theirs, addedParent)
	if err != nil {
		return nil, err
	}
	p.down = proto.ToClient(remap(theirs, p.layout.Schema()))
	p.up = proto.ToServer(remap(p.layout.Schema(), theirs))
	if !d.OwnerWritten || err != nil {
		return p, err
	}
	limited := theirs.SentByClient()
	p.limits, err = d.FromClient.Adapted(limited, addedParent)
	p.accepted = proto.ToServer(remap(theirs, limited))
	return p, err
}

// convertQuestion returns the join's question as the server's build has it.
func (c *Client) convertQuestion() ([]byte, error) {
	for d, p := range c.patches {
		if d.Kind != proto.KindJoin {
			continue
		}
		row := p.up.From().NewRow() // a client that says nothing asks the zero value
		c.reader.Reset(c.config.Question)
		if len(c.config.Question) > 0 {
			_ = p.up.From().Decode(&c.reader, &row) // this build wrote it
		}
		row, err := p.up.Row(row)
		var w schema.Writer
		p.up.To().Encode(&w, row)
		switch {
		case err != nil && len(c.config.Question) > 0:
			return nil, err
		case len(w.Bytes()) > proto.MaxQuestionBytes:
			return nil, fmt.Errorf("%w: it takes %d bytes in the server's build, over %d", proto.ErrTooLarge, len(w.Bytes()), proto.MaxQuestionBytes)
		}
		return w.Bytes(), nil
	}
	return c.config.Question, nil
}

// usePatches gives each part its patch for this room, or takes back the last room's.
func (c *Client) usePatches() {
	for _, d := range c.catalogue {
		c.Part(d).(patchable).usePatch(c.patches[d])
	}
}

func isUnfit(err error) bool {
	_, ok := errors.AsType[*proto.Unfit](err)
	return ok
}

// noteUnfit logs the field that an error names, if it is a *proto.Unfit, and reports whether it is.
func (c *Client) noteUnfit(d *proto.Decl, err error) bool {
	unfit, ok := errors.AsType[*proto.Unfit](err)
	if ok && c.firstLog(d.Name+"."+unfit.Path) {
		c.config.Log.Warn(proto.MisfitWarning, "type", d.Name, "field", unfit.Path, "detail", unfit.Error())
	}
	return ok
}

// clampLog returns what hears of the server's state being clamped to this build's tags.
func (c *Client) clampLog(d *proto.Decl) func(schema.Misfit) {
	logged := map[string]bool{}
	return func(m schema.Misfit) {
		c.stats.Clamped++
		if !logged[m.Path] {
			logged[m.Path] = true
			c.noteUnfit(d, &proto.Unfit{Misfit: m, Receiver: "client"})
		}
	}
}

// firstLog reports whether something has yet to be logged, in any room, and notes it.
func (c *Client) firstLog(key string) bool {
	if c.logged[key] {
		return false
	}
	if c.logged == nil {
		c.logged = map[string]bool{}
	}
	c.logged[key] = true
	return true
}
