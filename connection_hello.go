package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/token"
)

// maxAdmins bounds the peers that MaxPlayers and MaxSpectators do not.
const maxAdmins = 16

func (c *connection) roles() token.Role { return token.Role(c.who.Roles) }

func (c *connection) takeHello() {
	r := c.room
	_, message, ok := c.link.Next()
	if !ok {
		return
	}
	id, body := splitMessage(message)
	r.reader.Reset(body)
	h, err := parseHello(&r.reader)
	if id != messageHello || err != nil {
		c.refuse(drive.ProtocolError, "the client's first message is not a hello")
		return
	}
	if reason, text := c.agree(&h); reason != 0 {
		c.refuse(reason, text)
		return
	}
	if c.stay != 0 && c.tool != h.tool {
		c.endStay(drive.Goodbye{Reason: drive.Superseded})
	}
	c.tool = h.tool
	if c.stay == 0 {
		c.takeOver()
	}
	if c.stay != 0 {
		c.welcome()
		return
	}
	if c.full() {
		class, limit := c.capacity()
		c.refuse(drive.Full, fmt.Sprintf("the room takes %d with the %v role, counting any who are away", limit, class))
		return
	}
	if c.tool {
		c.admitTool()
		return
	}
	c.announce(&h)
}

// agree checks that the client's build can play here, and settles the shared types.
func (c *connection) agree(h *hello) (drive.Reason, string) {
	r := c.room
	switch {
	case h.tool && !c.roles().Has(token.Admin):
		return drive.Refused, "a tool needs a token with the admin role"
	case h.tool:
		c.table = newTypeTable(r.game, nil)
		return 0, ""
	case h.game != r.game.name:
		return drive.VersionMismatch, fmt.Sprintf("the client plays %q and the room %q", h.game, r.game.name)
	case h.build < r.config.OldestBuild:
		return drive.VersionMismatch, fmt.Sprintf("the client is build %d and the oldest accepted is %d; update it", h.build, r.config.OldestBuild)
	case h.seats > r.config.MaxSeats:
		return drive.Refused, fmt.Sprintf("the client wants %d seats and the room's MaxSeats is %d", h.seats, r.config.MaxSeats)
	}
	terms, err := agree(r.catalogue, h.types)
	if err != nil {
		return drive.VersionMismatch, err.Error()
	}
	c.table = newTypeTable(r.game, terms.agreed)
	c.taken, c.mismatches = terms.taken, terms.mismatches
	return 0, ""
}

// takeOver closes any other connection of the same player, and inherits its peer.
func (c *connection) takeOver() {
	if c.tool || c.who.Player == "" {
		return
	}
	c.room.endDrainsOf(c.who.Player)
	for _, old := range c.room.conns {
		if old == c || old.stay == 0 || old.tool || old.who.Player != c.who.Player {
			continue
		}
		if old.joined() && old.roles() == c.roles() {
			old.dropBacklog()
			c.stay, c.peer, c.lost, c.pacer, c.stats = old.stay, old.peer, old.undelivered(), old.pacer, old.stats
			c.peer.conn, old.stay, old.peer = c, 0, nil
		}
		old.close(drive.Goodbye{Reason: drive.Superseded})
	}
}

// capacity returns the class of peers that this one counts among, and its limit.
func (c *connection) capacity() (class token.Role, limit int) {
	switch {
	case c.roles().Has(token.Player) && !c.tool:
		return token.Player, c.room.config.MaxPlayers
	case c.roles().Has(token.Admin):
		return token.Admin, maxAdmins
	}
	return token.Spectator, c.room.config.MaxSpectators
}

func (c *connection) full() bool {
	class, places := c.capacity()
	for _, other := range c.room.conns {
		if theirs, _ := other.capacity(); (other.stay != 0 || other.peer != nil) && theirs == class {
			places--
		}
	}
	for _, d := range c.room.drains {
		if theirs, _ := d.conn.capacity(); theirs == class {
			places--
		}
	}
	return places <= 0 || c.room.lastStay >= maxPeerID/2
}

// announce tells the simulation of a newcomer.
func (c *connection) announce(h *hello) {
	r := c.room
	a := arrival{player: c.who.Player, roles: c.roles(), data: c.who.Data}
	if class, _ := c.capacity(); class == token.Player {
		a.seatCount = h.seats
	}
	for _, d := range c.table.byWire {
		if d.kind == kindJoin {
			a.question = h.question
		}
	}
	r.lastStay++
	c.stay, c.stage = r.lastStay, connAsking
	r.outgoing.Reset()
	a.write(&r.outgoing)
	r.queue.add(happenedArrival, c.stay, 0, r.outgoing.Bytes())
}

func (c *connection) welcome() {
	r, p := c.room, c.peer
	m := welcome{
		id:            p.id,
		tickRate:      r.config.TickRate,
		interpolation: r.config.InterpolationDelay,
		seats:         len(p.seats),
		roles:         uint32(p.roles),
		worldSeed:     r.worldSeed,
		taken:         c.taken,
		mismatches:    c.mismatches,
		quota:         newQuota(r.config.CommandRate, c.table.byWire),
		answer:        p.answer,
		game:          r.game.name,
	}
	if c.tool {
		m.types = describe(r.catalogue)
	}
	r.outgoing.Reset()
	m.write(&r.outgoing)
	if err := c.post(channelStatics, messageWelcome, r.outgoing.Bytes()); err != nil {
		c.refuse(drive.Refused, "the welcome could not be sent: "+err.Error())
		return
	}
	c.stage = connLoading
	c.quota = m.quota
	c.quota.allowDelays(r.now)
	c.logMismatches()
	c.setBudget(p.budget)
}

// startPlaying begins replication, once the client has loaded.
func (c *connection) startPlaying() {
	r, p := c.room, c.peer
	if c.stage = connPlaying; c.tool {
		return
	}
	r.meddling.shapeNewcomer(c)
	if c.joined() {
		r.queue.add(happenedBack, c.stay, uint64(1+c.lost), nil)
		c.lost = 0
		for _, seat := range p.seats {
			for _, input := range seat.inputs {
				input.forget()
			}
		}
	} else {
		r.queue.add(happenedLoad, c.stay, 0, nil)
	}
	types := make([]int, len(c.table.entities))
	byWorldType := make([]*declaration, len(r.entities.tables))
	for i, d := range c.table.entities {
		types[i] = r.entities.worldType[d]
		byWorldType[types[i]] = d
	}
	c.viewer = r.world.NewViewer(snapshot.ViewerConfig{Owner: uint32(p.id), Types: types, FullState: r.config.FullState})
	c.viewer.SetPrediction(func(typ int, meta snapshot.Meta) snapshot.Prediction {
		switch {
		case byWorldType[typ] == nil || !predicts(p.id, byWorldType[typ], &meta):
			return snapshot.Unpredicted
		case PeerID(meta.Owner) == p.id || controls(p.id, &meta):
			return snapshot.Controlled
		}
		return snapshot.Shared
	})
	for _, group := range p.sight.groups {
		c.viewer.Subscribe(group, true)
	}
}
