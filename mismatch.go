package tickwire

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// Mismatch is an [Optional] type that a client and its server do not share, and so do not send.
type Mismatch struct {
	// Name is the declaration's, and Kind is as in [TypeInfo].
	Name, Kind string
	// OnClient and OnServer say which builds declare it. If both do, it differs between them.
	OnClient, OnServer bool
}

// String says what is wrong, as in `entity "creature" differs between the client and the server`.
func (m Mismatch) String() string {
	switch {
	case !m.OnClient:
		return fmt.Sprintf("the client lacks %s %q", m.Kind, m.Name)
	case !m.OnServer:
		return fmt.Sprintf("the server lacks %s %q", m.Kind, m.Name)
	}
	return fmt.Sprintf("%s %q differs between the client and the server", m.Kind, m.Name)
}

// Mismatches lists the Optional types that the client does not share with its room, once
// it is admitted, so that the game can ask the player to update. They are also logged.
func (c *Client) Mismatches() []Mismatch { return slices.Clone(c.mismatches) }

// Mismatches lists the Optional types that the peer's client does not share with the room.
// They are also logged. They are not recorded, so keep them out of the game's rules.
func (p *Peer) Mismatches() []Mismatch {
	p.room.fence.Check()
	if p.conn == nil {
		return nil
	}
	return slices.Clone(p.conn.mismatches)
}

const mismatchWarning = "an Optional type is not sent between these builds"

// logMismatches logs those of an admitted client that the room has not met before.
func (c *connection) logMismatches() {
	const mostLogged = 64 // a client chooses the names that the server lacks
	r := c.room
	for _, m := range c.mismatches {
		if !slices.Contains(r.warned.mismatches, m) && (m.OnServer || len(r.warned.mismatches) < mostLogged) {
			r.warned.mismatches = append(r.warned.mismatches, m)
			r.config.Log.Warn(mismatchWarning, "why", m.String(), "player", c.who.Player)
		}
	}
}

func writeMismatches(w *wire.Writer, list []Mismatch) {
	w.WriteUvarint(uint64(len(list)))
	for _, m := range list {
		w.WriteString(m.Name)
		w.WriteString(m.Kind)
		w.WriteBool(m.OnClient)
		w.WriteBool(m.OnServer)
	}
}

func readMismatches(r *wire.Reader) (list []Mismatch) {
	for range min(r.ReadUvarint(), 2*maxDeclarations) {
		list = append(list, Mismatch{r.ReadString(maxNameBytes), r.ReadString(maxNameBytes), r.ReadBool(), r.ReadBool()})
	}
	return list
}
