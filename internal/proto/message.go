package proto

import (
	"encoding/binary"
	"errors"

	"github.com/tickwire/tickwire/internal/link"
)

// This file has what both ends must agree on, above the link. The layouts are in
// docs/protocol/rooms.md.

// ProtocolVersion must be the same at both ends.
const ProtocolVersion = 2

// VersionMark and the protocol's version are a payload that a client sends until it is welcomed.
// That never changes, so any server can say what is wrong.
const VersionMark = 0xE0

// A message starts with one of these, or with FirstTypeID plus a type's wire id.
const (
	MessageHello = iota
	MessageWelcome
	MessageReady
	MessageTimeline
	MessageWarning
	MessageDebug
	MessageStalePresses
	MessageTally
	// These two start a WaitHeader, which another message follows.
	messageAfterState
	messageAfterStatics
	MessageLostCommands
	MessageSkippedEffects
	MessageOutlines
	MessageDurable
	MessageUndone
	MessageCaughtUp
	MessageWatch
	MessageKillcam
	MessageTunnel
	MessageFeed
	FirstTypeID = 24
)

// A static's message starts with one of these bytes. A patch leads from its last message's value.
const (
	StaticWhole = iota
	StaticPatch
)

// MaxMessageHeader is room for a message's id and a request's number.
const MaxMessageHeader = 16

// TickBits is how many low bits of a tick cross the network.
const TickBits = 16

// ErrMalformed is a message that no honest peer sends.
var ErrMalformed = errors.New("malformed message")

// ExpandTick returns the tick nearest to near that has the given low bits.
func ExpandTick(low, near uint64) uint64 {
	return uint64(max(int64(near)+int64(int16(uint16(low)-uint16(near))), 0))
}

// NewLink starts the packet numbers at first, so that tests can cross their wrap.
func NewLink(budget int, first uint64) *link.Link {
	return link.New(link.Config{
		Channels:      ChannelModes,
		Thrifty:       []int{ChannelStream},
		QueueBytes:    link.DefaultQueueBytes,
		MaxMessage:    MaxMessage + 1<<10, // with its id, a call's number and a WaitHeader
		Budget:        budget,
		FirstSequence: first,
	})
}

// PostMessage queues an id and a body as one message, building it in *scratch.
func PostMessage(l *link.Link, channel, id int, body []byte, scratch *[]byte) error {
	message := append(binary.AppendUvarint((*scratch)[:0], uint64(id)), body...)
	if len(message) <= KeptBytes { // keep no large buffer for the sake of one message
		*scratch = message
	}
	return l.Send(channel, message)
}

// SplitMessage undoes PostMessage. The id is negative if there is none.
func SplitMessage(message []byte) (id int, body []byte) {
	value, n := binary.Uvarint(message)
	if n <= 0 || value >= FirstTypeID+maxDeclarations {
		return -1, nil
	}
	return int(value), message[n:]
}
