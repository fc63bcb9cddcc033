package server

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// Effect implements proto.Side.
func (r *Room) Effect(d *proto.Decl) proto.Value { return r.Part(d).(*world.Effect).Scratch }

// Emit sends an effect to those who have its place in view, and can see the rule's entity.
func (r *Room) Emit(d *proto.Decl, inStep bool) {
	e := r.Part(d).(*world.Effect)
	defer e.Layout.Zero(e.Scratch)
	var source *world.Entity
	if inStep {
		source = r.Stepping
	}
	place, placed := e.Layout.Position(e.Scratch)
	for p := range r.Peers {
		c := ConnOf(p)
		if !c.followsEffects() {
			continue
		}
		switch c.player.follow(); { // its entity may have jumped since the last snapshot
		case placed && !c.player.within(c.player.radius, place), source != nil && !c.witnesses(source):
		case e.Visible == nil || e.Visible(p, e.Scratch):
			c.sendEffect(e, source, inStep && r.Simulating)
		}
	}
	for w := range r.watchers {
		if w.witnesses(e, source) {
			w.conn.sendEffect(e, nil, false)
		}
	}
}

// EmitTo sends an effect to one peer, wherever it is.
func (r *Room) EmitTo(p *world.Peer, d *proto.Decl) {
	e := r.Part(d).(*world.Effect)
	if c := ConnOf(p); c.followsEffects() {
		c.sendEffect(e, nil, false)
	}
	for w := range r.watchers {
		if w.conn.Peer.ID == p.ID {
			w.conn.sendEffect(e, nil, false)
		}
	}
	e.Layout.Zero(e.Scratch)
}

// watching reports whether there is a client that is being sent the game.
func (c *Conn) watching() bool { return c != nil && c.Phase == Playing && !c.Away }

// followsEffects reports whether there is a client that is watching, or that was and is on its way back.
func (c *Conn) followsEffects() bool {
	return c != nil && (c.Phase == Playing || c.continuing && !c.reloading && c.joined())
}

// sendEffect names the source if the client may have predicted the effect. That of a simulation is zero.
func (c *Conn) sendEffect(e *world.Effect, source *world.Entity, simulated bool) {
	r := c.Room
	header := proto.EffectHeader{Tick: r.Tick, HasSource: simulated}
	if source != nil && proto.Predicts(c.Peer.ID, source.Table.Decl, &source.Meta) {
		header.Source, header.HasSource = proto.EffectSource(source.ID), true
		if press := c.inputs.presses.running; press != 0 && r.Step.SeatID != 0 && proto.SeatPeer(r.Step.SeatID) == c.Peer.ID {
			header.Press, header.HasPress = uint16(press), true
		}
	}
	r.outgoing.Reset()
	header.Write(&r.outgoing)
	err := e.Append(&r.outgoing, e.Scratch)
	m := world.Message{Decl: e.Decl, Body: r.outgoing.Bytes(), Names: e.Refs}
	switch {
	case err == nil && !c.watching():
		c.holdEffect(m)
	case c.Table.Has(e.Decl) && (err != nil || network{r}.Send(c.Peer, m) != nil):
		r.Stats.EffectsDropped++
	}
}
