package medley

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file checks that maps and slices which change by the element arrive whole, keep their
// secrets, and are told by events just as they are drawn.

type ware struct {
	Name  string
	Wear  float32 `wire:"range=0..1,step=1/16"`
	Marks []uint8 `wire:"bits=5"`
	Price uint16  `wire:"owner"`
	Cost  uint16  `wire:"server"`
}

// stock is a shelf or a pawn's pocket. Its sums change with the rest.
type stock struct {
	Row    []ware
	Bins   map[uint16]ware
	Sum    uint32
	Prices uint32 `wire:"owner"`
}

func (s *stock) sums() (sum, prices, costs uint32) {
	add := func(key int, w ware) {
		for _, b := range slices.Concat([]byte(w.Name), w.Marks, []byte{byte(key)}) {
			sum = sum*31 + uint32(b) + 1
		}
		prices = prices*31 + uint32(w.Price)
		costs |= uint32(w.Cost)
	}
	for i, w := range s.Row {
		add(i, w)
	}
	for key, w := range tickwire.Sorted(s.Bins) {
		add(int(key), w)
	}
	return sum, prices, costs
}

// edit adds, moves, swaps, changes or removes a ware.
func (s *stock) edit(rng *rand.Rand, most int) {
	fresh := ware{Name: fmt.Sprint("ware ", rng.IntN(1000)), Wear: pick[float32](rng, 0, 0.5, 0.5, 1, 0.3), Price: uint16(rng.IntN(999)), Cost: 1}
	i, j, key := rng.IntN(len(s.Row)+1), rng.IntN(len(s.Row)+1), uint16(rng.IntN(most))
	binned, found := s.Bins[key]
	switch choice := rng.IntN(6); {
	case choice == 0 && found:
		binned.Marks = append(slices.Clone(binned.Marks[len(binned.Marks)/4:]), uint8(rng.IntN(32)))
		s.Bins[key] = binned
	case choice == 1 && found && len(s.Row) < most:
		s.Row = slices.Insert(s.Row, i, binned)
		delete(s.Bins, key)
	case max(i, j) == len(s.Row):
		s.Bins[key] = fresh
	case choice == 2:
		s.Row[i], s.Row[j] = s.Row[j], s.Row[i]
	case choice == 3 || len(s.Row) >= most:
		s.Bins[key] = s.Row[i]
		s.Row = slices.Delete(s.Row, i, i+1)
	default:
		s.Row = slices.Insert(s.Row, i, fresh)
	}
	s.Sum, s.Prices, _ = s.sums()
}

// page is an entry of the catalogue, which follows from its key and its length.
func page(key uint16, length int) (lines []string) {
	for i := range length {
		lines = append(lines, fmt.Sprint("line ", i, " of ", length, " on page ", key))
	}
	return lines
}

func (g *roomGame) declareStocks() {
	g.largestStock = pick(g.rng, 0, 0, 0, 2, 12, 60)
	if g.config.FullState || g.running > 0 {
		g.largestStock = min(g.largestStock, 2)
	}
	if g.config.Budget > 0 {
		// A client that joins must be sent every stock within the run's patience.
		g.largestStock = min(g.largestStock, g.config.Budget/400)
	}
	g.shelves = tickwire.Entity[stock](g.Game, "shelf")
	g.catalogue = tickwire.Static[map[uint16][]string](g.Game, "catalogue")
	tickwire.Control(g.pawns, g.pad, func(_ *tickwire.Step, p *pawn, in controls) {
		if in.Pulse != 0 && g.largestStock > 0 {
			p.Pocket.edit(rand.New(rand.NewPCG(uint64(in.Pulse), 0)), g.largestStock)
		}
	})
}

func (r *roomServer) serveStocks() {
	if r.largestStock == 0 {
		return
	}
	rng, rate := r.rng, float64(r.config.TickRate)
	r.Shelf = r.shelves.Spawn(r.room, stock{})
	for range 2 * r.largestStock {
		r.shelves.Get(r.room, r.Shelf).edit(rng, r.largestStock)
	}
	r.room.OnTick(func(s *tickwire.Step) {
		if !often(rng, min(1, float64(r.largestStock)/8), rate) {
			return
		}
		switch it, choice := r.shelves.Get(s, r.Shelf), rng.IntN(20); {
		case it == nil: // it left with its owner
			r.Shelf = r.shelves.Spawn(s, stock{})
		case choice == 0 && len(r.Peers) > 0:
			r.room.SetOwner(r.Shelf, pick(rng, nil, pick(rng, r.Peers...)))
		case choice == 1:
			key, catalogue := uint16(rng.IntN(r.largestStock)), map[uint16][]string{}
			maps.Copy(catalogue, *r.catalogue.Get(r.room))
			delete(catalogue, uint16(rng.IntN(3*r.largestStock)))
			catalogue[key] = page(key, rng.IntN(4))
			if err := r.catalogue.Set(r.room, catalogue); err != nil {
				r.run.Failf("%v", err)
			}
		default:
			for range pick(rng, 1, 1, 1, 5) {
				it.edit(rng, r.largestStock)
			}
		}
	})
}

func (p *player) watchStocks() {
	if p.largestStock == 0 {
		return
	}
	p.copies = map[tickwire.ID]*stock{}
	copyByEvents(p, p.shelves, func(s *stock) *stock { return s })
	copyByEvents(p, p.pawns, func(body *pawn) *stock { return &body.Pocket })
}

func (p *player) copyOf(id tickwire.ID) *stock {
	if p.copies[id] == nil {
		p.copies[id] = &stock{Bins: map[uint16]ware{}}
	}
	return p.copies[id]
}

func copyByEvents[T any](p *player, of tickwire.StateType[T], find func(*T) *stock) {
	tickwire.OnMapChange(p.client, of, func(state *T) map[uint16]ware { return find(state).Bins },
		func(id tickwire.ID, c tickwire.Change[uint16, ware]) {
			if c.Kind == tickwire.Removed {
				delete(p.copyOf(id).Bins, c.Key)
			} else {
				p.copyOf(id).Bins[c.Key] = c.New
			}
		})
	tickwire.OnSliceChange(p.client, of, func(state *T) []ware { return find(state).Row },
		func(id tickwire.ID, c tickwire.Change[int, ware]) {
			s := p.copyOf(id)
			if c.Kind != tickwire.Added {
				s.Row = slices.Delete(s.Row, c.Key, c.Key+1)
			}
			if c.Kind != tickwire.Removed {
				s.Row = slices.Insert(s.Row, c.Key, c.New)
			}
		})
}

func (p *player) checkStocks() {
	if p.largestStock == 0 || p.client.Status() != tickwire.Playing {
		return
	}
	for key, lines := range tickwire.Sorted(*p.catalogue.Get(p.client)) {
		if !slices.Equal(lines, page(key, len(lines))) {
			p.run.Breakf(faults.Wholeness, "peer %d has page %d of the catalogue as %q", p.client.ID(), key, lines)
		}
	}
	for id, shelf := range p.shelves.Render(p.client) {
		p.checkStock(id, &shelf)
		if _, _, costs := shelf.sums(); costs != 0 {
			p.run.Breakf(faults.Secrecy, "peer %d was sent the costs of shelf %d", p.client.ID(), id)
		}
	}
	for id, body := range p.pawns.Render(p.client) {
		p.checkStock(id, &body.Pocket)
	}
}

func (p *player) checkStock(id tickwire.ID, drawn *stock) {
	p.run.Count("collections checked")
	if sum, prices, _ := drawn.sums(); sum != drawn.Sum || prices != drawn.Prices {
		p.run.Breakf(faults.Wholeness, "peer %d draws stock %d as it never was: %v", p.client.ID(), id, *drawn)
	}
	same := func(a, b ware) bool {
		return a.Name == b.Name && a.Wear == b.Wear && a.Price == b.Price && slices.Equal(a.Marks, b.Marks)
	}
	if told := p.copyOf(id); !slices.EqualFunc(told.Row, drawn.Row, same) || !maps.EqualFunc(told.Bins, drawn.Bins, same) {
		p.run.Failf("peer %d draws stock %d as %v, and its events made %v", p.client.ID(), id, *drawn, *told)
	}
}
