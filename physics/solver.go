package physics

import (
	"math"
	"sync"

	"github.com/jakecoffman/cp/v2"
	"github.com/tickwire/tickwire/wire"
)

// This file is all that knows Chipmunk. Its space hides three kinds of state, and keeps none here:
//
//   - the impulses of the last step's contacts, and the tree that decides their order, which go
//     because every body is removed after each solve;
//   - a velocity that parts overlapping bodies, which one step finds and the next applies, so
//     bodies are moved after the solve instead of before it;
//   - a count of shapes, which orders only the bodies that move within a solve, and none does.

// creation guards the counter from which Chipmunk numbers the bodies of all rooms. Nothing reads the numbers.
var creation sync.Mutex

const (
	// slop is the overlap that is left alone, so that resting contacts last.
	slop = 0.005
	// partingSpeed is that below which still bodies stop working out of their overlap.
	partingSpeed = 0.02
	// maxForms bounds the sizes of shape that are kept for reuse.
	maxForms = 256
)

type solver struct {
	space  *cp.Space
	spare  map[form][]*part
	loaded []*part
	memo   memo
	// current is the island in hand.
	current solution
}

// form is what cannot change in a part once it is made.
type form struct {
	width, height, radius float64
	massless              bool
}

// part is a body as Chipmunk holds it.
type part struct {
	form
	id    wire.ID
	body  *cp.Body
	shape *cp.Shape
}

// solve resolves an island's contacts and moves it. The result is valid until the next call.
func (s *solver) solve(bodies []body, island []member, with settings) *solution {
	now := &s.current
	now.settings = with
	now.before = now.before[:0]
	for _, m := range island {
		now.before = append(now.before, bodies[m.body].state)
	}
	now.hash = hashStates(now.before)
	known := s.memo.place(now.hash)
	if known.answers(now) {
		return known
	}
	s.run(now)
	now.rest()
	known.keep(now)
	return now
}

func (s *solver) run(now *solution) {
	if s.space == nil {
		s.start()
	}
	for i := range now.before {
		s.load(&now.before[i])
	}
	now.after, now.contacts = now.after[:0], now.contacts[:0]
	s.space.Iterations = uint(now.iterations)
	s.space.Step(now.dt)
	for _, p := range s.loaded {
		cp.BodyUpdatePosition(p.body, now.dt)
		now.after = append(now.after, p.motion())
	}
	s.unload()
}

// rest stops an island that has hardly moved.
func (s *solution) rest() {
	fastest, pushed := 0.0, false
	for i := range s.before {
		b := &s.before[i]
		fastest = max(fastest, b.speedTo(s.after[i], s.dt))
		pushed = pushed || b.motion != b.stopped()
	}
	s.resting = fastest < s.restSpeed || !pushed && fastest < partingSpeed
	if s.resting {
		for i := range s.before {
			s.after[i] = s.before[i].stopped()
		}
	}
}

// overlap returns how deep two bodies are in each other, or zero.
func (s *solver) overlap(a, b state) (depth float64) {
	if s.space == nil {
		s.start()
	}
	s.load(&a)
	s.load(&b)
	set := cp.ShapesCollide(s.loaded[0].shape, s.loaded[1].shape)
	for _, point := range set.Points[:set.Count] {
		depth = max(depth, math.Abs(point.Distance)) // its sign depends on the order of the shapes
	}
	s.unload()
	return depth
}

func (p *part) motion() motion {
	at, v := p.body.Position(), p.body.Velocity()
	return motion{at.X, at.Y, p.body.Angle(), v.X, v.Y, p.body.AngularVelocity()}
}

func (s *solver) start() {
	creation.Lock()
	defer creation.Unlock()
	s.spare = map[form][]*part{}
	s.space = cp.NewSpace()
	s.space.SetCollisionSlop(slop)
	s.space.NewCollisionHandler(0, 0).PostSolveFunc = s.noteContact
}

func (s *solver) noteContact(arbiter *cp.Arbiter, _ *cp.Space, _ any) {
	a, b := arbiter.Bodies()
	normal, impulse := arbiter.Normal(), arbiter.TotalImpulse()
	s.current.contacts = append(s.current.contacts, Contact{a.UserData.(*part).id, b.UserData.(*part).id, normal.X, normal.Y, impulse.Length()})
}

func (s *solver) load(b *state) {
	shape := b.shape
	p := s.take(form{shape.Width, shape.Height, shape.Radius, shape.Mass == 0})
	p.id = b.id
	if !p.massless {
		p.body.SetMass(shape.Mass)
		p.body.SetMoment(b.moment())
	}
	p.body.SetAngle(b.angle)
	p.body.SetPosition(cp.Vector{X: b.x, Y: b.y})
	p.body.SetVelocity(b.vx, b.vy)
	p.body.SetAngularVelocity(b.spin)
	p.shape.SetFriction(shape.Friction)
	p.shape.SetElasticity(shape.Bounce)
	s.space.AddBody(p.body)
	s.space.AddShape(p.shape)
	s.loaded = append(s.loaded, p)
}

func (b *state) moment() float64 {
	switch s := b.shape; {
	case !b.turns:
		return math.Inf(1)
	case s.Width == 0:
		return cp.MomentForCircle(s.Mass, 0, s.Radius, cp.Vector{})
	default:
		return cp.MomentForBox(s.Mass, s.Width+2*s.Radius, s.Height+2*s.Radius)
	}
}

func (s *solver) unload() {
	if len(s.spare) > maxForms {
		clear(s.spare)
	}
	for _, p := range s.loaded {
		s.space.RemoveShape(p.shape)
		s.space.RemoveBody(p.body)
		s.spare[p.form] = append(s.spare[p.form], p)
	}
	s.loaded = s.loaded[:0]
}

func (s *solver) take(f form) *part {
	if spare := s.spare[f]; len(spare) > 0 {
		s.spare[f] = spare[:len(spare)-1]
		return spare[len(spare)-1]
	}
	creation.Lock()
	p := &part{form: f, body: cp.NewBody(1, 1)}
	creation.Unlock()
	if f.massless {
		p.body.SetType(cp.BODY_KINEMATIC)
	}
	p.body.UserData = p
	p.body.SetPositionUpdateFunc(func(*cp.Body, float64) {})
	if f.width == 0 {
		p.shape = cp.NewCircle(p.body, f.radius, cp.Vector{})
	} else {
		p.shape = cp.NewBox(p.body, f.width, f.height, f.radius)
	}
	return p
}
