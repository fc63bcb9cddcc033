package tickwire

import (
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// Generic code is compiled in the game's own package, where package snapshot's
// iterators are not inlined and so allocate. These loops stay compiled here instead.

// eachDrawn visits the entities of a type that the client interpolates.
//
//go:noinline
func (c *Client) eachDrawn(d *declaration, wireType int, visit func(ID, snapshot.Pair)) {
	for wireID, pair := range c.receiver.Drawn(wireType) {
		if !predicts(c.id, d, &pair.Meta) {
			visit(publicID(wireID, pair.Meta), pair)
		}
	}
}

// eachRewound visits those that the client interpolated as it made this tick's input.
//
//go:noinline
func (c *connection) eachRewound(d *declaration, worldType int, visit func(ID, snapshot.Pair)) {
	for wireID, pair := range c.viewer.Rewound(c.inputs.view, worldType) {
		if !predicts(c.peer.id, d, &pair.Meta) {
			visit(publicID(wireID, pair.Meta), pair)
		}
	}
}

// eachLatest visits the newest known state of each entity of a type.
//
//go:noinline
func (c *Client) eachLatest(wireType int, visit func(ID, snapshot.ID, wire.Row) bool) {
	for wireID, row := range c.receiver.All(wireType) {
		if _, meta, _, _ := c.receiver.Latest(wireID); !visit(publicID(wireID, meta), wireID, row) {
			return
		}
	}
}
