package member_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// mark is the hash of a room on one tick.
type mark struct {
	Place uint32
	Hash  uint64
}

// watchDurability has each room keep a list of marks, and returns a check that every mark
// that any host has made durable is in the present one's.
func (p *party) watchDurability() (check func()) {
	marked := tickwire.Event[mark](p.Game, "marked")
	lists := map[*tickwire.Room]*[]uint64{}
	var durable []mark
	p.setUp = func(_ *friend, room *tickwire.Room) {
		list := new([]uint64)
		lists[room] = list
		room.Keep("marks", list)
		room.Every(150*time.Millisecond, func() {
			m := mark{uint32(len(*list)), room.Hash()}
			*list = append(*list, m.Hash)
			marked.WhenDurable(room, m)
		})
		marked.Handle(room, func(m mark) { durable = append(durable, m) })
	}
	return func() {
		p.t.Helper()
		list := *lists[p.room()]
		roomtest.AtLeast(p.t, "durable marks", len(durable), len(list)/2)
		for _, m := range durable {
			if int(m.Place) >= len(list) || list[m.Place] != m.Hash {
				p.t.Fatalf("mark %d of %d was durable, and has been undone", m.Place, len(list))
			}
		}
	}
}

// Links fail in one direction or both, processes stall and the relay restarts, all at once. In some runs the host leaves too.
func TestNoPartitionUndoesADurableTick(t *testing.T) {
	migrations := 0
	for seed := range 4 * *seeds {
		t.Run("", func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 1))
			cutUntil := map[[2]*sim.Peer]time.Duration{}
			var p *party
			p = newParty(t, seed, sim.MatchConfig{NoRelay: seed%4 == 3, Filter: func(from, to *sim.Peer, _ []byte) bool {
				return p.Now() >= cutUntil[[2]*sim.Peer{from, to}]
			}})
			p.migration.Standbys = 1 + dice.IntN(3)
			check := p.watchDurability()
			p.gather(3 + dice.IntN(3))
			before, staying := p.entities(p.friends), p.friends
			for episode := range 6 {
				victim := p.friends[dice.IntN(len(p.friends))].Peer
				if host := p.Host(); host != nil && dice.IntN(2) == 0 {
					victim = host
				}
				length := time.Duration(dice.IntN(2500)) * time.Millisecond
				kind := dice.IntN(8)
				if episode == 0 && seed%2 == 1 {
					victim, kind, length = p.Host(), 4, length+1500*time.Millisecond
				}
				switch kind {
				case 0:
					victim.Suspend(length)
				case 1:
					if seed%4 != 2 { // a lost goodbye is a crash, which two members need the same relay for
						p.RestartRelays()
					}
				default:
					for _, other := range append(p.Peers(), nil) {
						if spared := kind > 5 && dice.IntN(3) == 0; !spared && kind != 2 {
							cutUntil[[2]*sim.Peer{victim, other}] = p.Now() + length
						}
						if kind != 3 {
							cutUntil[[2]*sim.Peer{other, victim}] = p.Now() + length
						}
					}
				}
				if seed%4 == 2 && episode == 0 {
					i := slices.Index(p.friends, p.host())
					before, staying = slices.Delete(before, 2*i, 2*i+2), p.others(p.host())
					p.host().Close()
				}
				p.Run(time.Duration(dice.IntN(3000)) * time.Millisecond)
			}
			p.Run(4 * time.Second)
			check()
			p.settle(staying)
			if now := p.entities(staying); !slices.Equal(now, before) {
				t.Errorf("ids were %v and are %v", before, now)
			}
			p.awaitStandbys(min(p.migration.Standbys, len(staying)-1))
			migrations += len(p.restores)
		})
	}
	t.Log(migrations, "migrations")
	roomtest.AtLeast(t, "migrations", migrations, 2)
}
