package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

// These are the three scenes of StinkySteak/unity-netcode-benchmark, from the settings that it
// publishes. Its server and client are on one machine.
const (
	publicObjects = 500
	publicRate    = 20
	// captureBytes is what Ethernet, IPv4 and UDP add to a packet, as its captures count them.
	captureBytes = 42
)

// object is a transform: a position to 0.001, and a rotation in 32 bits.
type object struct {
	Position [3]float32 `wire:"range=-2048..2048,step=0.001,pos"`
	Rotation [4]float32 `wire:"quat,bits=10"`
}

var (
	publicGame = tickwire.NewGame("public")
	objects    = tickwire.Entity[object](publicGame, "object")
)

// A motion returns an object on each tick in turn.
type motion func(seconds float64) object

var publicScenes = []struct {
	name  string
	start func(*rand.Rand) motion
}{
	{"a sine on one axis", bobbing},
	{"a sine on three axes", swinging},
	{"wandering, and facing the way", wandering},
}

func publicBytes(ctx context.Context, s settings) (figures []*figure, err error) {
	for _, scene := range publicScenes {
		figures = append(figures, &figure{Name: "500 objects at 20 Hz, " + scene.name + ": kB/s with headers"})
	}
	for round := range s.turns {
		for i, scene := range publicScenes {
			rate, err := playPublic(scene.start, uint64(round+1), 20*s.window)
			if err != nil {
				return nil, err
			}
			figures[i].add(ours, rate)
		}
	}
	return figures, ctx.Err()
}

func playPublic(start func(*rand.Rand) motion, seed uint64, measured time.Duration) (kilobytesPerSecond float64, err error) {
	room, err := tickwire.NewRoom(publicGame, tickwire.RoomConfig{TickRate: publicRate, Seed: seed})
	if err != nil {
		return 0, err
	}
	dice, stopped := rand.New(rand.NewPCG(seed, 0)), false
	ids, motions := make([]tickwire.ID, publicObjects), make([]motion, publicObjects)
	for i := range ids {
		motions[i] = start(dice)
		ids[i] = objects.Spawn(room, motions[i](0))
	}
	room.OnTick(func(step *tickwire.Step) {
		for i := 0; i < len(ids) && !stopped; i++ {
			*objects.Get(step, ids[i]) = motions[i](float64(room.Tick()) / publicRate)
		}
	})
	world := sim.New(sim.Config{Seed: seed, Net: nearNet})
	if err := world.AddRoom("", room); err != nil {
		return 0, err
	}
	client, err := tickwire.NewClient(publicGame, tickwire.ClientConfig{})
	if err != nil {
		return 0, err
	}
	machine := world.Join(client, sim.ClientConfig{})
	world.Run(5 * time.Second)
	machine.ResetTraffic()
	world.Run(measured)
	down := machine.Traffic().Down
	if err := checkFresh(objects, client, publicObjects, func() { world.Run(time.Second / publicRate) }); err != nil {
		return 0, err
	}
	stopped = true
	world.Run(time.Second)
	if err := checkEqual(objects, room, client); err != nil {
		return 0, err
	}
	return (float64(down.Bytes) + captureBytes*float64(down.Packets)) / measured.Seconds() / 1000, world.Close()
}

// checkFresh makes sure that nearly all of a client's entities change in a tick, as they
// would not if a budget were saving bytes.
func checkFresh[T comparable](entities *tickwire.EntityType[T], client *tickwire.Client, count int, tick func()) error {
	before, changed := map[tickwire.ID]T{}, 0
	for id, value := range entities.Latest(client) {
		before[id] = value
	}
	tick()
	for id, value := range entities.Latest(client) {
		if value != before[id] {
			changed++
		}
	}
	if changed < count*9/10 {
		return fmt.Errorf("only %d entities of %d changed in a tick", changed, count)
	}
	return nil
}

// checkEqual compares a client with a room that has stopped.
func checkEqual[T comparable](entities *tickwire.EntityType[T], room *tickwire.Room, client *tickwire.Client) error {
	codec, err := wire.Compile[T]()
	if err != nil {
		return err
	}
	held := map[tickwire.ID]T{}
	for id, value := range entities.Latest(client) {
		held[id] = value
	}
	for id, value := range entities.All(room) {
		want := *value
		codec.Quantize(&want)
		if held[id] != want {
			return fmt.Errorf("entity %d is %+v, and should be %+v", id, held[id], want)
		}
	}
	return nil
}

func between(dice *rand.Rand, low, high float64) float64 { return low + (high-low)*dice.Float64() }

func inCube(dice *rand.Rand, reach float64) vec {
	return vec{between(dice, -reach, reach), between(dice, -reach, reach), between(dice, -reach, reach)}
}

func upright(at vec) object { return object{at.single(), [4]float32{3: 1}} }

func bobbing(dice *rand.Rand) motion {
	speed, height, home := between(dice, 0.5, 1), between(dice, 0.5, 1), inCube(dice, 100)
	return func(seconds float64) object { return upright(home.plus(vec{1: height}, math.Sin(seconds*speed))) }
}

func swinging(dice *rand.Rand) motion {
	speed, end := between(dice, 0.5, 1), inCube(dice, 50)
	return func(seconds float64) object { return upright(vec{}.plus(end, math.Sin(seconds*speed))) }
}

// wandering steers toward a point on a wide disc ahead, and picks another on one tick in 20.
// The scene's limits on force and on distance from home are never reached.
func wandering(dice *rand.Rand) motion {
	const discRadius, topSpeed, mass = 35, 3, 15
	at, velocity := inCube(dice, 100), vec{dice.NormFloat64(), dice.NormFloat64(), dice.NormFloat64()}.unit()
	pick := func() vec {
		ahead := velocity.unit()
		right := vec{1: 1}.cross(ahead).unit()
		sin, cos := math.Sincos(between(dice, 0, 2*math.Pi))
		out := discRadius * math.Sqrt(dice.Float64())
		return ahead.plus(right, out*cos).plus(ahead.cross(right), out*sin).unit()
	}
	goal := pick()
	return func(float64) object {
		if dice.IntN(20) == 0 {
			goal = pick()
		}
		velocity = velocity.plus(goal, topSpeed/float64(mass)).plus(velocity, -1.0/mass)
		at = at.plus(velocity, 1.0/publicRate)
		return object{at.single(), facing(velocity.unit())}
	}
}

// facing returns the rotation, with no roll, that turns the z axis to a direction.
func facing(ahead vec) [4]float32 {
	sinYaw, cosYaw := math.Sincos(math.Atan2(ahead[0], ahead[2]) / 2)
	sinPitch, cosPitch := math.Sincos(-math.Asin(ahead[1]) / 2)
	return [4]float32{float32(cosYaw * sinPitch), float32(sinYaw * cosPitch), float32(-sinYaw * sinPitch), float32(cosYaw * cosPitch)}
}

type vec [3]float64

func (a vec) plus(b vec, times float64) vec {
	return vec{a[0] + b[0]*times, a[1] + b[1]*times, a[2] + b[2]*times}
}

func (a vec) cross(b vec) vec {
	return vec{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

func (a vec) unit() vec { return vec{}.plus(a, 1/math.Sqrt(a[0]*a[0]+a[1]*a[1]+a[2]*a[2])) }

func (a vec) single() [3]float32 { return [3]float32{float32(a[0]), float32(a[1]), float32(a[2])} }
