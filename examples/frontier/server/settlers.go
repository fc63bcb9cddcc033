package server

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
	"github.com/tickwire/tickwire/token"
)

const (
	wakeSeconds = 3 // after falling
	healSeconds = 5 // after the last wound
)

// settlers gives each player a body, heals it, and wakes it by the hearth when it has fallen.
func settlers(room *tickwire.Room) {
	room.OnJoin(func(p *tickwire.Peer) {
		if p.Roles()&token.Player == 0 {
			return
		}
		name := cmp.Or(strings.TrimSpace(frontier.Entry.Asked(p).Name), fmt.Sprint("Settler ", p.ID()))
		me := frontier.Settler{Name: name, Health: frontier.MaxHealth, Wood: 10}
		me.X, me.Y = frontier.Split(openGround(room, 2, 4))
		frontier.Settlers.SpawnFor(p, me)
	})
	room.OnTick(func(s *tickwire.Step) {
		rate := uint64(room.TickRate())
		for id, me := range frontier.Settlers.All(s) {
			calm := s.Tick - me.HurtAt
			if me.Health == 0 && calm >= wakeSeconds*rate {
				bring(room, id, openGround(room, 2, 4))
			} else if me.Health > 0 && calm >= healSeconds*rate && calm%rate == 0 {
				me.Health = min(me.Health+2, frontier.MaxHealth)
			}
		}
	})
	frontier.Ended.Handle(room, func(int) {
		place := 0
		for id := range frontier.Settlers.PeekAll(room) {
			bring(room, id, frontier.ChestCell.Middle().Add(frontier.Toward(0.75*float32(place)).Scale(1.7)))
			place++
		}
	})
}

// bring puts a settler somewhere, in full health.
func bring(room *tickwire.Room, id tickwire.ID, to ray.Vec2) {
	me := frontier.Settlers.Get(room, id)
	me.On, me.Health = 0, frontier.MaxHealth
	me.X, me.Y = frontier.Split(to)
	room.Teleport(id)
}
