package server

import (
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
)

const (
	daySeconds    = 45
	nightSeconds  = 30
	endingSeconds = 10
	fullHearth    = 100
)

// days turns day to night, keeps the hearth, and ends and begins the game.
func days(room *tickwire.Room) {
	frontier.Began.Handle(room, func(struct{}) {
		camp := frontier.Camp.Get(room)
		*camp = frontier.Progress{Day: 1, Until: tickIn(room, daySeconds), Hearth: fullHearth, Serial: camp.Serial}
	})
	frontier.Ended.Handle(room, func(seconds int) {
		camp := frontier.Camp.Get(room)
		camp.Ended, camp.Until = true, tickIn(room, float64(seconds))
	})
	frontier.Used.Handle(room, func(id tickwire.ID) {
		camp := frontier.Camp.Get(room)
		if use, _ := useOf(room, id); use == frontier.FeedFire && camp.Hearth < fullHearth {
			frontier.Settlers.Get(room, id).Wood--
			camp.Hearth = min(camp.Hearth+5, fullHearth)
			frontier.BurstAt(room, frontier.Hearth.Middle(), frontier.Sparks)
		}
	})
	room.OnTick(func(s *tickwire.Step) { passTime(room, frontier.Camp.Get(s)) })
	frontier.Began.Emit(room, struct{}{})
}

func passTime(room *tickwire.Room, camp *frontier.Progress) {
	switch due := room.Tick() >= camp.Until; {
	case camp.Ended && due:
		announce(room, "A new fire is lit, and the embers are hidden again.")
		frontier.Began.Emit(room, struct{}{})
	case camp.Ended, camp.Day == 0:
	case camp.Embers >= frontier.EmbersWanted:
		announce(room, fmt.Sprintf("The beacon burns, on day %d. You have won!", camp.Day))
		frontier.Ended.Emit(room, endingSeconds)
	case camp.Hearth == 0:
		announce(room, fmt.Sprintf("The glooms put the hearth out, on night %d.", camp.Day))
		frontier.Ended.Emit(room, endingSeconds)
	case due && camp.Night:
		camp.Day++
		camp.Night, camp.Until = false, tickIn(room, daySeconds)
		announce(room, "Dawn. The glooms sleep where they lie.")
	case due:
		camp.Night, camp.Until = true, tickIn(room, nightSeconds)
		announce(room, "Night falls. Guard the hearth!")
	default:
		regrow(room)
	}
}

// regrow lets an old pit near the camp fill in, now and then.
func regrow(room *tickwire.Room) {
	cell := frontier.CellAt(openGround(room, 0, 2*frontier.CampRadius))
	if frontier.GroundAt(room, cell) == frontier.Pit {
		frontier.Tiles.Set(room, cell.X, cell.Y, frontier.Tile{Ground: frontier.Grass})
	}
}
