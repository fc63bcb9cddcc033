package physics

import (
	"cmp"
	"iter"
	"slices"
)

// islands finds the groups of bodies that can affect each other in a step. A body with no mass
// passes nothing on, so it joins each island that it touches and links none.
type islands struct {
	byLeft  []int
	leaders []int // of a union-find; a root is its island's first body
	touches []member
	members []member
	moved   []bool
}

// member puts a body in the island that another, with mass, is in.
type member struct{ island, body int }

// find yields each island of two bodies or more, in the bodies' order.
func (x *islands) find(bodies []body) iter.Seq[[]member] {
	x.group(bodies)
	return func(yield func([]member) bool) {
		for rest := x.members; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].island == rest[0].island {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// solved reports whether a body has mass and is in one of those.
func (x *islands) solved(body int) bool { return x.moved[body] }

func (x *islands) group(bodies []body) {
	x.byLeft = x.byLeft[:0]
	x.leaders = x.leaders[:0]
	x.moved = x.moved[:0]
	for i := range bodies {
		x.byLeft = append(x.byLeft, i)
		x.leaders = append(x.leaders, i)
		x.moved = append(x.moved, false)
	}
	slices.SortFunc(x.byLeft, func(a, b int) int { return cmp.Compare(bodies[a].bounds.left, bodies[b].bounds.left) })
	x.touches = x.touches[:0]
	for at, i := range x.byLeft {
		a := &bodies[i].bounds
		for _, j := range x.byLeft[at+1:] {
			b := &bodies[j].bounds
			if b.left > a.right {
				break
			}
			if b.bottom <= a.top && a.bottom <= b.top {
				x.touch(bodies, i, j)
				x.touch(bodies, j, i)
			}
		}
	}
	x.members = x.members[:0]
	for _, m := range x.touches {
		x.members = append(x.members, member{x.root(m.island), m.body})
	}
	slices.SortFunc(x.members, func(a, b member) int { return cmp.Or(cmp.Compare(a.island, b.island), cmp.Compare(a.body, b.body)) })
	x.members = slices.Compact(x.members)
}

// touch notes that one body may push another, which matters if that has mass.
func (x *islands) touch(bodies []body, pushed, by int) {
	if bodies[pushed].shape.Mass == 0 {
		return
	}
	if !x.moved[pushed] {
		x.moved[pushed] = true
		x.touches = append(x.touches, member{pushed, pushed})
	}
	if bodies[by].shape.Mass == 0 {
		x.touches = append(x.touches, member{pushed, by})
		return
	}
	a, b := x.root(pushed), x.root(by)
	x.leaders[max(a, b)] = min(a, b)
}

func (x *islands) root(i int) int {
	for x.leaders[i] != i {
		x.leaders[i] = x.leaders[x.leaders[i]]
		i = x.leaders[i]
	}
	return i
}
