package server

import (
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// This file is what a record holds of a room besides its world.

// savedSession is one connection, in a record's Sessions.
type savedSession struct {
	Session    string
	Connection uint32
	// Reloading says that its client is a new process, unless the peer's reloads have passed Reloads.
	Reloading bool
	Reloads   uint32
	// Reason, unless it is zero, is why the game has sent it away. For a transfer the text is the room.
	Reason uint8
	Text   string
}

// savedSessions is a record's Sessions. Room is the driver's own.
type savedSessions struct {
	Room     string
	Sessions []savedSession
}

// record returns the present, for a journal.
func (r *Room) record() journal.Record {
	keeper, _ := r.Host.(drive.SessionKeeper)
	var list savedSessions
	if keeper != nil {
		list.Room = string(keeper.SaveRoom())
	}
	for _, c := range r.Conns {
		if keeper == nil || c.Phase >= Leaving {
			continue
		}
		saved := savedSession{Session: string(keeper.SaveSession(c.Session))}
		if c.Peer != nil && !c.Tool {
			c.forgetDelivered()
			saved.Connection, saved.Reloads = uint32(c.id), uint32(c.Peer.Reloads())
			saved.Reloading = c.reloadUnheard()
		}
		list.Sessions = append(list.Sessions, saved)
	}
	for _, sent := range slices.Backward(r.recentlySentAway()) {
		list.Sessions = append(list.Sessions, sent.savedSession)
	}
	var w schema.Writer
	r.Structs.Write(&w, &list)
	return journal.Record{Checkpoint: r.Checkpoint(), Sessions: w.Bytes()}
}

// reloadUnheard reports that the client is a new process, and that the peer is still as the last one left it.
func (c *Conn) reloadUnheard() bool {
	if c.Phase == Playing {
		return c.Room.AwaitsReload(c.id)
	}
	return c.joined() && (c.reloading || !c.continuing)
}

// savedPlayers is the Outbox's part of a checkpoint.
type savedPlayers struct {
	Scale   float64
	LastID  uint32
	Players []savedPlayer
}

type savedPlayer struct {
	Peer        uint32
	Budget      int64
	SilentTicks int64
	Radius      float64
	Fixed       bool
	Centres     [][3]float64
	Groups      []uint32
}

func (n network) Save(w *schema.Writer) {
	r := n.r
	saved := savedPlayers{Scale: r.Scale, LastID: uint32(r.lastID)}
	for peer := range r.AllPeers {
		p := r.Player(peer)
		saved.Players = append(saved.Players, savedPlayer{uint32(peer.ID), int64(p.budget), int64(p.silentTicks), p.radius, p.fixed, p.centres, p.groups})
	}
	r.Structs.Write(w, &saved)
}

func (n network) Load(in *schema.Reader) {
	r := n.r
	var saved savedPlayers
	r.Structs.Read(in, &saved)
	r.Config.FirstTick, r.lastID = r.FirstTick, world.ConnectionID(saved.LastID)
	r.Scale = 0
	if saved.Scale > 0 {
		r.Scale = min(max(saved.Scale, minTimeScale), maxTimeScale)
	}
	r.fastestScale = max(r.fastestScale, r.Scale)
	for _, s := range saved.Players {
		if peer := r.Peer(proto.PeerID(s.Peer)); peer != nil {
			p := r.Player(peer)
			p.SetBudget(int(s.Budget))
			p.silentTicks = int(s.SilentTicks)
			p.interest = interest{s.Radius, s.Fixed, s.Centres, s.Groups}
		}
	}
	r.atStart = nil
	if r.screen != nil {
		r.screen.reopenAll()
	}
	r.noteStatics()
}
