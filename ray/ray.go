// Package ray tests rays against circles, spheres, capsules and boxes, as a game
// does to find what a shot hit.
//
// A test returns t, for which Origin + Direction*t is the first point in the shape.
// With a direction of length 1 that is the distance. With the direction set to the
// far end of a segment minus its start, t <= 1 means that the segment hits.
//
// Shapes are solid and include their surface: a ray that starts in one hits it at
// t = 0. A NaN anywhere is a miss, and so is a negative radius or an inverted box.
// The results are the same on every processor.
package ray

import "math"

// Ray2 is a half-line in the plane.
type Ray2 struct{ Origin, Direction Vec2 }

// At returns Origin + Direction*t.
func (r Ray2) At(t float64) Vec2 { return r.Origin.Add(r.Direction.Scale(t)) }

// Circle returns where the ray enters a circle.
func (r Ray2) Circle(centre Vec2, radius float64) (t float64, hit bool) {
	to, speed := centre.Sub(r.Origin), r.Direction.Dot(r.Direction)
	nearest := to.Dot(r.Direction) / speed
	gap := to.Sub(r.Direction.Scale(nearest))
	return enterRound(to.Dot(to), gap.Dot(gap), nearest, speed, radius)
}

// Box returns where the ray enters the box with these lowest and highest corners.
func (r Ray2) Box(low, high Vec2) (t float64, hit bool) {
	in := span{0, math.Inf(1)}
	if in.clip(r.Origin.X, r.Direction.X, low.X, high.X) && in.clip(r.Origin.Y, r.Direction.Y, low.Y, high.Y) {
		return in.enter, true
	}
	return 0, false
}

// Ray3 is a half-line in space.
type Ray3 struct{ Origin, Direction Vec3 }

// At returns Origin + Direction*t.
func (r Ray3) At(t float64) Vec3 { return r.Origin.Add(r.Direction.Scale(t)) }

// Sphere returns where the ray enters a sphere.
func (r Ray3) Sphere(centre Vec3, radius float64) (t float64, hit bool) {
	to, speed := centre.Sub(r.Origin), r.Direction.Dot(r.Direction)
	nearest := to.Dot(r.Direction) / speed
	gap := to.Sub(r.Direction.Scale(nearest))
	return enterRound(to.Dot(to), gap.Dot(gap), nearest, speed, radius)
}

// Box returns where the ray enters the box with these lowest and highest corners.
func (r Ray3) Box(low, high Vec3) (t float64, hit bool) {
	in := span{0, math.Inf(1)}
	if in.clip(r.Origin.X, r.Direction.X, low.X, high.X) && in.clip(r.Origin.Y, r.Direction.Y, low.Y, high.Y) &&
		in.clip(r.Origin.Z, r.Direction.Z, low.Z, high.Z) {
		return in.enter, true
	}
	return 0, false
}

// Capsule returns where the ray comes within radius of the segment from a to b.
func (r Ray3) Capsule(a, b Vec3, radius float64) (t float64, hit bool) {
	t, hit = r.Sphere(a, radius)
	if other, ok := r.Sphere(b, radius); ok && (!hit || other < t) {
		t, hit = other, true
	}
	// Seen along the axis, the side is a circle.
	axis := b.Sub(a).Unit()
	across := func(v Vec3) Vec3 { return v.Sub(axis.Scale(v.Dot(axis))) }
	side, ok := Ray3{across(r.Origin.Sub(a)), across(r.Direction)}.Sphere(Vec3{}, radius)
	if along := r.At(side).Sub(a).Dot(axis); ok && along >= 0 && along <= b.Sub(a).Len() && (!hit || side < t) {
		return side, true
	}
	if math.IsNaN(axis.Dot(axis)) {
		return 0, false
	}
	return t, hit
}

// Within returns the ray as a shape sees it that stands at origin and is turned by the
// unit quaternion x, y, z, w. Test that against the unturned shape, as for a vehicle's
// box: t is the same for both rays.
func (r Ray3) Within(origin Vec3, x, y, z, w float64) Ray3 {
	back := Vec3{-x, -y, -z}
	unturn := func(v Vec3) Vec3 {
		twice := back.Cross(v).Scale(2)
		return v.Add(twice.Scale(w)).Add(back.Cross(twice))
	}
	return Ray3{unturn(r.Origin.Sub(origin)), unturn(r.Direction)}
}

// enterRound takes the squared distances from the centre to the origin and to the
// line. Working from the nearest point stays exact for a small shape far away, where
// the quadratic formula cancels.
func enterRound(distance2, gap2, nearest, speed2, radius float64) (t float64, hit bool) {
	radius2 := float64(radius * radius)
	switch {
	case radius < 0 || math.IsNaN(speed2):
	case distance2 <= radius2:
		return 0, true
	case nearest > 0 && gap2 <= radius2:
		return max(nearest-math.Sqrt((radius2-gap2)/speed2), 0), true
	}
	return 0, false
}

// span is the values of t for which a ray is within a box on the axes tested so far.
type span struct{ enter, leave float64 }

func (s *span) clip(origin, direction, low, high float64) bool {
	if direction == 0 {
		return low <= origin && origin <= high
	}
	near, far := (low-origin)/direction, (high-origin)/direction
	if direction < 0 {
		near, far = far, near
	}
	if near > s.enter {
		s.enter = near
	}
	if far < s.leave {
		s.leave = far
	}
	return near <= far && s.enter <= s.leave
}
