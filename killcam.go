package tickwire

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/server"
)

// EnableKillcams has the room run one copy of itself, a delay behind, for [Peer.ShowKillcam]. Call it
// in set-up. newRoom sets that copy up as this room was, from the config that it is given, and there
// this call does nothing. The room needs RoomConfig.Saving, and the delay is at most a minute.
//
// If the copy lacks a Visible rule, goes another way or panics, the room logs that, and shows no
// killcam until a new checkpoint mends it.
func (r *Room) EnableKillcams(delay time.Duration, newRoom func(RoomConfig) (*Room, error)) error {
	if err := r.live().EnableKillcams(delay, opener(newRoom)); err != nil {
		return fmt.Errorf("tickwire: EnableKillcams: %w", err)
	}
	return nil
}

// Killcam says what a player is shown of the last seconds. That is what they could see then, and the
// killer. The fields after Length widen it.
type Killcam struct {
	// Killer is shown wherever it was, with what it rode and what it openly carried.
	Killer ID
	// Length is how long it lasts, by default until half a second past the moment of the call.
	Length time.Duration
	// SightOf adds all that these peers could see.
	SightOf []*Peer
	// OwnerFieldsOf gives the player this peer's sight and owner fields, in the place of their own.
	OwnerFieldsOf *Peer
}

// ShowKillcam starts a killcam on the peer's [Client.Killcam], in the place of any that it has. The
// match goes on for the peer meanwhile: its inputs count, and it misses no message.
// It starts after about a round trip and a half, and travels within the peer's budget.
func (p *Peer) ShowKillcam(cam Killcam) {
	shown := server.Killcam{Killer: cam.Killer, Length: cam.Length, Eyes: p.ID()}
	if cam.OwnerFieldsOf != nil {
		shown.Eyes = cam.OwnerFieldsOf.ID()
	}
	for _, other := range cam.SightOf {
		if other != nil {
			shown.SightOf = append(shown.SightOf, other.ID())
		}
	}
	p.Room().live().ShowKillcam(p.peer(), shown)
}

// EndKillcam ends the peer's killcam early, if it has one.
func (p *Peer) EndKillcam() { p.Room().live().EndKillcam(p.peer()) }

// Killcam returns a second client, on which this one's killcams play. It is the same each time, so add
// its handlers once, before play. This client's Update updates it. Draw it in the place of this one
// for as long as its Status is Playing.
func (c *Client) Killcam() *Client {
	if c.killcam == nil {
		core := c.core.Killcam()
		c.killcam = &Client{clientHandle: drive.Hold[drive.Client](core.Core()), core: core}
	}
	return c.killcam
}
