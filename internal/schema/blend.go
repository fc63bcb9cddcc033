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

// jumpsAlone reports that a change of a hidden field is past its snap tag. That is no teleport,
// which all who see the entity would learn of.
func (c *Cell) jumpsAlone(change float64) bool {
	return c.Snap > 0 && (c.Owner || c.Server) && math.Abs(change) > c.Snap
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
	l.blendCells(dst, a, b, t)
	for i := range l.supplied {
		if s := &l.supplied[i]; s.blend != nil && (!s.positional || !l.reparented(a, b)) {
			s.blend(dst.plus(s.offset), a.plus(s.offset), b.plus(s.offset), t)
		}
	}
	for i := range l.fields {
		if f := &l.fields[i]; f.blends() && !f.hold.blend {
			f.mix(dst, a, b, func(dst, a, b address) { f.element.blend(dst, a, b, t) })
		}
	}
}

func (l *Layout) blendCells(dst, a, b address, t float64) {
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
		change := c.towards(from, c.Float(y))
		if by := float64(change * t); finite(by) && !c.jumpsAlone(change) {
			v := c.moved(from, by)
			if t > 1 || t < 0 {
				v, _ = l.grids[e.start].clamp(v)
			}
			dst.store(s, v)
		}
	}
}

func (b *field) blends() bool { return b.IsCollection() && !b.extension && b.element.blends }

// pair visits the elements of a collection in two values that go together: those with the same
// key, or with the same index if the lengths agree.
func (b *field) pair(first, second address, visit func(index int, x, y address)) {
	first, second = first.plus(b.offset), second.plus(b.offset)
	if b.Kind == MapBlob {
		b.joinMaps(first, second, func(_, x, y address) bool {
			if x.p != nil && y.p != nil {
				visit(0, x, y)
			}
			return true
		})
		return
	}
	xs, n := first.elements()
	ys, other := second.elements()
	for i := 0; i < n && n == other; i++ {
		visit(i, b.element.at(xs, i), b.element.at(ys, i))
	}
}

// mix is pair, with the element of a third value to change.
func (b *field) mix(dst, first, second address, mix func(dst, x, y address)) {
	if b.Kind == MapBlob {
		b.mixMap(dst.plus(b.offset), first.plus(b.offset), second.plus(b.offset), mix)
		return
	}
	if into, n := dst.plus(b.offset).elements(); n == b.length(first.plus(b.offset)) {
		b.pair(first, second, func(i int, x, y address) { mix(b.element.at(into, i), x, y) })
	}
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
			change := c.towards(c.Float(from.load(s)), c.Float(to.load(s)))
			if by := float64(change * weight); finite(by) && !c.jumpsAlone(change) {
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
		if s := &l.supplied[i]; s.shift != nil && (!apart || !s.positional) {
			s.shift(dst.plus(s.offset), from.plus(s.offset), to.plus(s.offset), weight)
		}
	}
	for i := range l.fields {
		if f := &l.fields[i]; f.blends() && !f.hold.shift {
			f.mix(dst, from, to, func(dst, from, to address) { f.element.shift(dst, from, to, weight) })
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
		if f := &l.fields[i]; everything && f.blends() && !f.hold.distance {
			f.pair(a, b, func(_ int, x, y address) { sum += f.element.squaredDistance(x, y) })
		}
	}
	return sum
}
