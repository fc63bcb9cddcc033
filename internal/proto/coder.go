package proto

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire/internal/schema"
)

// MaxMessage is the most bytes that one encoded command, request, reply or static may take.
const MaxMessage = 512 << 10

// Encoder writes one type's messages, and decides what to do with a value that does not fit.
type Encoder struct {
	Decl   *Decl
	Layout *schema.Layout
	// Scratch is for a message that must not escape to the heap on its way here.
	Scratch Value
	// Clamped counts the values that are clamped. OnClamp hears of each, and is nil on a client.
	Clamped *uint64
	OnClamp func(schema.Misfit)
	// Refs has the IDs in the last message that the server wrote.
	Refs []uint64
	// Converter is nil, except on a client whose server's build has other fields.
	Converter *Converter
}

// NewEncoder returns a client's, or with onClamp a server's.
func NewEncoder(d *Decl, layout *schema.Layout, clamped *uint64, onClamp func(schema.Misfit)) Encoder {
	return Encoder{Decl: d, Layout: layout, Scratch: layout.New(), Clamped: clamped, OnClamp: onClamp}
}

// Append writes a message.
func (e *Encoder) Append(w *schema.Writer, message Value) (err error) {
	start := w.Len()
	if n := e.Layout.Encode(w, message); n > 0 {
		*e.Clamped += uint64(n)
		err = e.checkFit(message)
	}
	if err == nil && e.Converter != nil {
		w.Truncate(start)
		err = e.appendConverted(w, message)
	}
	if e.Refs = e.Refs[:0]; e.OnClamp != nil && e.Decl.HasRefs {
		e.Refs = e.Layout.AppendHeld(e.Refs, message, IDType, false)
	}
	if size := (w.Len() - start + 7) / 8; err == nil && size > MaxMessage {
		err = fmt.Errorf("%w: %d bytes, and the limit is %d; send it in parts", ErrTooLarge, size, MaxMessage)
	}
	return err
}

func (e *Encoder) appendConverted(w *schema.Writer, message Value) error {
	fitted := e.Layout.New()
	e.Layout.Copy(fitted, message)
	e.Layout.Clamp(fitted)
	row, err := e.Converter.Value(e.Layout, fitted)
	e.Converter.To().Encode(w, row)
	return err
}

// Flush replaces what w holds with Scratch, and lets go of that.
func (e *Encoder) Flush(w *schema.Writer) error {
	defer e.Layout.Zero(e.Scratch)
	w.Reset()
	return e.Append(w, e.Scratch)
}

func (e *Encoder) checkFit(message Value) (err error) {
	fitted := e.Layout.New()
	e.Layout.Copy(fitted, message)
	e.Layout.ClampEach(fitted, func(m schema.Misfit) {
		refusal, onServer := RefuseMisfit(m), e.OnClamp != nil
		// An effect is better shown a little wrong than not at all.
		tolerated := e.Decl.Kind == KindEffect || onServer && m.Problem == schema.NotFinite
		switch {
		case refusal != nil && !tolerated:
			err = cmp.Or(err, refusal)
		case onServer:
			e.OnClamp(m)
		}
	})
	return err
}

// RefuseMisfit returns nil for a float outside its range, since the nearest will do. The
// nearest integer would name another card or item, and half a string is another string.
func RefuseMisfit(m schema.Misfit) error {
	switch m.Problem {
	case schema.OverMax, schema.OverLimit:
		return fmt.Errorf("%w: %v", ErrTooLarge, m)
	case schema.IntegerOutOfRange, schema.NotFinite:
		return fmt.Errorf("%w: %v", ErrOutOfRange, m)
	}
	return nil
}

// Decoder reads one type's messages.
type Decoder struct {
	layout  *schema.Layout
	scratch Value
	// Converter is as in Encoder.
	Converter *Converter
}

// NewDecoder returns one for a type.
func NewDecoder(layout *schema.Layout) Decoder { return Decoder{layout: layout, scratch: layout.New()} }

// Decode passes a message to use, which may copy and keep it: it shares storage with no other.
func (d *Decoder) Decode(r *schema.Reader, use func(message Value)) error {
	defer d.layout.Zero(d.scratch)
	err := d.read(r)
	if err == nil {
		use(d.scratch)
	}
	return err
}

func (d *Decoder) read(r *schema.Reader) error {
	if d.Converter == nil {
		return d.layout.Decode(r, d.scratch)
	}
	row, err := d.Converter.Read(r)
	if err == nil {
		d.layout.Unpack(d.scratch, row)
	}
	return err
}

// ClipText cuts text to at most limit bytes of valid UTF-8.
func ClipText(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
