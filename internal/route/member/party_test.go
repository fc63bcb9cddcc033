package member_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// party is a hosted shop that can migrate.
type party struct {
	*sim.World
	*sim.Match
	*roomtest.Shop
	t       *testing.T
	bank    roomtest.Bank
	config  tickwire.RoomConfig
	friends []*friend
	// migration is each friend's, but for its Open.
	migration sim.Migration
	setUp     func(*friend, *tickwire.Room)
	restores  []tickwire.Restore
	// ticks has the last that ran, and closes counts the calls of OnClose.
	tick   uint64
	lost   uint64
	closes int
}

// friend plays, and sends a numbered note on each few frames.
type friend struct {
	*sim.Peer
	client   *tickwire.Client
	identity invite.Identity
	// opened counts the rooms that it has set up, and ticks those that they have run live.
	opened, ticks int

	sent, echoed []uint32
	quiet        bool
	snapshots    uint64
	snapshotAt   time.Duration
	outage       time.Duration
}

func newParty(t *testing.T, seed uint64, cfg sim.MatchConfig) *party {
	world := sim.Test(t, sim.Config{Seed: seed, Net: netsim.MustParse(roomtest.Reference)})
	return &party{World: world, Match: world.NewMatch(cfg), Shop: roomtest.NewShop(), t: t, bank: roomtest.Bank{Tries: map[string]int{}}}
}

// gather adds friends who can all host, and waits until the room has its standbys.
func (p *party) gather(friends int) *party {
	p.t.Helper()
	for range friends {
		p.add(sim.PeerConfig{}, true)
	}
	p.awaitStandbys(min(friends-1, cmp.Or(p.migration.Standbys, 2)))
	return p
}

func (p *party) open(f *friend) (*tickwire.Room, error) {
	room, err := p.NewRoom(p.config, &p.bank)
	f.opened++
	room.OnClose(func() { p.closes++ })
	room.OnRestore(func(r tickwire.Restore) {
		p.restores = append(p.restores, r)
		p.lost = p.tick - min(r.Tick, p.tick)
	})
	room.Every(time.Second/60, func() {
		if f.Peer != nil && f.Hosted() == room {
			f.ticks++
			p.tick = room.Tick()
		}
	})
	if p.setUp != nil {
		p.setUp(f, room)
	}
	return room, err
}

func (p *party) add(cfg sim.PeerConfig, able bool) *friend {
	client, err := tickwire.NewClient(p.Game, tickwire.ClientConfig{Log: roomtest.Quiet})
	roomtest.Must(p.t, err)
	f := &friend{client: client, identity: cmp.Or(cfg.Identity, invite.Identity{1: byte(1 + len(p.friends))})}
	p.friends = append(p.friends, f)
	cfg.Identity, cfg.Frame, cfg.Draw = f.identity, p.play(f, uint32(len(p.friends))*1e6), func() { f.timeSnapshots(p.Now()) }
	if able {
		cfg.Migration = p.migration
		cfg.Migration.Open = func() (*tickwire.Room, error) { return p.open(f) }
	}
	if len(p.friends) > 1 {
		f.Peer = p.JoinRoom(client, cfg)
		return f
	}
	room, err := p.open(f)
	roomtest.Must(p.t, err)
	f.Peer = p.CreateRoom(room, cfg)
	f.Play(client)
	return f
}

func (p *party) play(f *friend, note uint32) (frame func()) {
	p.Echoes.Receive(f.client, func(n roomtest.Note) { f.echoed = append(f.echoed, n.N) })
	f.client.OnRestore(func(r tickwire.Restore) {
		for _, u := range r.Undone {
			list := &f.echoed
			if u.FromClient {
				list = &f.sent
			}
			if n, ok := u.Value.(roomtest.Note); ok {
				*list = slices.DeleteFunc(*list, func(other uint32) bool { return other == n.N })
			}
		}
	})
	return func() {
		p.Pad.Set(f.client, roomtest.Controls{X: 1})
		if note++; note%16 == 0 && !f.quiet && f.snapshots > 0 && p.Notes.Send(f.client, roomtest.Note{N: note}) == nil {
			f.sent = append(f.sent, note)
		}
	}
}

func (f *friend) timeSnapshots(now time.Duration) {
	if count := f.client.Stats().Snapshots; count != f.snapshots {
		if f.snapshots > 0 {
			f.outage = max(f.outage, now-f.snapshotAt)
		}
		f.snapshots, f.snapshotAt = count, now
	}
}

func (p *party) within(limit time.Duration, what string, done func() bool) time.Duration {
	p.t.Helper()
	start := p.Now()
	if !p.RunUntil(limit, done) {
		p.t.Fatalf("at %v, waited %v for %s", p.Now(), limit, what)
	}
	return p.Now() - start
}

func (p *party) host() *friend {
	p.t.Helper()
	i := slices.IndexFunc(p.friends, func(f *friend) bool { return f.Peer == p.Host() })
	if i < 0 {
		p.t.Fatalf("at %v, nobody hosts", p.Now())
	}
	return p.friends[i]
}

func (p *party) room() *tickwire.Room { return p.host().Hosted() }

func (p *party) standbys() []*friend {
	return slices.DeleteFunc(slices.Clone(p.friends), func(f *friend) bool { return !f.Standby() })
}

// awaitStandbys also lets the guests meet them, and starts the scores afresh.
func (p *party) awaitStandbys(count int) {
	p.t.Helper()
	p.within(20*time.Second, "the standbys", func() bool { return len(p.standbys()) == count })
	p.Run(1500 * time.Millisecond)
	for _, f := range p.friends {
		f.outage = 0
	}
}

func (p *party) others(gone ...*friend) []*friend {
	return slices.DeleteFunc(slices.Clone(p.friends), func(f *friend) bool { return slices.Contains(gone, f) })
}

func worstOutage(friends []*friend) (worst time.Duration) {
	for _, f := range friends {
		worst = max(worst, f.outage)
	}
	return worst
}

// settle checks that each friend plays, and that each note that was not undone was handled once and echoed once.
func (p *party) settle(friends []*friend) {
	p.t.Helper()
	p.Run(3 * time.Second)
	for _, f := range p.friends { // one who is not checked may still be writing to the till
		f.quiet = true
	}
	p.Run(1500 * time.Millisecond)
	all := p.Tills.Get(p.room()).Notes
	for _, f := range friends {
		i := slices.Index(p.friends, f)
		handled := slices.DeleteFunc(slices.Clone(all), func(n uint32) bool { return int(n/1e6) != i+1 })
		if f.client.Status() != tickwire.Playing || len(f.sent) == 0 || !slices.Equal(handled, f.sent) || !slices.Equal(f.echoed, f.sent) {
			p.t.Fatalf("friend %d is %v (%v)\n   sent %v\nhandled %v\n echoed %v", i, f.client.Status(), f.client.Err(), f.sent, handled, f.echoed)
		}
		if seen := p.Tills.Render(f.client).Notes; !slices.Equal(seen, all) {
			p.t.Fatalf("friend %d sees %d notes of %d", i, len(seen), len(all))
		}
	}
	for _, f := range p.friends {
		f.quiet = false
	}
}

// entities returns each friend's peer and walker.
func (p *party) entities(friends []*friend) (ids []uint64) {
	p.t.Helper()
	for _, f := range friends {
		peer := p.room().Peer(f.client.ID())
		if peer == nil || peer.Player() != f.Player() {
			p.t.Fatalf("friend %d has no peer of its own", slices.Index(p.friends, f))
		}
		id, _ := p.Players.Of(peer)
		ids = append(ids, uint64(peer.ID()), uint64(id))
	}
	return ids
}

// isolate cuts each of a friend's links, or with "" mends them.
func (p *party) isolate(f *friend, spec string) {
	net := netsim.MustParse(cmp.Or(spec, roomtest.Reference))
	p.SetRelayLink(f.Peer, 0, net)
	for _, other := range p.others(f) {
		p.SetLink(f.Peer, other.Peer, net)
	}
}
