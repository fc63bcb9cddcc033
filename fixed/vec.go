package fixed

// Vec2 is a point or a direction in the plane.
type Vec2 struct{ X, Y Num }

// Polar returns the vector with an angle, in radians, and a length.
func Polar(angle, length Num) Vec2 { return Vec2{Cos(angle), Sin(angle)}.Scale(length) }

// Add returns v+w.
func (v Vec2) Add(w Vec2) Vec2 { return Vec2{v.X.Add(w.X), v.Y.Add(w.Y)} }

// Sub returns v-w.
func (v Vec2) Sub(w Vec2) Vec2 { return Vec2{v.X.Sub(w.X), v.Y.Sub(w.Y)} }

// Scale returns v times k.
func (v Vec2) Scale(k Num) Vec2 { return Vec2{v.X.Mul(k), v.Y.Mul(k)} }

// Dot returns the dot product.
func (v Vec2) Dot(w Vec2) Num { return v.X.MulAdd(w.X, v.Y.Mul(w.Y)) }

// Cross returns the signed area that v and w span, positive if w is to v's left.
func (v Vec2) Cross(w Vec2) Num { return v.X.Mul(w.Y).Sub(v.Y.Mul(w.X)) }

// Len returns the length, which is right even where its square would overflow.
func (v Vec2) Len() Num { return hypot(v.X, v.Y, 0) }

// Unit returns v with length One, or the zero vector for the zero vector.
func (v Vec2) Unit() Vec2 {
	u := Vec3{X: v.X, Y: v.Y}.Unit()
	return Vec2{u.X, u.Y}
}

// Angle returns the direction of v, as Atan2 does.
func (v Vec2) Angle() Num { return Atan2(v.Y, v.X) }

// Rotate turns v anticlockwise by an angle in radians.
func (v Vec2) Rotate(angle Num) Vec2 {
	sin, cos := Sin(angle), Cos(angle)
	return Vec2{v.Dot(Vec2{cos, -sin}), v.Dot(Vec2{sin, cos})}
}

// Lerp returns v at t = 0 and w at t = One.
func (v Vec2) Lerp(w Vec2, t Num) Vec2 { return Vec2{v.X.Lerp(w.X, t), v.Y.Lerp(w.Y, t)} }

// Vec3 is a point or a direction in space.
type Vec3 struct{ X, Y, Z Num }

// Add returns v+w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X.Add(w.X), v.Y.Add(w.Y), v.Z.Add(w.Z)} }

// Sub returns v-w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X.Sub(w.X), v.Y.Sub(w.Y), v.Z.Sub(w.Z)} }

// Scale returns v times k.
func (v Vec3) Scale(k Num) Vec3 { return Vec3{v.X.Mul(k), v.Y.Mul(k), v.Z.Mul(k)} }

// Dot returns the dot product.
func (v Vec3) Dot(w Vec3) Num { return v.X.MulAdd(w.X, v.Y.MulAdd(w.Y, v.Z.Mul(w.Z))) }

// Cross returns the right-handed cross product.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{
		Vec2{v.Y, v.Z}.Cross(Vec2{w.Y, w.Z}),
		Vec2{v.Z, v.X}.Cross(Vec2{w.Z, w.X}),
		Vec2{v.X, v.Y}.Cross(Vec2{w.X, w.Y}),
	}
}

// Len returns the length, which is right even where its square would overflow.
func (v Vec3) Len() Num { return hypot(v.X, v.Y, v.Z) }

// Unit returns v with length One, or the zero vector for the zero vector.
func (v Vec3) Unit() Vec3 {
	// Bring the length into a range where it neither saturates nor lacks digits.
	switch largest := max(v.X.Abs(), v.Y.Abs(), v.Z.Abs()); {
	case largest < One:
		v = v.Scale(One << 29)
	case largest > Max/2:
		v = v.Scale(Half)
	}
	length := v.Len()
	return Vec3{v.X.Div(length), v.Y.Div(length), v.Z.Div(length)}
}

// Lerp returns v at t = 0 and w at t = One.
func (v Vec3) Lerp(w Vec3, t Num) Vec3 {
	return Vec3{v.X.Lerp(w.X, t), v.Y.Lerp(w.Y, t), v.Z.Lerp(w.Z, t)}
}
