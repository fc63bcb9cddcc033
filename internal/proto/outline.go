package proto

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/terrain"
)

// When a type's hash differs between a client and its server, they exchange outlines of it
// before the welcome: first the server's, and then the client's. A client that follows its room to
// another process saves that round trip by sending all of its own with the hello.

const (
	// maxOutlines bounds the outlines in one message, and leaves room for their places and a question.
	maxOutlines = MaxMessage - 2*MaxQuestionBytes
	// An outline that is read may be outlineGrowth times the size of the reader's own, and
	// a message's outlines outlineSlack bytes more in all. That bounds what a stranger's can cost.
	outlineGrowth, outlineSlack = 4, 64 << 10
	// MaxEarlyOutlines bounds those that go with a hello, and those that answer them.
	MaxEarlyOutlines = 8 << 10
)

var errOutlineTooLarge = errors.New("it has too many fields, or has gained or lost too many, to be matched by name; use a slice for a large array")

// Outline is what one build tells another of a declaration. It has no field that is tagged server.
type Outline struct {
	Predicted, OwnerWritten bool
	// Parent is the path of the field that is tagged parent, or "".
	Parent string
	// Size is a grid's, and otherwise zero.
	Size terrain.Point
	// Schemas is as in Decl. It is nil if the outline was over a limit.
	Schemas []*schema.Schema
}

func (d *Decl) outline() []byte {
	var w schema.Writer
	w.WriteBool(d.Predicted)
	w.WriteBool(d.OwnerWritten)
	own := d.Own()
	w.WriteString(own.Parent)
	for _, side := range own.Size {
		w.WriteUvarint(uint64(side))
	}
	for _, s := range d.Schemas {
		s.WriteOutline(&w)
	}
	return w.Bytes()
}

// WriteOutlines writes those of some declarations. One that is nil, or does not fit, is empty.
func WriteOutlines(w *schema.Writer, decls []*Decl) {
	room := maxOutlines
	for _, d := range decls {
		var outline []byte
		if d != nil {
			outline = d.outline()
		}
		if len(outline) > room {
			outline = nil
		}
		room -= len(outline)
		w.WriteBytes(outline)
	}
}

// OfferOutlines adds the outlines of the hello's types, unless they are too large.
func (h *Hello) OfferOutlines(catalogue []*Decl) {
	outlines, size := make([][]byte, len(catalogue)), 0
	for i, d := range catalogue {
		outlines[i] = d.outline()
		size += len(outlines[i])
	}
	for i := 0; i < len(outlines) && size <= MaxEarlyOutlines; i++ {
		h.Types[i].Early = outlines[i]
	}
}

// EarlyOutlines returns what WriteOutlines would of the types at some places, or nil if the hello lacks any.
func (h *Hello) EarlyOutlines(places []int) []byte {
	var w schema.Writer
	for _, place := range places {
		if len(h.Types[place].Early) == 0 {
			return nil
		}
		w.WriteBytes(h.Types[place].Early)
	}
	return w.Bytes()
}

// ReadOutlines reads another build's outlines of some declarations.
func ReadOutlines(r *schema.Reader, decls []*Decl) []Outline {
	outlines, slack := make([]Outline, len(decls)), outlineSlack
	for i, d := range decls {
		data := r.ReadBytes(nil, maxOutlines)
		excess := max(len(data)-outlineGrowth*len(d.outline()), 0)
		if len(data) == 0 || excess > slack {
			continue
		}
		slack -= excess
		var in schema.Reader
		in.Reset(data)
		outlines[i] = Outline{Predicted: in.ReadBool(), OwnerWritten: in.ReadBool(), Parent: in.ReadString(len(data))}
		for axis := range outlines[i].Size {
			outlines[i].Size[axis] = int(min(in.ReadUvarint(), math.MaxInt32))
		}
		for range d.Schemas {
			outlines[i].Schemas = append(outlines[i].Schemas, schema.ReadOutline(&in))
		}
		r.Fail(in.Err())
	}
	return outlines
}

// Own returns a declaration as this build has it.
func (d *Decl) Own() Outline {
	own := Outline{Predicted: d.Predicted, OwnerWritten: d.OwnerWritten, Schemas: d.Schemas}
	if i, ok := d.Schemas[0].ParentCell(); ok && d.Kind == KindEntity {
		own.Parent = d.Schemas[0].Cells()[i].Path
	}
	if d.Shape != nil {
		copy(own.Size[:d.Shape.Axes()], d.Shape.Size[:])
	}
	return own
}

// Comparison is how a declaration differs between builds that can play together.
type Comparison struct {
	Decl *Decl
	// Mappings has one for each schema, from the server's to the client's.
	Mappings []*schema.Mapping
	// ServerParent is the Parent of the server's outline.
	ServerParent string
}

// Compare fails if the two builds cannot share a declaration. Both sides get the same result.
func Compare(d *Decl, server, client Outline) (Comparison, error) {
	c := Comparison{Decl: d}
	switch {
	case server.Schemas == nil || client.Schemas == nil:
		return c, errOutlineTooLarge
	case server.Predicted != client.Predicted:
		return c, errors.New("only one of them declares it Predicted")
	case server.OwnerWritten != client.OwnerWritten:
		return c, errors.New("only one of them declares it OwnerWritten")
	case server.Size != client.Size:
		return c, fmt.Errorf("its size is %v on the server and %v on the client", server.Size, client.Size)
	}
	if err := compareParents(server, client); err != nil {
		return c, err
	}
	c.ServerParent = server.Parent
	for i := range d.Schemas {
		m, err := schema.NewMapping(server.Schemas[i], client.Schemas[i], schema.SentFields)
		if conflict, ok := errors.AsType[*schema.Conflict](err); ok {
			return c, errors.New(conflict.Between("the server", "the client"))
		}
		c.Mappings = append(c.Mappings, m)
	}
	return c, nil
}

// compareParents lets one build have a parent field that the other lacks altogether. A client
// without it must still place the child, and so needs the same position, with room below zero.
func compareParents(server, client Outline) error {
	theirs, own := server.Schemas[0].Cells(), client.Schemas[0].Cells()
	has := func(cells []schema.Cell, path string) bool {
		return slices.ContainsFunc(cells, func(c schema.Cell) bool { return c.Path == path })
	}
	switch {
	case server.Parent == client.Parent:
		return nil
	case server.Parent != "" && client.Parent != "", has(own, server.Parent), has(theirs, client.Parent):
		return fmt.Errorf("only one of them has field %s as its parent", cmp.Or(server.Parent, client.Parent))
	case server.Parent == "":
		return nil
	}
	for _, c := range theirs {
		holds := func(o schema.Cell) bool { return o.Path == c.Path && o.Pos == c.Pos && o.Kind != schema.Uint }
		if c.Pos != 0 && !slices.ContainsFunc(own, holds) {
			return fmt.Errorf("field %s is relative to the server's parent field %s, and the client does not have it as the same signed number of its position", c.Path, server.Parent)
		}
	}
	return nil
}

// What both sides log of a Comparison, and of a value that does not fit the other's tags.
const (
	DifferenceNotice = "a type differs between the client's build and the server's, so its fields are matched by name"
	MisfitWarning    = "a value does not fit the other build's field; this is logged once for each field"
)

// These bound the text of Differences, as the other build chooses much of it.
const (
	maxDifferences    = 16
	maxDifferenceText = 256
)

// Differences words what differs, such as "the client lacks Mana".
func (c Comparison) Differences() (list []string) {
	total := 0
	for i, m := range c.Mappings {
		for _, change := range m.Changes() {
			total++
			if len(list) < maxDifferences {
				list = append(list, ClipText(describeChange(change, i > 0), maxDifferenceText))
			}
		}
	}
	switch {
	case total == 0:
		return []string{"its fields are in another order"}
	case total > len(list):
		return append(list, fmt.Sprintf("and %d more", total-len(list)))
	}
	return list
}

func describeChange(change schema.Change, inAnswer bool) string {
	path := change.Path
	if inAnswer {
		path = "the answer's " + path
	}
	switch {
	case change.To == "":
		return "the client lacks " + path
	case change.From == "":
		return "the server lacks " + path
	}
	return fmt.Sprintf("%s is %s on the server and %s on the client", path, change.From, change.To)
}

// Unfit is the error for a message with a value that its receiver's build has no room for.
type Unfit struct {
	schema.Misfit
	// Receiver is "client" or "server".
	Receiver string
}

func (u *Unfit) Error() string {
	measure := "is"
	if u.Problem == schema.OverMax {
		measure = "has length"
	}
	return fmt.Sprintf("%v: field %s %s %.10g, and the nearest that fits the %s's build is %.10g", u.Unwrap(), u.Path, measure, u.Value, u.Receiver, u.Nearest)
}

func (u *Unfit) Unwrap() error {
	if u.Problem == schema.OverMax {
		return ErrTooLarge
	}
	return ErrOutOfRange
}
