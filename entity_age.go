package tickwire

import "github.com/tickwire/tickwire/internal/snapshot"

// SnapshotTick is the tick of the newest snapshot that has arrived, or zero.
func (c *Client) SnapshotTick() uint64 {
	if c.receiver == nil {
		return 0
	}
	return c.receiver.Newest()
}

// LatestTick returns the tick of the state that [EntityType.Latest] yields for an
// entity. It is before [Client.SnapshotTick] if the entity has not changed since,
// or if its update was lost or is waiting for the budget.
func (e *EntityType[T]) LatestTick(c *Client, id ID) (tick uint64, ok bool) {
	table, wireID := e.client(c), snapshot.ID(id)
	if table.wireType < 0 {
		return 0, false
	}
	if r := table.byID[id]; r != nil {
		wireID = r.wireID
	}
	if _, _, typ, ok := c.receiver.Latest(wireID); !ok || typ != table.wireType {
		return 0, false
	}
	return c.receiver.LatestTick(wireID)
}
