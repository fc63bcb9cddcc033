package server

import (
	"fmt"
	"log/slog"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/token"
)

// maxAdmins bounds the peers that MaxPlayers and MaxSpectators do not.
const maxAdmins = 16

// toolRoles are those of which a tool needs one.
const toolRoles = token.Admin | token.Broadcaster

// Roles returns those in its token.
func (c *Conn) Roles() token.Role { return token.Role(c.Who.Roles) }

func (c *Conn) takeHello() {
	r := c.Room
	_, message, ok := c.Link.Next()
	if !ok {
		return
	}
	id, body := proto.SplitMessage(message)
	r.reader.Reset(body)
	if c.other.hello != nil {
		c.takeOutlines(id)
		return
	}
	h, err := proto.ParseHello(&r.reader)
	if id != proto.MessageHello || err != nil {
		c.refuse(drive.ProtocolError, "the client's first message is not a hello")
		return
	}
	if reason, text := c.checkHello(&h); reason != 0 {
		c.refuse(reason, text)
		return
	}
	if h.Carries {
		c.Link.Insist(r.Now)
	}
	if h.Tool || !c.sendOutlines(&h) {
		c.admit(&h)
	}
}

// admit goes on with a hello that has all its outlines.
func (c *Conn) admit(h *proto.Hello) {
	if err := c.agree(h); err != nil {
		c.logBuild(slog.LevelWarn, "a client's build cannot play here", "why", proto.ClipText(err.Error(), drive.MaxGoodbyeText))
		c.refuse(drive.VersionMismatch, err.Error())
		return
	}
	if c.id != 0 && c.Tool != h.Tool {
		c.endPeer(drive.Goodbye{Reason: drive.Superseded})
	}
	c.Tool = h.Tool
	c.noteCarried(h)
	if screen := c.Room.screen; screen != nil && !c.Tool {
		screen.admit(c)
		return
	}
	if c.id == 0 {
		c.takeOver()
	}
	if c.id != 0 {
		c.rejoin(h)
		return
	}
	if c.full() {
		class, limit := c.capacity()
		c.refuse(drive.Full, fmt.Sprintf("the room takes %d with the %v role, counting any who are away", limit, class))
		return
	}
	if c.Tool {
		c.admitTool()
		return
	}
	c.announce(h)
}

// rejoin is for a client that has a peer already.
func (c *Conn) rejoin(h *proto.Hello) {
	if c.continuing && h.Continues {
		c.received = h.Received
	} else {
		c.startAfresh()
	}
	c.Phase = Asking
	if c.Peer.Phase != world.PeerAsking { // a restored room may still be deciding
		c.welcome()
	}
}

// checkHello returns why the client cannot play here, whatever its types, or zero.
func (c *Conn) checkHello(h *proto.Hello) (drive.Reason, string) {
	r := c.Room
	switch {
	case h.Tool && c.Roles()&toolRoles == 0:
		return drive.Refused, "a tool needs a token with the admin role, and a broadcast one with the broadcaster role"
	case h.Tool:
	case h.Continues && !c.continuing:
		// As a newcomer it would be another peer, with nothing to tell its game so.
		return drive.TimedOut, "this player had left the room before it moved"
	case c.Roles() == token.Broadcaster:
		return drive.Refused, "the broadcaster role alone is for a feed, and may not watch live"
	case h.Game != r.Game.Name:
		return drive.VersionMismatch, fmt.Sprintf("the client plays %q and the room %q", h.Game, r.Game.Name)
	case h.Build < r.Config.OldestBuild:
		return drive.VersionMismatch, fmt.Sprintf("the client is build %d and the oldest accepted is %d; update it", h.Build, r.Config.OldestBuild)
	case h.Seats > r.Config.MaxSeats:
		return drive.Refused, fmt.Sprintf("the client wants %d seats and the room's MaxSeats is %d", h.Seats, r.Config.MaxSeats)
	}
	return 0, ""
}

// agree settles the shared types. A tool has none.
func (c *Conn) agree(h *proto.Hello) (err error) {
	var terms proto.Terms
	if !h.Tool {
		terms, err = proto.Agree(c.Room.catalogue, h.Types)
	}
	c.Table = proto.NewTypeTable(c.Room.Game, terms.Agreed)
	c.taken, c.mismatches = terms.Taken, terms.Mismatches
	c.other.build = h.Build
	c.other.note(terms.Compared)
	return err
}

// takeOver closes any other connection of the same player, and inherits its peer.
func (c *Conn) takeOver() {
	if c.Tool || c.Who.Player == "" {
		return
	}
	c.Room.endDrainsOf(c)
	for _, old := range c.Room.Conns {
		if old == c || old.id == 0 || old.Tool || old.Who.Player != c.Who.Player {
			continue
		}
		if old.joined() && (old.Roles() == c.Roles() || c.mayClaim(old.Peer)) {
			old.dropBacklog()
			c.unhandled = append(c.unhandled, old.unhandled...)
			c.id, c.lost, c.pacer, c.Stats = old.id, old.undelivered(), old.pacer, old.Stats
			c.bind(old.Peer)
			old.id, old.Peer = 0, nil
		}
		old.close(drive.Goodbye{Reason: drive.Superseded})
	}
	if c.id == 0 {
		c.claimAbsent()
	}
	if c.id != 0 && c.Peer.Absent {
		c.Room.Enqueue(world.SimRoles, c.id, uint64(c.Roles()), nil)
	}
}

// capacity returns the class of peers that this one counts among, and its limit.
func (c *Conn) capacity() (class token.Role, limit int) {
	switch {
	case c.Roles().Has(token.Player) && !c.Tool:
		return token.Player, c.Room.Config.MaxPlayers
	case c.Roles()&toolRoles != 0:
		return token.Admin, maxAdmins
	}
	return token.Spectator, c.Room.Config.MaxSpectators
}

func (c *Conn) full() bool {
	class, places := c.capacity()
	for _, other := range c.Room.Conns {
		if theirs, _ := other.capacity(); (other.id != 0 || other.Peer != nil) && theirs == class {
			places--
		}
	}
	for _, d := range c.Room.drains {
		if theirs, _ := d.conn.capacity(); theirs == class {
			places--
		}
	}
	return places <= 0 || c.Room.lastID >= proto.MaxPeerID/2
}

// announce tells the simulation of a newcomer.
func (c *Conn) announce(h *proto.Hello) {
	r := c.Room
	a := world.Arrival{Player: c.Who.Player, Roles: c.Roles(), Data: c.Who.Data}
	if class, _ := c.capacity(); class == token.Player {
		a.SeatCount = h.Seats
	}
	for _, d := range c.Table.ByWire {
		if d.Kind == proto.KindJoin {
			a.Question = h.Question
		}
	}
	r.lastID++
	c.id, c.Phase = r.lastID, Asking
	r.outgoing.Reset()
	a.Write(&r.outgoing)
	r.Enqueue(world.SimArrival, c.id, 0, r.outgoing.Bytes())
}

// admitTool welcomes a tool behind the simulation's back. It takes no PeerID, so neither the
// game nor a recording can tell that it was there.
func (c *Conn) admitTool() {
	c.bind(&world.Peer{Arrival: world.Arrival{Roles: c.Roles()}, World: c.Room.World, ID: proto.MaxPeerID, Phase: world.PeerLoading})
	c.welcome()
}

// welcome waits for a journal to have the session, or a crash would leave the client no way back.
func (c *Conn) welcome() {
	if j := c.Room.journal; j != nil && !c.continuing && !c.Tool {
		c.awaitsRecord, j.wanted = true, true
	} else {
		c.sendWelcome()
	}
}

func (c *Conn) sendWelcome() {
	r, p := c.Room, c.Peer
	c.awaitsRecord = false
	m := proto.Welcome{
		ID:            p.ID,
		TickRate:      r.Config.TickRate,
		Interpolation: r.Config.InterpolationDelay,
		Seats:         len(p.Seats),
		Roles:         uint32(c.Roles()),
		WorldSeed:     r.Seed,
		Taken:         c.taken,
		Mismatches:    c.mismatches,
		Quota:         proto.NewQuota(r.Config.CommandRate, c.Table.ByWire),
		Answer:        p.Answer,
		Game:          r.Game.Name,
	}
	if r.Saving && c.watcher == nil {
		m.FirstSerial, m.OriginSalt = max(p.Mail.Handled.Last(), c.player.lastSerial)+1, r.OriginSalt
	}
	if c.continuing {
		m.Continuation = c.continuation()
		c.inputs.presses.taken = m.Continuation.Presses
	}
	if c.Tool {
		m.Types = proto.Describe(r.catalogue)
	}
	r.outgoing.Reset()
	m.Write(&r.outgoing)
	if err := c.Post(proto.ChannelStatics, proto.MessageWelcome, r.outgoing.Bytes()); err != nil {
		c.refuse(drive.Refused, "the welcome could not be sent: "+err.Error())
		return
	}
	c.Phase = Loading
	c.quota = m.Quota
	c.quota.AllowDelays(r.Now, c.continuing)
	c.logMismatches()
	c.setBudget(c.player.budget)
	if c.carried.scene {
		c.Link.Insist(r.Now)
	}
	c.skipLoading()
}

// startPlaying begins replication, once the client has loaded.
func (c *Conn) startPlaying() {
	r, p := c.Room, c.Peer
	if c.Phase = Playing; c.Tool {
		return
	}
	r.Debugger.Playing(c)
	c.startTerrain()
	c.postUnhandled()
	switch {
	case c.watcher != nil:
	case !c.joined():
		r.Enqueue(world.SimLoad, c.id, 0, nil)
	case c.continuing && !c.reloading:
		r.Enqueue(world.SimContinue, c.id, 0, nil)
	default:
		r.Enqueue(world.SimBack, c.id, uint64(1+c.lost), nil)
		c.lost = 0
	}
	if c.continuing {
		c.sendKept()
	}
	types := make([]int, len(c.Table.Entities))
	byWorldType := make([]*proto.Decl, len(r.Tables))
	for i, d := range c.Table.Entities {
		types[i] = r.Part(d).(*world.Table).HistoryType
		byWorldType[types[i]] = d
	}
	c.Viewer = r.History.NewViewer(snapshot.ViewerConfig{Owner: uint32(p.ID), Types: types, FullState: r.Config.FullState})
	c.Viewer.SetPrediction(func(typ int, meta snapshot.Meta) snapshot.Prediction {
		switch {
		case byWorldType[typ] == nil || c.watcher != nil || !proto.Predicts(p.ID, byWorldType[typ], &meta):
			return snapshot.Unpredicted
		case proto.PeerID(meta.Owner) == p.ID || proto.Controls(p.ID, &meta):
			return snapshot.Controlled
		}
		return snapshot.Shared
	})
	for _, group := range c.player.groups {
		c.Viewer.Subscribe(group, true)
	}
}
