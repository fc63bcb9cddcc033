package proto

import "github.com/tickwire/tickwire/internal/schema"

// Converter carries one type's values from one build's schema to another's. What crosses the
// network is always in the server's, so that it codes once for all; only a client converts.
type Converter struct {
	*schema.Mapping
	receiver string
	// in and out are scratch, and unfit is the first value of the last message that did not fit.
	in, out schema.Row
	unfit   error
}

// ToClient returns a converter for what the server sends.
func ToClient(m *schema.Mapping) *Converter { return &Converter{Mapping: m, receiver: "client"} }

// ToServer returns a converter for what a client sends.
func ToServer(m *schema.Mapping) *Converter { return &Converter{Mapping: m, receiver: "server"} }

func (c *Converter) refuse(m schema.Misfit) {
	if c.unfit == nil {
		c.unfit = &Unfit{m, c.receiver}
	}
}

// Check reads a message, and fails with an *Unfit if the receiver would.
func (c *Converter) Check(r *schema.Reader) error {
	if err := c.From().Decode(r, &c.in); err != nil {
		return err
	}
	return c.CheckRow(c.in)
}

// CheckRow is Check for a row.
func (c *Converter) CheckRow(row schema.Row) error {
	c.unfit = nil
	c.Mapping.Check(row, c.refuse)
	return c.unfit
}

// Read converts a message. The row is valid until the next call. With an *Unfit, it has the nearest values.
func (c *Converter) Read(r *schema.Reader) (schema.Row, error) {
	if err := c.From().Decode(r, &c.in); err != nil {
		return schema.Row{}, err
	}
	return c.Row(c.in)
}

// Row is Read for a row.
func (c *Converter) Row(row schema.Row) (schema.Row, error) {
	c.unfit = nil
	c.Convert(&c.out, row, c.refuse)
	return c.out, c.unfit
}

// Value is Read for a value.
func (c *Converter) Value(layout *schema.Layout, v Value) (schema.Row, error) {
	layout.Pack(&c.in, v)
	return c.Row(c.in)
}

// Rewrite reads a message, and writes it converted.
func (c *Converter) Rewrite(w *schema.Writer, r *schema.Reader) error {
	row, err := c.Read(r)
	if err == nil {
		c.To().Encode(w, row)
	}
	return err
}
