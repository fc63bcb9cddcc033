package arena

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/ray"
)

// The events through which the rules and the server's subsystems talk. None leaves
// the server.
var (
	// Entered is a player who has just been given a card and a body.
	Entered = tickwire.Event[*tickwire.Peer](Game, "entered")
	// Aimed is where a player was aiming, about 20 times a second.
	Aimed = tickwire.Event[Aiming](Game, "aimed")
	// Fired is a rifle shot that the server ran.
	Fired = tickwire.Event[Verdict](Game, "fired")
	// Exploded is a rocket's end.
	Exploded = tickwire.Event[Explosion](Game, "exploded")
	// Killed is a player's death.
	Killed = tickwire.Event[Kill](Game, "killed")
	// Scored is the ball's entering a goal.
	Scored = tickwire.Event[Goal](Game, "scored")
	// MapChosen asks for a new round on the map with this name.
	MapChosen = tickwire.Event[string](Game, "map_chosen")
	// RoundBegan follows the setting of the round's map.
	RoundBegan = tickwire.Event[struct{}](Game, "round_began")
	// RoundEnded is the hook for results: a timed round has run out.
	RoundEnded = tickwire.Event[Result](Game, "round_ended")

	// These are timers, which as events can be saved. RespawnDue ends a death, KickOffDue the
	// pause after a goal, and PhaseDue the phase that was to end on the tick that it carries.
	RespawnDue = tickwire.Event[Death](Game, "respawn_due")
	KickOffDue = tickwire.Event[struct{}](Game, "kick_off_due")
	PhaseDue   = tickwire.Event[uint64](Game, "phase_due")
)

// Death is who died, and on which tick.
type Death struct {
	Victim tickwire.PeerID
	Tick   uint64
}

// Aiming is a sample of one player's aim, in the world as they drew it.
type Aiming struct {
	Peer   *tickwire.Peer
	Sample guard.AimSample
}

// Verdict is what the server made of a shot.
type Verdict struct {
	Peer *tickwire.Peer
	// Victim is the body that was hit, or 0.
	Victim tickwire.ID
	// Target is the victim, or else the enemy in sight who was nearest the beam, or 0.
	// TargetAt is where the server saw them.
	Target   tickwire.ID
	TargetAt ray.Vec2
}

// Explosion is a rocket's blast, with who launched it.
type Explosion struct {
	Blast
	By   *tickwire.Peer
	Team Team
}

// Kill is one player's killing another.
type Kill struct{ By, Victim *tickwire.Peer }

// Goal is a goal for a team. By is its player who touched the ball last, or nil.
type Goal struct {
	Ball tickwire.ID
	Team Team
	By   *tickwire.Peer
}

// Result is how a round stands.
type Result struct {
	Map     string
	Points  [2]uint32
	Players []Standing
}

// Standing is one player's card, with the identity in their token.
type Standing struct {
	Player string
	Card
}

// Standings returns the present result, for the players who are in the room.
func Standings(room *tickwire.Room) Result {
	result := Result{Map: Level.Get(room).Name, Points: Match.Get(room).Points}
	for peer := range room.Peers() {
		if _, card := Cards.Of(peer); card != nil {
			result.Players = append(result.Players, Standing{peer.Player(), *card})
		}
	}
	return result
}
