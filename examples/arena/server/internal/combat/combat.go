// Package combat deals damage, heals, and brings the dead back.
package combat

import (
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/ray"
)

const (
	rifleDamage = 25
	blastDamage = 70 // at its centre
	respawnTime = 2500 * time.Millisecond
	// A player who has not been hurt for calmSeconds gains healing each healTime.
	calmSeconds = 4
	healing     = 5
	healTime    = 250 * time.Millisecond
)

// Attach adds the subsystem to a room.
func Attach(room *tickwire.Room) {
	arena.Entered.Handle(room, spawn)
	arena.RespawnDue.Handle(room, func(d arena.Death) { respawn(room, d) })
	arena.RoundBegan.Handle(room, func(struct{}) {
		for p := range room.Peers() {
			spawn(p)
		}
	})
	arena.Fired.Handle(room, func(v arena.Verdict) {
		if v.Target != 0 {
			arena.Marks.EmitTo(v.Peer, arena.Mark{X: float32(v.TargetAt.X), Y: float32(v.TargetAt.Y), Hit: v.Victim != 0})
		}
		hurt(room, v.Victim, rifleDamage, v.Peer)
	})
	arena.Exploded.Handle(room, func(e arena.Explosion) {
		for id, p := range arena.Players.All(room) {
			gap := max(p.At().Sub(e.At()).Len()-arena.PlayerRadius, 0)
			if p.Team != e.Team && gap < arena.BlastRadius && arena.Level.Get(room).Clear(e.At(), p.At()) {
				hurt(room, id, uint8(blastDamage*(1-gap/arena.BlastRadius)), e.By)
			}
		}
	})
	room.Every(healTime, func() {
		for _, card := range arena.Cards.All(room) {
			p := arena.Players.Get(room, card.Body)
			if p != nil && p.Health > 0 && room.Tick()-card.HurtAt > uint64(calmSeconds*room.TickRate()) {
				p.Health = min(p.Health+healing, arena.MaxHealth)
			}
		}
	})
}

func hurt(room *tickwire.Room, id tickwire.ID, damage uint8, by *tickwire.Peer) {
	// A rewound shot may hit someone who has since died or left.
	p, victim := arena.Players.Get(room, id), room.Owner(id)
	if p == nil || victim == nil || p.Health == 0 {
		return
	}
	_, card := arena.Cards.Of(victim)
	card.HurtAt = room.Tick()
	if p.Health -= min(damage, p.Health); p.Health > 0 {
		return
	}
	room.SetFrozen(id, true)
	arena.Killed.Emit(room, arena.Kill{By: by, Victim: victim})
	arena.RespawnDue.After(room, respawnTime, arena.Death{Victim: victim.ID(), Tick: room.Tick()})
}

func respawn(room *tickwire.Room, death arena.Death) {
	victim := room.Peer(death.Victim)
	if victim == nil {
		return
	}
	// A new round may have brought the player back already.
	if _, card := arena.Cards.Of(victim); card != nil && card.HurtAt == death.Tick {
		spawn(victim)
	}
}

func spawn(peer *tickwire.Peer) {
	room := peer.Room()
	id, p := arena.Players.Of(peer)
	if p == nil {
		return
	}
	at := safePlace(room, p.Team)
	*p = arena.Player{X: float32(at.X), Y: float32(at.Y), Team: p.Team, Health: arena.MaxHealth, Ammo: arena.MaxAmmo}
	_, card := arena.Cards.Of(peer)
	card.HurtAt = 0
	room.SetFrozen(id, false)
	room.Teleport(id)
}

// safePlace tries a few places at the team's own end, and returns the one that is
// furthest from the enemy.
func safePlace(room *tickwire.Room, team arena.Team) (best ray.Vec2) {
	level, safest := arena.Level.Get(room), -1.0
	for tries := 0; tries < 6; {
		at := ray.Vec2{X: float64(room.Rand().IntN(arena.Width / 3)), Y: float64(room.Rand().IntN(arena.Height))}
		if team == 1 {
			at.X = arena.Width - at.X
		}
		if !level.Fits(at, arena.PlayerRadius) {
			continue
		}
		tries++
		nearest := math.Inf(1)
		for _, other := range arena.Players.All(room) {
			if other.Team != team && other.Health > 0 {
				nearest = min(nearest, other.At().Sub(at).Len())
			}
		}
		if nearest > safest {
			best, safest = at, nearest
		}
	}
	return best
}
