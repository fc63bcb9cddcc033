package world

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tickwire/tickwire/internal/outside"
	"github.com/tickwire/tickwire/internal/proto"
)

// This file encodes the game's values that have no schema: events, jobs, and registered state.

// handles lets such a value name a peer, a seat or a timer. A peer that has left is taken from
// gone, or else has only its id.
func (w *World) handles(gone map[proto.PeerID]*Peer) outside.Handles {
	findPeer := func(id proto.PeerID) *Peer {
		return cmp.Or(w.Peer(id), gone[id], &Peer{World: w, ID: id, Phase: PeerGone})
	}
	handles := outside.Handles{}
	add := func(t reflect.Type, id func(unsafe.Pointer) uint64, find func(uint64) unsafe.Pointer) {
		handles[t] = &outside.Handle{
			ID:   func(pointer any) uint64 { return id(reflect.ValueOf(pointer).UnsafePointer()) },
			Find: func(id uint64) any { return reflect.NewAt(t.Elem(), find(id)).Interface() },
		}
	}
	add(w.PeerType, func(p unsafe.Pointer) uint64 { return uint64((*Peer)(p).ID) }, func(id uint64) unsafe.Pointer {
		return unsafe.Pointer(findPeer(proto.PeerID(id)))
	})
	add(w.SeatType, func(p unsafe.Pointer) uint64 { return uint64((*Seat)(p).id()) }, func(id uint64) unsafe.Pointer {
		p := findPeer(proto.SeatPeer(uint32(id)))
		if index := proto.SeatIndex(uint32(id)); index < len(p.Seats) {
			return unsafe.Pointer(p.Seats[index])
		}
		return unsafe.Pointer(w.newSeat(p, proto.SeatIndex(uint32(id))))
	})
	add(w.TimerType, func(p unsafe.Pointer) uint64 { return (*Timer)(p).order }, func(order uint64) unsafe.Pointer {
		if i := slices.IndexFunc(w.timers.heap, func(t *Timer) bool { return t.order == order }); i >= 0 {
			return unsafe.Pointer(w.timers.heap[i])
		}
		return unsafe.Pointer(&Timer{World: w, order: order, index: -1})
	})
	return handles
}

// recordable encodes what a pointer points at for a frame, if one may be made.
func (w *World) recordable(pointer any) []byte {
	if w.recording.to == nil && !w.Saving {
		return nil
	}
	encoded, leftOut, err := w.handles(nil).Encode(pointer)
	if err != nil {
		w.Log.Error("an outside result cannot be recorded, so the recording will not verify", "tick", w.Tick, "err", err)
		w.recording.err = cmp.Or(w.recording.err, err)
	}
	for _, field := range leftOut {
		if w.FirstWarning("left out " + field) {
			w.Log.Warn("a field of an outside result is not plain data, so it will be zero in a playback", "field", field)
		}
	}
	return encoded
}

// pack encodes a value that must come back whole. One that cannot is a mistake in the program.
func (w *World) pack(what string, pointer any) []byte {
	encoded, leftOut, err := w.handles(nil).Encode(pointer)
	if err == nil && len(leftOut) > 0 {
		err = fmt.Errorf("%s is not plain data; tag it `json:\"-\"` if set-up makes it again", leftOut[0])
	}
	if err != nil {
		panic(fmt.Sprintf("tickwire: %q cannot be saved: %v", what, err))
	}
	return encoded
}

// unpack decodes what pack encoded, in this build or an earlier one.
func (w *World) unpack(what string, encoded []byte, pointer any) error {
	dropped, err := w.handles(nil).Decode(encoded, pointer)
	if err != nil {
		return fmt.Errorf("%w: %q has changed its type: %w", proto.ErrNeedsMigration, what, err)
	}
	for _, field := range dropped {
		if err := w.mayLose(what + "." + field); err != nil {
			return err
		}
	}
	return nil
}
