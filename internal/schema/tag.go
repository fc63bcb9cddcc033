package schema

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Option adjusts how [Compile] reads a type.
type Option func(*compiler)

// Tag adds a tag to the field at path. wire.Tag gives the form of a path.
func Tag(path, tag string) Option {
	return func(c *compiler) { c.inCode[path] = append(c.inCode[path], tag) }
}

// Limit gives a max of n to each string, slice, map and custom value that has no max tag.
// Without it, such a field may have any length.
func Limit(n int) Option { return func(c *compiler) { c.limit = n } }

// Finite makes an infinity in a float with no range count as NaN does: every method
// that clamps or decodes turns it into zero. It is not part of the [Schema]'s description.
func Finite() Option { return func(c *compiler) { c.finite = true } }

// KeepEntries is for state. Clamp then reports a map that is over its max, or has a key outside its
// tags, and removes nothing: a map has no end at which to cut off what came last.
func KeepEntries() Option { return func(c *compiler) { c.keepsEntries = true } }

// setting is one item of a tag. The fields inside a struct or array share its
// settings, so that one which suits none of them can be reported.
type setting struct {
	text      string
	low, high float64 // a single number is in low
	open      bool    // the range leaves out its high end
	used      bool
}

type tags map[string]*setting

var (
	flagTags  = []string{"-", "angle", "button", "lerp", "owner", "parent", "pos", "pulse", "quat", "server", "unit"}
	valueTags = []string{"axis", "bits", "default", "each", "max", "name", "range", "snap", "step", "tolerance"}
)

// use returns the named setting, or nil, and notes that it had an effect.
func (t tags) use(name string) *setting {
	s := t[name]
	if s != nil {
		s.used = true
	}
	return s
}

func (t tags) has(name string) bool { return t.use(name) != nil }

func (t tags) without(names ...string) tags {
	rest := maps.Clone(t)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// over returns the settings of t, with those of outer where t is silent.
func (t tags) over(outer tags) tags {
	if len(t) == 0 {
		return outer
	}
	merged := tags{}
	maps.Copy(merged, outer)
	if t["step"] != nil || t["bits"] != nil { // two ways to say one thing
		delete(merged, "step")
		delete(merged, "bits")
	}
	maps.Copy(merged, t)
	return merged
}

func parseTag(tag string) (tags, error) {
	t := tags{}
	for item := range strings.SplitSeq(tag, ",") {
		name, value, hasValue := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		s := &setting{text: strings.TrimSpace(value)}
		switch {
		case name == "" && !hasValue:
			continue
		case t[name] != nil:
			return nil, fmt.Errorf("tag %s is given twice", name)
		case slices.Contains(flagTags, name):
			if hasValue {
				return nil, fmt.Errorf("tag %s takes no value", name)
			}
		case slices.Contains(valueTags, name):
			if err := s.parse(name); err != nil {
				return nil, fmt.Errorf("tag %q: %w", strings.TrimSpace(item), err)
			}
		default:
			return nil, fmt.Errorf("unknown tag %q; the tags are %s and %s=", name,
				strings.Join(flagTags, ", "), strings.Join(valueTags, "=, "))
		}
		t[name] = s
	}
	return t, nil
}

func (s *setting) parse(name string) error {
	switch name {
	case "default": // the field's type says how to read it
	case "name":
		if s.text == "" || strings.ContainsAny(s.text, ".[] ") {
			return errors.New("write a name with no dot, bracket or space, such as name=stick_x")
		}
	case "axis":
		if _, ok := axes[s.text]; !ok {
			return errors.New("write x, y or z, with a minus to turn the other way, or none")
		}
	case "range":
		low, high, _ := strings.Cut(s.text, "..")
		high, s.open = strings.CutPrefix(high, "<")
		if s.low, s.high = parseNumber(low), parseNumber(high); !(s.low < s.high) {
			return errors.New("write two numbers with the lower first, such as range=0..100")
		}
	case "bits", "max", "each":
		most := float64(MaxLength)
		if name == "bits" {
			most = 64
		}
		if s.low = parseNumber(s.text); s.low != math.Trunc(s.low) || s.low < 1 || s.low > most {
			return fmt.Errorf("write a whole number from 1 to %.0f", most)
		}
	default:
		if s.low = parseNumber(s.text); !(s.low > 0 || s.low == 0 && name == "tolerance") {
			return fmt.Errorf("write a positive number, such as %s=0.5 or %s=1/64", name, name)
		}
	}
	return nil
}

// parseNumber reads a finite decimal or fraction, and gives NaN otherwise.
func parseNumber(text string) float64 {
	above, below, isFraction := strings.Cut(text, "/")
	v, err := strconv.ParseFloat(strings.TrimSpace(above), 64)
	if isFraction {
		v /= parseNumber(below)
	}
	if err != nil || math.IsInf(v, 0) {
		return math.NaN()
	}
	return v
}

// applyTo sets what a scalar's tags say about its cell.
func (t tags) applyTo(c *Cell) error {
	c.Owner, c.Server, c.Pulse = t.has("owner"), t.has("server"), t.has("pulse")
	c.Button = t.has("button") || c.Pulse
	if c.Kind == Bool {
		c.Step = 1
		return nil
	}
	c.Lerp = t.has("lerp")
	if c.Group != Alone {
		c.Lerp = true
		return nil
	}
	if s := t.use("snap"); s != nil {
		c.Snap = s.low
	}
	if t.has("pos") {
		c.Pos, c.Lerp = 1, true // the axes are numbered once all are known
	}
	if t.has("angle") {
		c.Angle, c.Lerp = true, true
	}
	span, step, width := t.use("range"), t.use("step"), t.use("bits")
	if step != nil && width != nil {
		return errors.New("give step or bits, not both: each follows from the other")
	}
	if span != nil {
		c.Ranged, c.Min, c.Max = true, span.low, span.high
	}
	if step != nil {
		c.Step = step.low
	}
	var err error
	switch {
	case !c.Kind.IsFloat():
		err = sizeInteger(c, width)
	case c.Angle:
		return sizeAngle(c, width)
	case width != nil:
		err = sizeFloat(c, int(width.low), span != nil && span.open)
	}
	if err == nil && span != nil && span.open {
		if c.Step == 0 {
			return errors.New("a range that leaves out its high end needs step or bits")
		}
		c.Max -= c.Step
	}
	return err
}

func sizeInteger(c *Cell, width *setting) error {
	if c.Step != 0 && !c.Ranged {
		return errors.New("an integer needs a range to go with its step")
	}
	if c.Step == 0 {
		c.Step = 1
	}
	if width == nil {
		return nil
	}
	switch n := int(width.low); {
	case c.Ranged:
		return errors.New("give an integer range or bits, not both: each follows from the other")
	case n == c.ExactBits:
	case n > min(c.ExactBits, 53):
		return fmt.Errorf("bits=%d is too many for %v%d; leave it out to send the whole value", n, c.Kind, c.ExactBits)
	case c.Kind == Int:
		c.Ranged, c.Min, c.Max = true, -float64(lowBits(n-1)+1), float64(lowBits(n-1))
	default:
		c.Ranged, c.Max = true, float64(lowBits(n))
	}
	return nil
}

func sizeAngle(c *Cell, width *setting) error {
	if c.Step != 0 {
		return errors.New("an angle takes bits, not step")
	}
	if !c.Ranged {
		c.Ranged, c.Min, c.Max = true, -math.Pi, math.Pi
	}
	n := 8
	if width != nil {
		n = int(width.low)
	}
	c.Step = math.Ldexp(c.Max-c.Min, -n)
	return nil
}

func sizeFloat(c *Cell, n int, open bool) error {
	if !c.Ranged {
		return errors.New("a float needs a range to go with its bits, such as range=0..100")
	}
	steps := math.Ldexp(1, n)
	if !open {
		steps--
		if c.Min < 0 && c.Max > 0 {
			steps-- // an even count puts the middle of -1..1 on a step
		}
	}
	if steps < 1 {
		return errors.New("a range with zero inside it needs at least 2 bits")
	}
	c.Step = (c.Max - c.Min) / steps
	return nil
}
