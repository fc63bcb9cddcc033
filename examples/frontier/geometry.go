package frontier

import (
	"math"

	"github.com/tickwire/tickwire/ray"
)

// Cell is a tile's place.
type Cell struct {
	X, Y int `wire:"range=0..1023"`
}

// CellAt returns the cell that holds a point.
func CellAt(at ray.Vec2) Cell { return Cell{int(at.X), int(at.Y)} }

// Middle returns the cell's centre.
func (c Cell) Middle() ray.Vec2 { return ray.Vec2{X: float64(c.X) + 0.5, Y: float64(c.Y) + 0.5} }

// Near reports whether two points are within a distance.
func Near(a, b ray.Vec2, distance float64) bool {
	apart := a.Sub(b)
	return apart.Dot(apart) <= distance*distance
}

// Toward returns the direction of an angle.
func Toward(angle float32) ray.Vec2 { return Turn(ray.Vec2{X: 1}, angle) }

// AngleOf returns the angle of a direction.
func AngleOf(v ray.Vec2) float32 { return float32(math.Atan2(v.Y, v.X)) }

// Turn rotates a vector.
func Turn(v ray.Vec2, angle float32) ray.Vec2 {
	sin, cos := math.Sincos(float64(angle))
	return ray.Vec2{X: v.X*cos - v.Y*sin, Y: v.X*sin + v.Y*cos}
}

// Split returns a vector as a state's two fields.
func Split(v ray.Vec2) (x, y float32) { return float32(v.X), float32(v.Y) }

func vec(x, y float32) ray.Vec2 { return ray.Vec2{X: float64(x), Y: float64(y)} }
