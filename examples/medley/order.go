package medley

import (
	"bytes"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
	"github.com/tickwire/tickwire/token"
)

// This file checks that what happened in order is seen in order.

// notice tells of a parcel that was spawned, and of a serial that was put in the score and
// in the receiver's pawns, on the tick that sent it.
type notice struct {
	Parcel tickwire.ID
	Serial uint32
	Room   uint8
}

// level is a static. Each has a banner, an entity that holds its version.
type level struct {
	Version uint32
	Tiles   []byte
}

func (r *roomServer) serveNotices() {
	// A request is handled in a pause too.
	r.asks.Handle(r.room, func(from *tickwire.Peer, newLevel bool) (notice, error) {
		if newLevel {
			r.newLevel()
		}
		return r.makeNotice(from), nil
	})
}

func (r *roomServer) makeNotice(to *tickwire.Peer) notice {
	const mostParcels = 4
	if len(r.ParcelIDs) == mostParcels {
		r.room.Despawn(r.ParcelIDs[0])
		r.ParcelIDs = slices.Delete(r.ParcelIDs, 0, 1)
	}
	serial := r.nextSerial(r.room)
	id := r.parcels.Spawn(r.room, serial)
	r.ParcelIDs = append(r.ParcelIDs, id)
	r.score.Get(r.room).Serial = serial
	if _, body := r.pawns.Of(to); body != nil {
		body.Serial = serial
	}
	return notice{id, serial, uint8(r.index)}
}

func (r *roomServer) newLevel() {
	serial := r.nextSerial(r.room)
	if err := r.level.Set(r.room, level{serial, filler(serial, r.rng.IntN(r.mail.largest))}); err != nil {
		r.run.Failf("%v", err)
	}
	r.Version = serial
	r.room.Despawn(r.Banner)
	r.Banner = r.banners.Spawn(r.room, serial)
}

// farewell sets a last score and emits a last effect.
func (g *roomGame) farewell(_ *faults.Run, peer *tickwire.Peer) func(*tickwire.Client) bool {
	last := g.nextSerial(peer.Room())
	g.score.Get(peer.Room()).Serial = last
	g.sparks.EmitTo(peer, spark{Number: last})
	return func(client *tickwire.Client) bool {
		p := g.players[client]
		return p.score.Render(client).Serial >= last && p.sparksShown[last]
	}
}

func (p *player) watchOrder() {
	p.notices.Receive(p.client, p.checkNotice)
	p.level.OnChange(p.client, func(l *level) {
		if l.Version <= p.version && !p.undone[p.version] || !bytes.Equal(l.Tiles, filler(l.Version, len(l.Tiles))) {
			p.run.Failf("peer %d got a damaged level, or level %d after %d", p.client.ID(), l.Version, p.version)
		}
		p.version = l.Version
		// One that came with a restored room waits a second for all that is in view. On a link too slow for
		// that, it is filled as after a join.
		if l.Version <= p.restoredLevels[l.Version%2] && p.run.Now() >= p.restoredAt+time.Second-2*p.lastLength {
			p.bannerOf = 0
		}
	})
	p.client.OnRestore(func(tickwire.Restore) {
		p.restoredAt = p.run.Now()
		for _, r := range p.rooms {
			p.restoredLevels[r.index] = r.Version
		}
	})
}

func (p *player) ask() {
	p.asks.Call(p.client, p.rng.IntN(8) == 0, func(n notice, err error) {
		if err == nil {
			p.checkNotice(n)
		}
	})
}

func (p *player) checkNotice(n notice) {
	client := p.client
	p.run.Count("notices checked")
	if p.parcels.Get(client, n.Parcel) == nil && slices.Contains(p.rooms[n.Room].ParcelIDs, n.Parcel) {
		p.early = "its parcel"
	}
	if p.score.Get(client).Serial < n.Serial {
		p.early = "the score of its tick"
	}
	var own uint32
	for _, body := range p.pawns.All(client) {
		own = max(own, body.Serial)
	}
	if own < n.Serial && client.Roles()&token.Player != 0 {
		p.early = "the pawn of its tick"
	}
}

// checkOrder looks at what the last Update did.
func (p *player) checkOrder() {
	// A connection that is cut hands over its messages, since their state will never come.
	if p.early != "" {
		p.run.Breakf(faults.Order, "peer %d handled a notice before it had %s", p.client.ID(), p.early)
	}
	for _, version := range p.banners.Render(p.client) {
		if have := p.level.Get(p.client).Version; version != have {
			p.run.Breakf(faults.Order, "peer %d drew the banner of level %d in level %d", p.client.ID(), version, have)
		}
		p.bannerOf = version
	}
	// A banner may come and go between two snapshots.
	have := p.level.Get(p.client).Version
	current := slices.ContainsFunc(p.rooms, func(r *roomServer) bool { return r.Version == have })
	if p.bannerOf != 0 && p.bannerOf != have && current {
		p.run.Breakf(faults.Order, "peer %d drew level %d without its banner", p.client.ID(), have)
	}
}
