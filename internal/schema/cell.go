package schema

import (
	"math"
	"strconv"
)

// Kind is the sort of number that a [Cell] holds.
type Kind uint8

// The kinds of cell.
const (
	Bool Kind = iota
	Int
	Uint
	Float32
	Float64
)

// String returns the kind's name in Go.
func (k Kind) String() string {
	if k > Float64 {
		return "kind" + strconv.Itoa(int(k))
	}
	return [...]string{"bool", "int", "uint", "float32", "float64"}[k]
}

// IsFloat reports whether k is Float32 or Float64.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// Group says whether neighbouring cells are quantised together.
type Group uint8

// The groups. Once quantised, the last cell of a group names the component
// that was left out, and the cells before it hold the other components.
const (
	Alone      Group = iota
	Quaternion       // four cells
	Unit3            // three cells
	Unit2            // two cells
)

// Size returns the number of cells in the group.
func (g Group) Size() int { return [...]int{1, 4, 3, 2}[g&3] }

// Cell describes one scalar of a type.
//
// A cell has two forms. The exact form is the value's own bits, zero-extended:
// an int8 of -1 is 0xFF, and a float is its IEEE 754 pattern. The quantised
// form is what goes on the wire. It counts steps up from the low end of the
// range, or of the type for an integer with no range. For a float whose Step
// is 0 the two forms are the same.
type Cell struct {
	Path      string // such as "Pos.X" or "Slots[2]"
	Kind      Kind
	Bits      int // size of the quantised form
	ExactBits int // size of the exact form

	Ranged   bool    // Min and Max hold; for an angle they span one turn
	Min, Max float64 // inclusive
	Step     float64 // 0 for a float at full precision

	Group Group
	Part  int // place within the group

	Angle  bool    // the quantised form wraps at 1<<Bits
	Lerp   bool    // blends; true of angles, groups and positions too
	Pos    int     // 1, 2 or 3 for an axis of the position; otherwise 0
	Snap   float64 // if not 0, a longer jump in one tick is a teleport
	Owner  bool    // sent to the owner only
	Server bool    // never sent
	Pulse  bool    // lasts one tick
	Button bool    // discrete input; true of pulses too
}

// Float returns the number that an exact form stands for.
func (c *Cell) Float(exact uint64) float64 {
	switch c.Kind {
	case Float32:
		return float64(math.Float32frombits(uint32(exact)))
	case Float64:
		return math.Float64frombits(exact)
	case Int:
		return float64(c.signed(exact))
	}
	return float64(exact)
}

// Exact returns the exact form nearest to v that the cell's Go type can hold.
func (c *Cell) Exact(v float64) uint64 {
	switch c.Kind {
	case Float32:
		return uint64(math.Float32bits(float32(v)))
	case Float64:
		return math.Float64bits(v)
	}
	// Go leaves the conversion of a float that does not fit to the processor.
	v = math.Round(v)
	mask := lowBits(c.ExactBits)
	switch half := float64(mask>>1 + 1); {
	case math.IsNaN(v):
		return 0
	case c.Kind == Int && v >= half:
		return mask >> 1
	case c.Kind == Int:
		return uint64(int64(max(v, -half))) & mask
	case v >= 2*half:
		return mask
	}
	return uint64(max(v, 0))
}

// Format returns an exact form as text that parses back to the same value.
func (c *Cell) Format(exact uint64) string {
	switch c.Kind {
	case Bool:
		return strconv.FormatBool(exact != 0)
	case Int:
		return strconv.FormatInt(c.signed(exact), 10)
	case Uint:
		return strconv.FormatUint(exact, 10)
	}
	return strconv.FormatFloat(c.Float(exact), 'g', -1, c.ExactBits)
}

func (c *Cell) width(f form) int {
	if f == quantised {
		return c.Bits
	}
	return c.ExactBits
}

func (c *Cell) signed(exact uint64) int64 {
	spare := uint(64-c.ExactBits) & 63
	return int64(exact<<spare) >> spare
}

// canonical gives every NaN one pattern, as processors produce different ones.
func (c *Cell) canonical(exact uint64) uint64 {
	switch {
	case c.Kind == Float32 && exact&^(1<<31) > 0x7F80_0000:
		return 0x7FC0_0000
	case c.Kind == Float64 && exact&^(1<<63) > 0x7FF0<<48:
		return 0x7FF8 << 48
	}
	return exact
}
