package schema

import "math"

// blended is a scalar or group that is drawn between its samples.
type blended struct {
	run
	realAt int // of a quaternion
	hold   overrides
}

// turn returns where one turn of an angle starts, and its length.
func (c *Cell) turn() (start, length float64) {
	if c.Ranged {
		return c.Min, c.Max - c.Min
	}
	if length = math.Ldexp(1, c.ExactBits); c.Kind == Int {
		start = -length / 2
	}
	return start, length
}

// towards returns b - a, the short way round for an angle.
func (c *Cell) towards(a, b float64) float64 {
	d := b - a
	if c.Angle {
		_, length := c.turn()
		d -= float64(length * math.Floor(d/length+0.5))
	}
	return d
}

// moved returns the exact form of v + by. An angle that was within its turn
// stays there; one that the game lets run on is left to.
func (c *Cell) moved(v, by float64) uint64 {
	sum := v + by
	if c.Angle {
		if !c.Kind.IsFloat() {
			sum = math.Round(sum)
		}
		if start, length := c.turn(); v >= c.Float(c.Exact(start)) && v < start+length {
			sum -= float64(length * math.Floor((sum-start)/length))
		}
	}
	return c.Exact(sum)
}

func (l *Layout) vector(r run, u unit) (v vector) {
	for i := r.start; i < r.end; i++ {
		v[i-r.start] = l.grids[i].float(u[i-r.start])
	}
	return v
}

func (l *Layout) loadVector(from address, r run) vector { return l.vector(r, l.loadRun(from, r)) }

func (l *Layout) storeVector(dst address, r run, v vector) {
	for i := r.start; i < r.end; i++ {
		dst.store(l.slots[i], l.grids[i].exact(v[i-r.start]))
	}
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// blend sets the fields of dst that blend. dst already holds a copy of a or b.
func (l *Layout) blend(dst, a, b address, t float64) {
	apart := l.reparented(a, b)
	for i := range l.blended {
		e := &l.blended[i]
		if e.hold.blend || apart && l.inPose(e.start) {
			continue
		}
		c, s := &l.cells[e.start], l.slots[e.start]
		if c.Group != Alone {
			if from, to := l.loadVector(a, e.run), l.loadVector(b, e.run); from != to {
				if c.Group == Quaternion {
					to = to.nearer(from)
				}
				l.storeVector(dst, e.run, slerp(from, to, t))
			}
			continue
		}
		x, y := a.load(s), b.load(s)
		if x == y {
			continue
		}
		from := c.Float(x)
		if by := float64(c.towards(from, c.Float(y)) * t); finite(by) {
			v := c.moved(from, by)
			if t > 1 || t < 0 {
				v, _ = l.grids[e.start].clamp(v)
			}
			dst.store(s, v)
		}
	}
	for i := range l.supplied {
		if s := &l.supplied[i]; s.blend != nil && !(apart && s.positional) {
			s.blend(dst.plus(s.offset), a.plus(s.offset), b.plus(s.offset), t)
		}
	}
	for i := range l.fields {
		f := &l.fields[i]
		into, from, to, n := f.paired(dst, a, b)
		for j := 0; j < n && !f.hold.blend; j++ {
			f.element.blend(f.element.at(into, j), f.element.at(from, j), f.element.at(to, j), t)
		}
	}
}

// paired returns the elements of a slice in three values. n is 0 unless they
// blend and the lengths agree, as otherwise nothing says which go together.
func (b *field) paired(x, y, z address) (_, _, _ address, n int) {
	if b.Kind != SliceBlob || !b.element.blends {
		return x, y, z, 0
	}
	x, n = x.plus(b.offset).elements()
	y, lenY := y.plus(b.offset).elements()
	z, lenZ := z.plus(b.offset).elements()
	if n != lenY || n != lenZ {
		n = 0
	}
	return x, y, z, n
}

func (l *Layout) shift(dst, from, to address, weight float64) {
	apart := l.reparented(from, to) || l.reparented(dst, to)
	for i := range l.blended {
		e := &l.blended[i]
		if e.hold.shift || apart && l.inPose(e.start) || l.loadRun(from, e.run) == l.loadRun(to, e.run) {
			continue
		}
		c, s := &l.cells[e.start], l.slots[e.start]
		if c.Group == Alone {
			if by := float64(c.towards(c.Float(from.load(s)), c.Float(to.load(s))) * weight); finite(by) {
				dst.store(s, c.moved(c.Float(dst.load(s)), by))
			}
			continue
		}
		v, a, b := l.loadVector(dst, e.run), l.loadVector(from, e.run), l.loadVector(to, e.run)
		if c.Group == Quaternion {
			l.storeVector(dst, e.run, turn(v, a, b, weight, e.realAt))
		} else {
			l.storeVector(dst, e.run, v.plus(slerp(a, b, weight).plus(a.normalized(), -1), 1).normalized())
		}
	}
	for i := range l.supplied {
		if s := &l.supplied[i]; s.shift != nil && !(apart && s.positional) {
			s.shift(dst.plus(s.offset), from.plus(s.offset), to.plus(s.offset), weight)
		}
	}
	for i := range l.fields {
		f := &l.fields[i]
		into, a, b, n := f.paired(dst, from, to)
		for j := 0; j < n && !f.hold.shift; j++ {
			f.element.shift(f.element.at(into, j), f.element.at(a, j), f.element.at(b, j), weight)
		}
	}
}

func (l *Layout) squaredDistance(a, b address) (sum float64) {
	if l.reparented(a, b) {
		return 0
	}
	everything := len(l.position) == 0
	for i := range l.blended {
		e := &l.blended[i]
		c, s := &l.cells[e.start], l.slots[e.start]
		var d float64
		switch {
		case e.hold.distance || !everything && c.Pos == 0 || l.loadRun(a, e.run) == l.loadRun(b, e.run):
		case c.Group == Alone:
			d = c.towards(c.Float(a.load(s)), c.Float(b.load(s)))
		default:
			x, y := l.loadVector(a, e.run).normalized(), l.loadVector(b, e.run).normalized()
			if d = arc(x, y); c.Group == Quaternion {
				d = 2 * min(d, math.Pi-d)
			}
		}
		sum += float64(d * d)
	}
	for i := range l.supplied {
		if s := &l.supplied[i]; s.distance != nil && (everything || s.positional) {
			d := s.distance(a.plus(s.offset), b.plus(s.offset))
			sum += float64(d * d)
		}
	}
	for i := range l.fields {
		f := &l.fields[i]
		_, x, y, n := f.paired(a, a, b)
		for j := 0; j < n && everything && !f.hold.distance; j++ {
			sum += f.element.squaredDistance(f.element.at(x, j), f.element.at(y, j))
		}
	}
	return sum
}
