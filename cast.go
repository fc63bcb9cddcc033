package tickwire

import (
	"unsafe"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// This file is where the public types meet the core, which knows none of the game's types. A
// handle's declaration says what a proto.Value points at, and a pointer to each public type here
// is one to the core's.

func store[T any](dst proto.Value, value T) { *(*T)(dst) = value }

// load returns the zero value and false for nil.
func load[T any](value proto.Value) (state T, ok bool) {
	if value == nil {
		return state, false
	}
	return *(*T)(value), true
}

func asPeer(p *world.Peer) *Peer { return (*Peer)(unsafe.Pointer(p)) }

func asSeat(s *world.Seat) *Seat { return (*Seat)(unsafe.Pointer(s)) }

func asTimer(t *world.Timer) *Timer { return (*Timer)(unsafe.Pointer(t)) }

func asStep(s *proto.Step) *Step { return (*Step)(unsafe.Pointer(s)) }

func (p *Peer) peer() *world.Peer { return (*world.Peer)(unsafe.Pointer(p)) }

func (s *Seat) seat() *world.Seat { return (*world.Seat)(unsafe.Pointer(s)) }

func withPeer(handle func(*Peer)) func(*world.Peer) { return func(p *world.Peer) { handle(asPeer(p)) } }

func withEntity[T any](handle func(ID, T)) func(ID, proto.Value) {
	return func(id ID, value proto.Value) { handle(id, *(*T)(value)) }
}

func withValue[T any](handle func(T)) func(proto.Value) {
	return func(value proto.Value) { handle(*(*T)(value)) }
}

// These fail to compile if the two Steps come to differ.
var (
	_ [unsafe.Sizeof(proto.Step{})]byte             = [unsafe.Sizeof(Step{})]byte{}
	_ [unsafe.Offsetof(proto.Step{}.Tick)]byte      = [unsafe.Offsetof(Step{}.Tick)]byte{}
	_ [unsafe.Offsetof(proto.Step{}.StepState)]byte = [unsafe.Offsetof(Step{}.state)]byte{}
)
