package tickwire

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/link"
)

// Channel is an Option that says how a command is delivered.
type Channel uint8

// The ways to deliver a command. None holds up another.
const (
	// ReliableOrdered, the default, arrives exactly once, and in order with the
	// sender's other ordered commands and requests on the same Lane.
	ReliableOrdered Channel = iota
	// ReliableUnordered arrives exactly once, as soon as it can.
	ReliableUnordered
	// UnreliableSequenced may be lost, and is dropped if a newer one of its type
	// has arrived.
	UnreliableSequenced
	// Unreliable may be lost or arrive out of order, but never twice.
	Unreliable
)

func (c Channel) apply(d *declaration) error {
	if d.kind != kindCommand {
		return errors.New("only a command can choose its channel")
	}
	if c > Unreliable {
		return fmt.Errorf("there is no channel %d", c)
	}
	d.mode = c
	return nil
}

// The link's channels are the same for every game, so that they need no agreement.
const (
	channelOrdered = iota
	channelUnordered
	channelUnreliable
	channelTimeline
	channelDebug
	channelStatics
	channelStream // the snapshots' own, of bulk
	channelFirstLane
	channelFirstSequenced = channelFirstLane + lanes
	channelCount          = channelFirstSequenced + maxSequenced

	lanes        = 15
	maxSequenced = 44
)

var channelModes = func() []link.Mode {
	modes := make([]link.Mode, channelCount)
	for i := range modes {
		modes[i] = link.ReliableOrdered
		if i >= channelFirstSequenced {
			modes[i] = link.UnreliableSequenced
		}
	}
	modes[channelUnordered] = link.ReliableUnordered
	modes[channelUnreliable] = link.Unreliable
	return modes
}()

func (g *Game) assignChannel(d *declaration) error {
	if d.lane > 0 && d.mode != ReliableOrdered {
		return errors.New("only a ReliableOrdered command has a lane")
	}
	switch {
	case d.kind == kindStatic:
		d.channel = channelStatics
	case d.kind == kindEffect, d.mode == ReliableUnordered:
		d.channel = channelUnordered
	case d.ownerWritten, d.mode == Unreliable:
		d.channel = channelUnreliable
	case d.mode == UnreliableSequenced:
		d.channel = channelFirstSequenced
		for _, other := range g.decls {
			if other.mode == UnreliableSequenced {
				d.channel++
			}
		}
		if d.channel >= channelCount {
			return fmt.Errorf("a game has at most %d sequenced commands", maxSequenced)
		}
	case d.lane > 0:
		d.channel = channelFirstLane + d.lane - 1
	}
	return nil
}
