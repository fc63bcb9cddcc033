package tickwire

// Despawn removes an entity of any type, if it exists.
func (r *Room) Despawn(id ID) { r.live().Despawn(id) }

// Owner returns an entity's owner, or nil.
func (r *Room) Owner(id ID) *Peer {
	if e := r.live().Entity(id); e != nil {
		return asPeer(e.Owner)
	}
	return nil
}

// SetOwner gives an entity to a peer, or with nil to nobody. The owner always sees
// it, and alone gets its fields tagged owner. Control is set apart, by SetControl.
func (r *Room) SetOwner(id ID, owner *Peer) { r.live().SetOwner(id, owner.peer()) }

// Controller returns the seat whose input moves an entity, or nil.
func (r *Room) Controller(id ID) *Seat {
	if e := r.live().Entity(id); e != nil {
		return asSeat(e.Seat)
	}
	return nil
}

// SetControl gives control of an entity to a seat, or with nil to nobody, from the
// given tick on; a tick that is not in the future means now. If the tick is a round
// trip or more ahead, the client predicts the change itself and is not corrected.
//
// An entity has one change waiting at most, and each call replaces it. To chain them,
// or to change fields on the same tick, use [Room.At].
func (r *Room) SetControl(id ID, seat *Seat, tick uint64) {
	r.live().SetControl(id, seat.seat(), tick)
}

// Lend is SetControl for something shared, such as a vehicle. Whoever controls the
// entity is also its owner, and so gets the owner fields for just as long as their
// prediction needs them, and it stays if they leave the room. A nil seat takes it back,
// and SetOwner ends the arrangement.
func (r *Room) Lend(id ID, seat *Seat, tick uint64) { r.live().Lend(id, seat.seat(), tick) }

// Teleport marks an entity as having jumped on this tick, as on a respawn. Nobody
// draws it sliding, and its player counts no correction.
// It overrules an owner's writes to every pos field, or to every field if there is none.
func (r *Room) Teleport(id ID) {
	if e := r.live().Change(id); e != nil {
		e.Meta.Epoch++
	}
}

// SetFrozen stops or restarts an entity's Control rules, as for a player who is dead
// or stunned. Its client follows the server meanwhile.
func (r *Room) SetFrozen(id ID, frozen bool) {
	if e := r.live().Change(id); e != nil {
		e.Meta.Frozen = frozen
	}
}

// SetGroup puts an entity in a named group, such as a region or a team, which only
// subscribers see. The empty name is no group.
func (r *Room) SetGroup(id ID, group string) { r.live().SetGroup(id, group) }

// SetAlwaysVisible exempts one entity from the view radius, or ends that.
func (r *Room) SetAlwaysVisible(id ID, always bool) { r.live().SetAlwaysVisible(id, always) }
