package queue

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const unmeasured = time.Duration(-1)

// entry is a ticket's place in one shelf. It repeats what the search reads
// most, so that a walk along a shelf stays within it.
type entry struct {
	rating     float64
	ticket     int32
	size       int32
	prev, next int32 // once unlinked, these still lead towards live entries
}

// shelf holds the tickets of one pool, region and party size, by rating,
// between two sentinels.
type shelf struct {
	entries []entry
}

type rackKey struct {
	pool   string
	region int
}

// place is where a ticket is listed.
type place struct {
	rack   *rack
	ping   time.Duration
	at     int32
	region int32
}

// rack holds the shelves of one pool and region, by party size.
type rack struct {
	shelves []shelf
}

type index struct {
	racks map[rackKey]*rack
	// places lists each ticket's regions, nearest first, at places[first[t]:first[t+1]].
	places []place
	first  []int32
	sizes  []int32
}

func newIndex(rules *Rules, tickets []Ticket, byRating []sortKey, regions []string) *index {
	x := &index{
		racks:  map[rackKey]*rack{},
		places: make([]place, 0, len(tickets)),
		first:  make([]int32, len(tickets)+1),
		sizes:  make([]int32, len(tickets)),
	}
	for i := range tickets {
		t := &tickets[i]
		x.sizes[i] = int32(len(t.Players))
		if size := len(t.Players); size >= 1 && size <= rules.TeamSize && t.Rating == finiteOrZero(t.Rating) {
			x.addPlaces(rules, t, regions)
		}
		x.first[i+1] = int32(len(x.places))
	}
	for _, k := range byRating {
		places, size := x.placesOf(k.item), x.sizes[k.item]
		for i := range places {
			places[i].at = places[i].rack.shelves[size-1].add(entry{rating: k.key, ticket: k.item, size: size})
		}
	}
	for _, r := range x.racks {
		for i := range r.shelves {
			if s := &r.shelves[i]; len(s.entries) > 0 {
				s.add(entry{rating: math.Inf(1), ticket: -1})
			}
		}
	}
	return x
}

func (x *index) addPlaces(rules *Rules, t *Ticket, regions []string) {
	start := len(x.places)
	for i, region := range regions {
		ping, measured := t.Pings[region]
		switch {
		case len(t.Pings) == 0 || (region == "" && !measured):
			ping = unmeasured
		case !measured || (rules.MaxPing > 0 && ping > rules.MaxPing):
			continue
		}
		x.places = append(x.places, place{ping: ping, region: int32(i)})
	}
	own := x.places[start:]
	slices.SortStableFunc(own, func(a, b place) int { return cmp.Compare(uint64(a.ping), uint64(b.ping)) })
	kept := own[:0]
	for _, p := range own {
		if p.ping != unmeasured && p.ping-own[0].ping > rules.reach(t.Wait) {
			continue
		}
		key := rackKey{t.Pool, int(p.region)}
		if p.rack = x.racks[key]; p.rack == nil {
			p.rack = &rack{}
			x.racks[key] = p.rack
		}
		for len(p.rack.shelves) < len(t.Players) {
			p.rack.shelves = append(p.rack.shelves, shelf{})
		}
		kept = append(kept, p)
	}
	x.places = x.places[:start+len(kept)]
}

func (x *index) placesOf(ticket int32) []place { return x.places[x.first[ticket]:x.first[ticket+1]] }

// remove takes a ticket off every shelf.
func (x *index) remove(ticket int32) {
	for _, p := range x.placesOf(ticket) {
		entries := p.rack.shelves[x.sizes[ticket]-1].entries
		e := &entries[p.at]
		entries[e.prev].next, entries[e.next].prev = e.next, e.prev
	}
	x.sizes[ticket] = 0
}

func (x *index) waiting(ticket int32) bool { return x.sizes[ticket] > 0 }

func (s *shelf) add(e entry) (at int32) {
	if len(s.entries) == 0 {
		s.entries = append(s.entries, entry{rating: math.Inf(-1), ticket: -1, next: 1})
	}
	at = int32(len(s.entries))
	e.prev, e.next = at-1, at+1
	s.entries = append(s.entries, e)
	return at
}

// around returns the live entries on either side of a rating.
func (s *shelf) around(rating float64) (below, above int32) {
	at, _ := slices.BinarySearchFunc(s.entries, rating, func(e entry, r float64) int { return cmp.Compare(e.rating, r) })
	start := int32(max(at, 1))
	above = start
	for !s.linked(above) {
		above = s.entries[above].next
	}
	// Shortening the path keeps later walks over the same removed entries short.
	for i := start; i != above; {
		i, s.entries[i].next = s.entries[i].next, above
	}
	return s.entries[above].prev, above
}

func (s *shelf) linked(at int32) bool {
	e := &s.entries[at]
	return e.ticket < 0 || s.entries[e.next].prev == at
}

func finiteOrZero(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}
