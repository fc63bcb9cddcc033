package schema

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

// note is what only a [Mapping] needs to know of a field. It is no part of a schema's hash,
// so giving a field a default changes nothing that was stored.
type note struct {
	fixed bool // a fixed.Num
	// declared says that it has a default tag, whose value is a cell's exact form or a string's text.
	declared bool
	exact    uint64
	text     string
}

func (l *Layout) addNote(path string, n note) {
	if n == (note{}) {
		return
	}
	if l.notes == nil {
		l.notes = map[string]note{}
	}
	l.notes[path] = n
}

// noteCell reads the default tag of a cell.
func (l *Layout) noteCell(c *Cell, t tags, fixed bool) (err error) {
	tag := t.use("default")
	n := note{fixed: fixed, declared: tag != nil}
	if tag != nil && tag.text != "" {
		n.exact, err = c.parseDefault(tag.text, fixed)
		if err != nil {
			return fmt.Errorf("tag default=%s: %w", tag.text, err)
		}
	}
	l.addNote(c.Path, n)
	return nil
}

func (c *Cell) parseDefault(text string, fixed bool) (uint64, error) {
	exact, ok := c.parse(text, fixed)
	g, _ := newGrid(c)
	_, clamped := g.clamp(exact)
	switch {
	case !ok && c.Kind == Bool:
		return 0, errors.New("write true or false")
	case !ok:
		return 0, errors.New("write a number that the field's type holds")
	case clamped > 0:
		return 0, errors.New("it is outside the field's range")
	case c.Pulse && exact != 0:
		return 0, errors.New("a pulse that is always set would be a press on every tick")
	}
	return exact, nil
}

func (c *Cell) parse(text string, fixed bool) (exact uint64, ok bool) {
	switch number := parseNumber(text); {
	case c.Kind == Bool && text == "true":
		return 1, true
	case c.Kind == Bool:
		return 0, text == "false"
	case fixed:
		return c.Exact(number * fixedOne), math.Abs(number) < 1<<31
	case c.Kind.IsFloat():
		exact = c.Exact(number)
		return exact, finite(c.Float(exact))
	case c.Kind == Int:
		v, err := strconv.ParseInt(text, 10, c.ExactBits)
		return uint64(v) & lowBits(c.ExactBits), err == nil
	}
	exact, err := strconv.ParseUint(text, 10, c.ExactBits)
	return exact, err == nil
}

// noteBlob reads the default tag of a blob. A collection hands the value to its elements.
func (l *Layout) noteBlob(b *Blob, t tags) {
	tag := t["default"]
	if tag == nil || b.Kind == CustomBlob && tag.text != "" {
		return
	}
	tag.used = true
	n := note{declared: true}
	if b.Kind == StringBlob {
		n.text = tag.text
	}
	l.addNote(b.Path, n)
}

// checkDefaults verifies that each string's default fits.
func (l *Layout) checkDefaults() error {
	for _, b := range l.blobs {
		if len(l.notes[b.Path].text) > b.Max {
			return fmt.Errorf("field %s: its default is longer than its max", b.Path)
		}
	}
	return nil
}
