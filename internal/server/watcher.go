package server

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/token"
)

// This file decides what a client is shown of a playback.

// vantage is where a session watches from. It outlives the restarts of that session.
type vantage struct {
	// Its Eyes are the peer whose owner fields the client gets, or zero.
	proto.Wish
	// killer and also are a killcam's: the entity that it adds, and the other peers whose sight it has.
	killer proto.ID
	also   []proto.PeerID
	// answer is what a killcam's own player was told on joining.
	answer []byte
}

// watcher is a playback's client. Its connection has a peer that the simulation knows nothing of.
type watcher struct {
	*vantage
	conn   *Conn
	screen *screen
	// spectator stands in for the client in the game's rules, when it has no player's eyes.
	spectator *Player
	told      *toldWatching

	// These are as of the last look. With no eyes and no limit, it sees everything.
	eyes     []*Player
	limited  bool
	revealed []*world.Entity // the killer, and what it rides
	// groups is what the Viewer was last told, and ruled says that it has the rule.
	groups []uint32
	ruled  bool
}

type toldWatching struct {
	proto.Watching
	seeks uint64
}

// watchers yields those that are being sent a playback, or are away from one.
func (r *Room) watchers(yield func(*watcher) bool) {
	if r.screen == nil {
		return
	}
	for _, c := range r.Conns {
		if c.watcher != nil && c.Phase == Playing && !yield(c.watcher) {
			return
		}
	}
}

func (s *screen) newWatcher(c *Conn, v *vantage) *watcher {
	r := c.Room
	unknown := func(roles token.Role) *world.Peer {
		return &world.Peer{Arrival: world.Arrival{Roles: roles}, World: r.World, ID: proto.MaxPeerID, Phase: world.PeerJoined}
	}
	peer := unknown(c.Roles())
	if v.Eyes != 0 {
		peer.ID = v.Eyes
	}
	// While a match is live, an answer may hold a secret that still works.
	peer.Answer = v.answer
	if eyes := r.Peer(v.Eyes); eyes != nil && s.kind == replayScreen {
		peer.Answer = eyes.Answer
	}
	c.bind(peer)
	c.player.fixed = true
	return &watcher{vantage: v, conn: c, screen: s, spectator: r.Player(unknown(token.Spectator))}
}

func (w *watcher) take(id int, body []byte) {
	c := w.conn
	if id != proto.MessageWatch || w.screen.kind == killcamScreen {
		return
	}
	c.Room.reader.Reset(body)
	if wish, err := proto.ParseWish(&c.Room.reader); err == nil {
		w.screen.grant(w.vantage, wish)
	}
}

// look finds whose sight the client has now, and gives its Player all of that.
func (w *watcher) look() {
	r, own := w.conn.Room, w.conn.player
	w.eyes, w.revealed = w.eyes[:0], w.revealed[:0]
	w.lookThrough(w.Eyes)
	for _, id := range w.also {
		w.lookThrough(id)
	}
	w.limited = len(w.eyes) > 0 || !w.screen.showsAll
	if len(w.eyes) == 0 && w.screen.kind != killcamScreen {
		w.spectator.SetView(0, w.Cameras)
		if len(w.Cameras) > 0 {
			w.spectator.radius = r.ViewRadius
		}
		w.eyes = append(w.eyes, w.spectator)
	}
	own.centres, own.groups = own.centres[:0], own.groups[:0]
	own.radius = cmp.Or(r.ViewRadius, 1) // a killcam's player who had yet to join saw nothing
	for i, p := range w.eyes {
		own.centres, own.groups = append(own.centres, p.centres...), append(own.groups, p.groups...)
		if i == 0 || p.radius == 0 || own.radius != 0 && p.radius > own.radius {
			own.radius = p.radius
		}
	}
	for e := r.Entity(w.killer); e != nil && len(w.revealed) <= proto.MaxAncestors; e = e.Parent() {
		w.revealed = append(w.revealed, e)
		own.groups = append(own.groups, e.ViewGroup())
	}
	for group := 1; !w.limited && group <= r.Groups(); group++ {
		own.groups = append(own.groups, uint32(group))
	}
}

func (w *watcher) lookThrough(id proto.PeerID) {
	r := w.conn.Room
	if peer := r.Peer(id); peer != nil && peer.Phase == world.PeerJoined {
		w.eyes = append(w.eyes, r.Player(peer))
	}
}

// updateView lets the Viewer reach all that the client may see, and leaves the rest to the rule.
func (w *watcher) updateView() {
	c := w.conn
	w.look()
	centres := slices.Clip(c.player.centres) // the killer brings no terrain with it
	for _, e := range w.revealed {
		if place, placed := e.Placed(); placed {
			centres = append(centres, place)
		}
	}
	c.Viewer.SetSight(centres, c.player.radius)
	c.Viewer.SetBarriers(c.statics.barriers)
	if !slices.Equal(w.groups, c.player.groups) {
		w.groups = slices.Clone(c.player.groups)
		c.Viewer.SetGroups(w.groups)
	}
	if w.ruled == w.limited {
		return
	}
	w.ruled = w.limited
	if !w.limited {
		c.Viewer.SetRule(nil)
		return
	}
	for _, t := range c.Room.Tables {
		if t.Decl.Shared() {
			c.Room.History.SetRuled(t.HistoryType)
		}
	}
	c.Viewer.SetRule(func(id snapshot.ID, slot snapshot.Slot) bool {
		e := c.Room.Published(id, slot)
		return e != nil && w.sees(e)
	})
}

func (w *watcher) sees(e *world.Entity) bool {
	if !w.limited || slices.Contains(w.revealed, e) {
		return true
	}
	for _, p := range w.eyes {
		// A view keeps what is a little past its edge, but in a killcam that may never have been in it.
		may, must := p.shouldSee(e, 0)
		if must || may && w.screen.kind != killcamScreen || w.heldByKiller(p, e) {
			return true
		}
	}
	return false
}

// heldByKiller reports whether only the killer's being hidden keeps an entity from a player.
func (w *watcher) heldByKiller(p *Player, e *world.Entity) bool {
	for depth := 0; len(w.revealed) > 0 && e != nil && depth <= proto.MaxAncestors; depth++ {
		if e == w.revealed[0] {
			return true
		}
		if !p.admits(e.Group) || !e.PassesRule(p.peer) {
			return false
		}
		e = e.Parent()
	}
	return false
}

// witnesses reports whether the client may have the effect in e's Scratch, which the rule of an
// entity emitted unless that is nil.
func (w *watcher) witnesses(e *world.Effect, source *world.Entity) bool {
	c := w.conn
	w.look()
	if source != nil && w.limited {
		seen := w.sees(source) || !source.Alive && c.Viewer.Sees(source.WireID)
		if !seen || !c.Table.Has(source.Table.Decl) {
			return false
		}
	}
	place, placed := e.Layout.Position(e.Scratch)
	anywhere := !placed || source != nil && source.ID == w.killer
	return slices.ContainsFunc(w.eyes, func(p *Player) bool {
		return (anywhere || p.within(p.radius, place)) && (!w.limited || e.Visible == nil || e.Visible(p.peer, e.Scratch))
	})
}

// hears reports whether the client gets a command that went to a peer, or with nil to all. A
// killcam's player has had them.
func (w *watcher) hears(to *world.Peer) bool {
	return w.screen.kind != killcamScreen && (to == nil || to.ID == w.conn.Peer.ID)
}

// tell sends the client what it watches, if that is news.
func (w *watcher) tell(status proto.Watching) {
	c := w.conn
	status.Eyes, status.Killer = w.Eyes, w.killer
	news := toldWatching{status, w.Seeks}
	if c.Away || w.told != nil && *w.told == news {
		return
	}
	out := &c.Room.outgoing
	out.Reset()
	status.Write(out, w.Seeks)
	if c.Post(proto.ChannelStatics, proto.MessageWatch, out.Bytes()) == nil {
		w.told = new(news)
	}
}
