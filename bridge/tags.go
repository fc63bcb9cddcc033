package bridge

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// New returns a Bridge for an input whose buttons are tagged `wire:"button"`.
func New[I any](config Config) (*Bridge[I], error) {
	codec, err := wire.Compile[I]()
	if err != nil {
		return nil, err
	}
	controls, ok := ControlsOf(codec)
	if !ok {
		return nil, fmt.Errorf("bridge: %T names no buttons: tag them `wire:\"button\"`, or use NewFunc", *new(I))
	}
	return NewFunc(config, controls)
}

// ControlsOf describes an input by its tags, and reports whether any is "button".
func ControlsOf[I any](codec *wire.Codec[I]) (controls Controls[I], ok bool) {
	return Controls[I]{
		// Two pulses in a row are two presses.
		SameButtons: func(before, poll *I) bool { return codec.ButtonsEqual(before, poll) && !codec.HasPulse(poll) },
		Same:        codec.Equal,
		Copy:        codec.Copy,
	}, slices.ContainsFunc(codec.Schema().Cells(), func(c schema.Cell) bool { return c.Button && !c.Pulse })
}
