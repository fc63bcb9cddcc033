// Package inspect is the seam through which package faults looks inside a room and a
// client of any game. Their cores implement it, and a program that never asks links
// none of it.
package inspect

import (
	"fmt"

	"github.com/tickwire/tickwire/wire"
)

// Type is a replicated type of entity. There is one for each declaration.
type Type struct {
	Name   string
	Schema *wire.Schema
}

// Entity is one state of an entity. Row is borrowed until the callback returns.
type Entity struct {
	// ID is the number that snapshots use.
	ID uint64
	// PublicID is the game's, on a server.
	PublicID uint64
	Type     *Type
	Row      wire.Row
	// Owner is a peer's id, or zero.
	Owner uint32
	// Tick is that of the snapshot that brought the state, for Client.Latest.
	Tick uint64
	// May and Must have a bit for each viewer given to Room.Entities: those whom the
	// rules allow to be sent the entity, and those who are owed it. They differ near
	// the edge of a view.
	May, Must uint64
}

// Delivery is what a channel promises.
type Delivery uint8

// The promises, in the order of tickwire.Channel.
const (
	Ordered Delivery = iota
	Unordered
	Sequenced
	Unreliable
)

// Message is a message, as one side queues it or takes it from its link.
type Message struct {
	Sent bool
	// Name is its declaration's, or empty for one of the library's own.
	Name     string
	Channel  int
	Delivery Delivery
	// Body is borrowed until the callback returns.
	Body []byte
	// On a server, Player is at the far end, and Link is equal for the messages of one
	// of that player's processes.
	Player string
	Link   any
	// Continues says that this process has just followed the room here.
	Continues bool
}

// Room is the inside of a room. Call it between the room's steps.
type Room interface {
	TapMessages(tap func(Message))
	// OnLastSnapshot calls look just before a leaver's is made, which may be between the updates of one step.
	OnLastSnapshot(look func())
	// Updates counts those that have run, in this process and before it.
	Updates() uint64
	// Peek runs code that only reads the room, so that one which can be saved need not look for changes.
	Peek(read func())
	// SetBusy sets the records a second past which the room sends plain snapshots.
	SetBusy(recordsPerSecond float64)
	// Entities visits every replicated entity, in a steady order. Viewers holds up to
	// 64 peers' ids.
	Entities(viewers []uint32, visit func(*Entity))
	// Audit counts what the room's indexes hold, and reports one that is out of step.
	Audit() error
}

// Client is the inside of a client. Call it between Updates.
type Client interface {
	TapMessages(tap func(Message))
	// StartSequence numbers the client's first packet. Call it before the client connects.
	StartSequence(first uint64)
	// Session is nil until a room has welcomed the client, and another after each transfer or restore.
	Session() any
	// Applied changes whenever part of a snapshot has been applied.
	Applied() uint64
	// Latest visits the newest state of every entity.
	Latest(visit func(*Entity))
	// Blended visits the one or two states that each interpolated entity is drawn from.
	Blended(visit func(*Entity))
	// Drawn visits what Render yields, but for what the client predicts or writes.
	Drawn(visit func(*Entity))
	// Audit is as for Room.
	Audit() error
}

// InStep is for an Audit. It reports an index that holds more or fewer things than exist.
func InStep(index string, holds, exist int) error {
	if holds == exist {
		return nil
	}
	return fmt.Errorf("the index of %s holds %d, and there are %d", index, holds, exist)
}
