package server

import (
	"math"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
)

const (
	ferrySpeed = 8
	mooredTime = 3
	sailTime   = math.Pi * frontier.FerryRadius / ferrySpeed
)

// ferry sails a boat round the lake, with a stop at each dock.
func ferry(room *tickwire.Room) {
	boat := frontier.Boat{Voyage: 2*(mooredTime+sailTime) - 5} // so it is about to come in
	steer(&boat)
	frontier.Boats.Spawn(room, boat)
	room.OnTick(func(s *tickwire.Step) {
		if frontier.Camp.Get(s).Ended {
			return
		}
		for _, boat := range frontier.Boats.All(s) {
			boat.Voyage += float64(s.Dt)
			steer(boat)
		}
	})
}

func steer(boat *frontier.Boat) {
	legs, part := math.Modf(boat.Voyage / (mooredTime + sailTime))
	sailed := max(part*(mooredTime+sailTime)-mooredTime, 0) / sailTime
	angle := math.Pi * (1 + math.Mod(legs, 2) + sailed)
	boat.X, boat.Y = frontier.Split(frontier.Lake.Add(frontier.Toward(float32(angle)).Scale(frontier.FerryRadius)))
	boat.Heading = float32(math.Remainder(angle+math.Pi/2, 2*math.Pi))
	boat.Moored = sailed == 0
}
