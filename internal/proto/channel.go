package proto

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/link"
)

// The link's channels are the same for every game, so that they need no agreement.
const (
	ChannelOrdered = iota
	ChannelUnordered
	ChannelUnreliable
	ChannelTimeline
	ChannelDebug
	ChannelStatics
	ChannelStream // the snapshots' own, of bulk
	ChannelTerrain
	ChannelFirstLane
	ChannelFirstSequenced = ChannelFirstLane + Lanes
	ChannelCount          = ChannelFirstSequenced + maxSequenced

	Lanes        = 15
	maxSequenced = 44
)

// ChannelModes has each channel's delivery.
var ChannelModes = func() []link.Mode {
	modes := make([]link.Mode, ChannelCount)
	for i := range modes {
		modes[i] = link.ReliableOrdered
		if i >= ChannelFirstSequenced {
			modes[i] = link.UnreliableSequenced
		}
	}
	modes[ChannelUnordered] = link.ReliableUnordered
	modes[ChannelUnreliable] = link.Unreliable
	return modes
}()

func (g *Game) assignChannel(d *Decl) error {
	if d.Lane > 0 && d.Mode != ReliableOrdered {
		return errors.New("only a ReliableOrdered command has a lane")
	}
	switch {
	case d.Kind == KindStatic:
		d.Channel = ChannelStatics
	case d.Kind == KindGrid:
		d.Channel = ChannelTerrain
	case d.Kind == KindEffect, d.Mode == ReliableUnordered:
		d.Channel = ChannelUnordered
	case d.OwnerWritten, d.Mode == Unreliable:
		d.Channel = ChannelUnreliable
	case d.Mode == UnreliableSequenced:
		d.Channel = ChannelFirstSequenced
		for _, other := range g.Decls {
			if other.Mode == UnreliableSequenced {
				d.Channel++
			}
		}
		if d.Channel >= ChannelCount {
			return fmt.Errorf("a game has at most %d sequenced commands", maxSequenced)
		}
	case d.Lane > 0:
		d.Channel = ChannelFirstLane + d.Lane - 1
	}
	return nil
}
