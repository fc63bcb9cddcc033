package tickwire

import (
	"cmp"
	"reflect"

	"github.com/tickwire/tickwire/internal/outside"
)

// outcome is what a recording keeps of a call of Go.
type outcome[T any] struct {
	Result T
	Err    error
}

// handles lets a result or an event name a peer.
func (r *Room) handles() outside.Handles {
	return outside.Handles{
		Type: reflect.TypeFor[*Peer](),
		ID:   func(p any) uint64 { return uint64(p.(*Peer).id) },
		Find: func(id uint64) any {
			gone := &Peer{room: r, id: PeerID(id), stage: peerGone}
			return cmp.Or(r.Peer(PeerID(id)), r.playback.peers[PeerID(id)], gone)
		},
	}
}

// recordable encodes what a pointer points at for the recording, if there is one.
func (r *Room) recordable(pointer any) []byte {
	if r.config.Record == nil {
		return nil
	}
	encoded, leftOut, err := r.handles().Encode(pointer)
	if err != nil {
		r.config.Log.Error("an outside result cannot be recorded, so the recording will not verify", "tick", r.tick, "err", err)
		r.recordingErr = cmp.Or(r.recordingErr, err)
	}
	for _, field := range leftOut {
		if r.warned.leftOut.first(field) {
			r.config.Log.Warn("a field of an outside result is not plain data, so it will be zero in a playback", "field", field)
		}
	}
	return encoded
}

// replayOutcome gives done what it was given in the recorded match.
func replayOutcome[T any](r *Room, encoded []byte, done func(T, error)) error {
	if r.playsVersion1() {
		return replayOutcomeVersion1(encoded, done)
	}
	var record outcome[T]
	if err := r.handles().Decode(encoded, &record); err != nil {
		return err
	}
	done(record.Result, record.Err)
	return nil
}

func (r *Room) decodeEvent(encoded []byte, pointer any) error {
	if r.playsVersion1() {
		return decodeEventVersion1(encoded, pointer)
	}
	return r.handles().Decode(encoded, pointer)
}
