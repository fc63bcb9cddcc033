package schema

import "math"

// Pose is a position and a rotation. A 2D one lies in the plane of the first two axes.
type Pose struct {
	Position [3]float64
	rotation vector // a unit quaternion, with the real part last
}

// Identity returns the pose that moves nothing.
func Identity() Pose { return Pose{rotation: vector{3: 1}} }

// Times returns where something lies that has the pose local within p.
func (p Pose) Times(local Pose) Pose {
	moved := p.rotation.rotate(local.Position)
	for i := range moved {
		moved[i] += p.Position[i]
	}
	return Pose{moved, p.rotation.times(local.rotation)}
}

// Within returns the pose that p has relative to frame.
func (p Pose) Within(frame Pose) Pose {
	back := frame.rotation.conjugate()
	for i := range p.Position {
		p.Position[i] -= frame.Position[i]
	}
	return Pose{back.rotate(p.Position), back.times(p.rotation)}
}

// Shift adds (to - from) * weight to p.
func (p Pose) Shift(from, to Pose, weight float64) Pose {
	for i := range p.Position {
		p.Position[i] += float64((to.Position[i] - from.Position[i]) * weight)
	}
	p.rotation = turn(p.rotation, from.rotation, to.rotation, weight, 3)
	return p
}

func (a vector) conjugate() vector { return vector{-a[0], -a[1], -a[2], a[3]} }

func (a vector) rotate(v [3]float64) [3]float64 {
	turned := a.times(vector{v[0], v[1], v[2]}).times(a.conjugate())
	return [3]float64(turned[:3])
}

// Pose returns the position and rotation that v holds. What it lacks is that of Identity.
func (l *Layout) Pose(v Value) Pose {
	p, at := Identity(), addressOf(v)
	p.Position, _ = l.Position(v)
	switch r := &l.rotation; r.end - r.start {
	case 1:
		c := &l.cells[r.start]
		_, length := c.turn()
		if half := c.Float(at.load(l.slots[r.start])) * (math.Pi / length); finite(half) {
			sin, cos := math.Sincos(half)
			p.rotation = r.axis.scale(sin)
			p.rotation[3] = cos
		}
	case 4:
		q := l.loadVector(at, r.run)
		if length := q.dot(q); length > 0 && finite(length) {
			for i, part := range q.normalized() {
				p.rotation[(i+3-r.realAt)%4] = part
			}
		}
	}
	return p
}

// SetPose stores as much of a pose as v can hold: an angle takes the part of the rotation that
// is about its axis. Ranges are not applied.
func (l *Layout) SetPose(v Value, p Pose) {
	at := addressOf(v)
	for axis, i := range l.position {
		at.store(l.slots[i], l.cells[i].Exact(p.Position[axis]))
	}
	switch r := &l.rotation; r.end - r.start {
	case 1:
		c := &l.cells[r.start]
		start, length := c.turn()
		angle := math.Atan2(p.rotation.dot(r.axis), p.rotation[3]) * (length / math.Pi)
		if !c.Kind.IsFloat() {
			angle = math.Round(angle)
		}
		angle -= float64(length * math.Floor((angle-start)/length))
		at.store(l.slots[r.start], c.Exact(angle))
	case 4:
		var q vector
		for i := range q {
			q[i] = p.rotation[(i+3-r.realAt)%4]
		}
		l.storeVector(at, r.run, q)
	}
}

// CopyPose copies the position and the rotation bit for bit.
func (l *Layout) CopyPose(dst, src Value) {
	to, from := addressOf(dst), addressOf(src)
	for _, i := range l.position {
		to.store(l.slots[i], from.load(l.slots[i]))
	}
	l.storeRun(to, l.rotation.run, l.loadRun(from, l.rotation.run))
}

// IsPose reports whether field i is part of the position or the rotation.
func (l *Layout) IsPose(i int) bool { return i < len(l.sent) && l.inPose(l.sent[i].start) }

// inPose reports whether a cell is part of the position or the rotation.
func (l *Layout) inPose(cell int) bool {
	return l.cells[cell].Pos != 0 || cell >= l.rotation.start && cell < l.rotation.end
}
