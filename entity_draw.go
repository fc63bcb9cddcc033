package tickwire

import "iter"

// Render yields the entities to draw on this frame: predicted ones at the client's
// own time with corrections eased, and the others interpolated. Slices in the values
// are valid until the next Update.
func (e *EntityType[T]) Render(c *Client) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { e.client(c).render(yield) }
}

// Drawn returns one entity as Render yields it.
func (e *EntityType[T]) Drawn(c *Client, id ID) (state T, ok bool) {
	table := e.client(c)
	if r := table.byID[id]; r != nil && r.shown {
		return *table.draw(r), true
	}
	return state, false
}

// Mine returns, as Render yields it, the entity of this type that the client
// controls, or else one that it owns.
func (e *EntityType[T]) Mine(c *Client) (id ID, state T, ok bool) {
	table := e.client(c)
	for _, r := range table.listed {
		if !r.shown {
			continue
		}
		table.draw(r)
		if c.hasSeat(controller(&r.meta, c.tick)) {
			return r.id, r.drawn, true
		}
		if id == 0 && PeerID(r.meta.Owner) == c.id {
			id = r.id
		}
	}
	state, ok = e.Drawn(c, id)
	return id, state, ok
}

// Owner returns who owns a drawn entity, or zero.
func (e *EntityType[T]) Owner(c *Client, id ID) PeerID {
	table := e.client(c)
	r := table.byID[id]
	if r == nil || !r.shown {
		return 0
	}
	table.draw(r)
	return PeerID(r.meta.Owner)
}

// Latest yields each entity as the server last described it, neither predicted nor
// interpolated. Slices in a value are valid until the next is yielded.
func (e *EntityType[T]) Latest(c *Client) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) { e.client(c).latest(yield) }
}

// OnSpawn adds a handler for the frame on which Render first yields an entity,
// whether it is new or has come into view.
func (e *EntityType[T]) OnSpawn(c *Client, handle func(ID, T)) {
	table := e.client(c)
	table.onSpawn = append(table.onSpawn, handle)
}

// OnChange adds a handler for the frames on which a drawn entity reaches a new state.
func (e *EntityType[T]) OnChange(c *Client, handle func(ID, T)) {
	table := e.client(c)
	table.onChange = append(table.onChange, handle)
}

// OnDespawn adds a handler for the frame on which Render stops yielding an entity.
// It gets the state that was last drawn. Spawns and despawns of an ID alternate.
func (e *EntityType[T]) OnDespawn(c *Client, handle func(ID, T)) {
	table := e.client(c)
	table.onDespawn = append(table.onDespawn, handle)
}

// OnReject adds a handler for a predicted spawn that the server did not make. The
// entity despawns as usual.
func (e *EntityType[T]) OnReject(c *Client, handle func(ID)) {
	table := e.client(c)
	table.onReject = append(table.onReject, handle)
}
