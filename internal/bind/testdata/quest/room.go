package quest

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/fixed"
)

// Open makes a room. The one named "crowd" also has 1,000 entities that move.
func Open(name string) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(Game, tickwire.RoomConfig{TickRate: 30, Budget: 1 << 20})
	if err != nil {
		return nil, err
	}
	chest := Chests.Spawn(room, Chest{
		Items: map[string]Item{"rope": {Count: 1}, "axe": {Count: 2, Notes: []string{"blunt", "old"}}},
		Log:   []int16{-1}, Key: 1<<63 + 1, Wait: 1500 * time.Millisecond, Weight: fixed.Ratio(-5, 2),
	})
	Lamps.Spawn(room, Lamp{boats.Spawn(room, Place{40, 50}), Place{1, 2}})
	Hello.Handle(room, func(_ *tickwire.Peer, hello Knock) (Greeting, error) {
		if hello.Name == "" {
			return Greeting{}, errors.New("a name is needed")
		}
		return Greeting{"hello " + hello.Name, math.MaxUint64}, nil
	})
	room.OnJoin(func(p *tickwire.Peer) {
		Players.SpawnFor(p, Player{Place: Place{Y: 7}, Name: Hello.Asked(p).Name, Weapon: WeaponSword, Slots: [3]uint8{4, 5, 6}, Class: -2})
		Cursors.SpawnOwned(p, Place{})
	})
	Chat.Handle(room, func(from *tickwire.Peer, text string) {
		if text == "bye" {
			from.Kick("as you wish")
			return
		}
		*Score.Get(room) = Status{Round: 3, Leader: struct{ Name string }{text}}
		_ = Chat.SendTo(from, "you said "+text)
	})
	Trade.Handle(room, func(_ *tickwire.Peer, order Order) (receipt []string, err error) {
		c := Chests.Get(room, chest)
		for name, count := range tickwire.Sorted(order.Wanted) {
			c.Items[name] = Item{Count: count}
			receipt = append(receipt, fmt.Sprint(count, " ", name))
		}
		if receipt == nil {
			return nil, errors.New("nothing was ordered")
		}
		delete(c.Items, "rope")
		c.Log = append(c.Log, 300)
		return receipt, nil
	})
	if name == "crowd" {
		addCrowd(room)
	}
	return room, Map.Set(room, Level{"cave", []byte{1, 2, 255}})
}

func addCrowd(room *tickwire.Room) {
	for i := range 1000 {
		Crowd.Spawn(room, Place{Y: float32(i)})
	}
	room.OnTick(func(s *tickwire.Step) {
		for _, p := range Crowd.All(s) {
			p.X = float32(s.Tick % 1000)
		}
	})
}

// Boat returns one as it is drawn. Its handle is not exported, which bindings must not need.
func Boat(c *tickwire.Client, id tickwire.ID) Place {
	boat, _ := boats.Drawn(c, id)
	return boat
}
