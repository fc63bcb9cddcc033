package arena

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/ray"
)

// Every map is Width by Height, and its walls lie on a grid of Cell.
const (
	Width  = 1280
	Height = 768
	Cell   = 32
)

// Map is the walls of an arena.
type Map struct {
	Name  string `wire:"max=24"`
	Walls []Box  `wire:"max=64"`
	// Goals has the goal that each team defends.
	Goals [2]Box
}

// Box is a rectangle.
type Box struct{ Low, High ray.Vec2 }

// Contains reports whether a point is inside the box or on its edge.
func (b Box) Contains(p ray.Vec2) bool {
	return b.Low.X <= p.X && p.X <= b.High.X && b.Low.Y <= p.Y && p.Y <= b.High.Y
}

// Maps are played in this order. Treat them as read-only.
var Maps = []Map{
	mirrored("Foundry", cells(0, 8, 3, 1), cells(6, 3, 1, 5), cells(6, 3, 5, 1), cells(14, 0, 1, 5),
		cells(11, 8, 5, 1), cells(18, 4, 4, 2), cells(8, 11, 1, 2)),
	mirrored("Cloister", cells(0, 8, 3, 1), cells(4, 3, 2, 2), cells(9, 0, 1, 4), cells(8, 7, 2, 3),
		cells(13, 4, 5, 1), cells(13, 4, 1, 5), cells(19, 7, 2, 1)),
}

// MapIndex returns the place in Maps of the one with a name, or -1.
func MapIndex(name string) int {
	return slices.IndexFunc(Maps, func(m Map) bool { return m.Name == name })
}

func cells(x, y, width, height float32) Box {
	return Box{vec(x*Cell, y*Cell), vec((x+width)*Cell, (y+height)*Cell)}
}

// mirrored makes a fair map from the walls of its top left quarter.
func mirrored(name string, quarter ...Box) Map {
	across := func(b Box) Box { b.Low.X, b.High.X = Width-b.High.X, Width-b.Low.X; return b }
	down := func(b Box) Box { b.Low.Y, b.High.Y = Height-b.High.Y, Height-b.Low.Y; return b }
	goal := cells(0, 9, 2, 6)
	m := Map{Name: name, Goals: [2]Box{goal, across(goal)}}
	for _, b := range quarter {
		for _, wall := range [...]Box{b, across(b), down(b), across(down(b))} {
			if !slices.Contains(m.Walls, wall) {
				m.Walls = append(m.Walls, wall)
			}
		}
	}
	return m
}

// Reach returns the t at which a ray meets a wall, or else limit.
func (m *Map) Reach(r ray.Ray2, limit float64) float64 {
	for _, wall := range m.Walls {
		if t, hit := r.Box(wall.Low, wall.High); hit && t < limit {
			limit = t
		}
	}
	return limit
}

// Clear reports whether no wall stands between two points.
func (m *Map) Clear(a, b ray.Vec2) bool {
	r := ray.Ray2{Origin: a, Direction: b.Sub(a)}
	low, high := ray.Vec2{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, ray.Vec2{X: max(a.X, b.X), Y: max(a.Y, b.Y)}
	for i := range m.Walls {
		wall := &m.Walls[i]
		if wall.High.X < low.X || wall.Low.X > high.X || wall.High.Y < low.Y || wall.Low.Y > high.Y {
			continue
		}
		if t, hit := r.Box(wall.Low, wall.High); hit && t <= 1 {
			return false
		}
	}
	return true
}

// Fits reports whether a circle is inside the arena and clear of its walls.
func (m *Map) Fits(centre ray.Vec2, radius float64) bool { return m.eject(centre, radius) == centre }

// slide moves a circle, in steps too short to cross a wall. It returns where it ends
// up, and how far the walls pushed it.
func (m *Map) slide(from, by ray.Vec2, radius float64) (to, pushed ray.Vec2) {
	steps := math.Floor(by.Len()/(radius-1)) + 1
	by = by.Scale(1 / steps)
	for range int(steps) {
		wanted := from.Add(by)
		from = m.eject(wanted, radius)
		pushed = pushed.Add(from.Sub(wanted))
	}
	return from, pushed
}

// eject moves a circle out of the walls that it overlaps.
func (m *Map) eject(p ray.Vec2, radius float64) ray.Vec2 {
	for i := range m.Walls {
		wall := &m.Walls[i]
		if p.X+radius <= wall.Low.X || p.X-radius >= wall.High.X || p.Y+radius <= wall.Low.Y || p.Y-radius >= wall.High.Y {
			continue
		}
		edge := ray.Vec2{X: min(max(p.X, wall.Low.X), wall.High.X), Y: min(max(p.Y, wall.Low.Y), wall.High.Y)}
		if out := p.Sub(edge); out == (ray.Vec2{}) {
			p.Y = wall.High.Y + radius // deep inside, which only a change of map can cause
		} else if out.Len() < radius {
			p = edge.Add(out.Unit().Scale(radius))
		}
	}
	return ray.Vec2{X: min(max(p.X, radius), Width-radius), Y: min(max(p.Y, radius), Height-radius)}
}

// Heading returns the direction of an angle in radians.
func Heading(angle float32) ray.Vec2 {
	y, x := math.Sincos(float64(angle))
	return ray.Vec2{X: x, Y: y}
}
