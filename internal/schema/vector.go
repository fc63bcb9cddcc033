package schema

import "math"

// vector is a quaternion, or a direction padded with zeros.
type vector [4]float64

func (a vector) dot(b vector) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2]) + float64(a[3]*b[3])
}

func (a vector) scale(by float64) vector { return vector{}.plus(a, by) }

func (a vector) plus(b vector, weight float64) vector {
	for i := range a {
		a[i] += float64(b[i] * weight)
	}
	return a
}

func (a vector) normalized() vector {
	if length := math.Sqrt(a.dot(a)); length > 0 {
		return a.scale(1 / length)
	}
	return a
}

// nearer returns whichever of the quaternions a and -a is nearer to b.
func (a vector) nearer(b vector) vector {
	if a.dot(b) < 0 {
		return a.scale(-1)
	}
	return a
}

// arc returns the angle between two unit vectors, accurately even when small.
func arc(a, b vector) float64 {
	apart, together := a.plus(b, -1), a.plus(b, 1)
	return 2 * math.Atan2(math.Sqrt(apart.dot(apart)), math.Sqrt(together.dot(together)))
}

// slerp turns from a towards b at a steady rate. With a zero vector, or
// opposite directions, no single path exists and it holds a until t is 1.
func slerp(a, b vector, t float64) vector {
	a, b = a.normalized(), b.normalized()
	angle := arc(a, b)
	switch {
	case a == vector{} || b == vector{} || angle > math.Pi-1e-6:
		if t < 1 {
			return a
		}
		return b
	case angle < 1e-6:
		return a.plus(b.plus(a, -1), t).normalized()
	}
	return a.scale(math.Sin((1-t)*angle)).plus(b, math.Sin(t*angle)).normalized()
}

// times multiplies quaternions whose real part comes last.
func (a vector) times(b vector) vector {
	return vector{
		a.dot(vector{b[3], b[2], -b[1], b[0]}),
		a.dot(vector{-b[2], b[3], b[0], b[1]}),
		a.dot(vector{b[1], -b[0], b[3], b[2]}),
		a.dot(vector{-b[0], -b[1], -b[2], b[3]}),
	}
}

// turn applies to q a share of the rotation that takes from to to. Reading
// the components in another cyclic order can mirror the product, so the caller
// says where the real part is.
func turn(q, from, to vector, share float64, realAt int) vector {
	realLast := func(v vector) vector {
		return vector{v[(realAt+1)%4], v[(realAt+2)%4], v[(realAt+3)%4], v[realAt]}
	}
	from, to = realLast(from), realLast(to)
	identity := vector{3: 1}
	change := to.times(vector{-from[0], -from[1], -from[2], from[3]})
	if change == (vector{}) {
		return q
	}
	var turned vector
	for i, v := range slerp(identity, change.nearer(identity), share).times(realLast(q)) {
		turned[(realAt+1+i)%4] = v
	}
	return turned
}
