package queue

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Search makes one pass over the tickets and returns the matches that it can
// form, no two of which share a ticket. Vacancies are served first, and then
// the tickets that have waited longest, each in its nearest region that gives
// a match. Regions lists where new matches can be played; the region "" suits
// every ticket. A ticket is compared only with its neighbours by rating, so the
// cost of a pass is close to proportional to their number.
//
// In a queue of over 2,048, the longest wait goes first within each band of 2,048 by rating. For
// two teams of up to 12 tickets in all, the split is the most even that is possible.
func Search(rules Rules, tickets []Ticket, regions []string, vacancies []Vacancy) []Match {
	s := &search{rules: rules.WithDefaults(), tickets: tickets, regions: slices.Clone(regions)}
	if s.rules.Teams < 1 || s.rules.TeamSize < 1 {
		return nil
	}
	for _, v := range vacancies {
		if !slices.Contains(s.regions, v.Region) {
			s.regions = append(s.regions, v.Region)
		}
	}
	byRating := make([]sortKey, len(tickets))
	for i := range tickets {
		byRating[i] = sortKey{finiteOrZero(tickets[i].Rating), int32(i)}
	}
	byRating = sorted(byRating)
	s.index = newIndex(&s.rules, tickets, byRating, s.regions)
	s.open = make([]int, s.rules.Teams)

	var matches []Match
	for i := range vacancies {
		if m, ok := s.fillVacancy(&vacancies[i]); ok {
			matches = append(matches, m)
		}
	}
	var formed []Match
	var urgency []sortKey
	for band := range slices.Chunk(byRating, bandSize) {
		for i := range band {
			band[i].key = -float64(tickets[band[i].item].Wait)
		}
		for _, k := range sorted(band) {
			if m, ok := s.matchFor(k.item, len(regions)); ok {
				urgency = append(urgency, sortKey{k.key, int32(len(formed))})
				formed = append(formed, m)
			}
		}
	}
	for _, k := range sorted(urgency) {
		matches = append(matches, formed[k.item])
	}
	return matches
}

// bandSize is how many tickets, adjacent by rating, are served oldest first
// before the next such band. Only neighbours compete for an opponent, so this
// changes little, and it keeps the work of a huge queue within the cache.
const bandSize = 2048

// matchFor forms a match around a ticket in the first regions, if it still waits.
func (s *search) matchFor(ticket int32, regions int) (Match, bool) {
	for _, p := range s.index.placesOf(ticket) {
		if s.index.waiting(ticket) && int(p.region) < regions && s.buildAround(ticket, p) {
			m := s.take(s.rules.Teams)
			balance(m.Teams)
			return m, true
		}
	}
	return Match{}, false
}

type candidate struct {
	entry
	quality, gap float64
	team         int // -1 until chosen
}

// search holds one pass, and the scratch space of its current attempt.
type search struct {
	rules   Rules
	tickets []Ticket
	regions []string
	index   *index

	region     string
	wait       time.Duration
	vacant     *Ticket // what an entry with no ticket stands for
	candidates []candidate
	chosen     []candidate
	open       []int
	steps      int
}

func (s *search) ticket(e *entry) *Ticket {
	if e.ticket < 0 {
		return s.vacant
	}
	return &s.tickets[e.ticket]
}

func (s *search) quality(a, b *entry) float64 {
	p := Pairing{Region: s.region, RatingGap: math.Abs(a.rating - b.rating), Wait: s.wait}
	if s.rules.Quality == nil {
		return s.rules.defaultQuality(&p)
	}
	p.A, p.B = s.ticket(a), s.ticket(b)
	return s.rules.Quality(p)
}

// gather lists the neighbours that suit the anchor, best first, and counts
// their players.
func (s *search) gather(r *rack, anchor *entry, home int32) (players int) {
	s.candidates, s.chosen = s.candidates[:0], s.chosen[:0]
	for i := range r.shelves {
		shelf, size := &r.shelves[i], i+1
		if len(shelf.entries) == 0 {
			continue
		}
		var below, above int32
		if size == int(anchor.size) {
			below, above = shelf.entries[home].prev, shelf.entries[home].next
		} else {
			below, above = shelf.around(anchor.rating)
		}
		for range s.rules.Window + s.rules.Teams*(s.rules.TeamSize/size) {
			e := &shelf.entries[above]
			if low := &shelf.entries[below]; anchor.rating-low.rating <= e.rating-anchor.rating {
				e, below = low, low.prev
			} else {
				above = e.next
			}
			if e.ticket < 0 {
				break
			}
			if q := s.quality(anchor, e); q >= s.rules.MinQuality {
				s.candidates = append(s.candidates, candidate{*e, q, math.Abs(e.rating - anchor.rating), -1})
				players += size
			}
		}
	}
	slices.SortFunc(s.candidates, func(a, b candidate) int {
		if a.quality != b.quality {
			return cmp.Compare(b.quality, a.quality)
		}
		if a.gap != b.gap {
			return cmp.Compare(a.gap, b.gap)
		}
		return cmp.Or(cmp.Compare(s.tickets[b.ticket].Wait, s.tickets[a.ticket].Wait), cmp.Compare(a.ticket, b.ticket))
	})
	return players
}

// buildAround tries to choose a full match that holds the ticket.
func (s *search) buildAround(ticket int32, p place) bool {
	size := int(s.index.sizes[ticket])
	anchor := p.rack.shelves[size-1].entries[p.at]
	s.region, s.wait = s.regions[p.region], s.tickets[ticket].Wait
	wanted := s.rules.Teams * s.rules.TeamSize
	if size+s.gather(p.rack, &anchor, p.at) < wanted {
		return false
	}
	for i := range s.open {
		s.open[i] = s.rules.TeamSize
	}
	s.open[0] -= size
	s.chosen = append(s.chosen, candidate{entry: anchor})
	s.steps = 64 + 16*wanted
	return s.fill(0, 0)
}

// fill completes the teams from the given one on, backtracking when party sizes
// do not add up. Within a team it picks candidates in order, starting at from.
// Parties of one size are nearly interchangeable, so it tries two of each.
func (s *search) fill(team, from int) bool {
	for ; team < len(s.open) && s.open[team] == 0; team++ {
		from = 0
	}
	if team == len(s.open) {
		return true
	}
	var triedOnce, triedTwice uint64
	for i := from; i < len(s.candidates) && s.steps > 0; i++ {
		c := &s.candidates[i]
		bit := uint64(1) << (c.size % 64)
		if c.team >= 0 || int(c.size) > s.open[team] || triedTwice&bit != 0 || !s.suitsChosen(c, 1) {
			continue
		}
		triedTwice |= triedOnce & bit
		triedOnce |= bit
		s.steps--
		s.choose(c, team)
		if s.fill(team, i+1) {
			return true
		}
		s.chosen = s.chosen[:len(s.chosen)-1]
		s.open[team] += int(c.size)
		c.team = -1
	}
	return false
}

func (s *search) choose(c *candidate, team int) {
	c.team = team
	s.open[team] -= int(c.size)
	s.chosen = append(s.chosen, *c)
}

func (s *search) suitsChosen(c *candidate, from int) bool {
	for i := from; i < len(s.chosen); i++ {
		if !(s.quality(&s.chosen[i].entry, &c.entry) >= s.rules.MinQuality) {
			return false
		}
	}
	return true
}

// fillVacancy takes the best tickets that fit, giving each to the shortest team.
func (s *search) fillVacancy(v *Vacancy) (Match, bool) {
	r := s.index.racks[rackKey{v.Match.Pool, slices.Index(s.regions, v.Region)}]
	if r == nil || len(v.Open) != len(s.open) {
		return Match{}, false
	}
	s.region, s.wait, s.vacant = v.Region, v.Match.Wait, &v.Match
	s.gather(r, &entry{rating: finiteOrZero(v.Match.Rating), ticket: -1}, 0)
	copy(s.open, v.Open)
	for i := range s.candidates {
		c, team := &s.candidates[i], slices.Index(s.open, slices.Max(s.open))
		returning := slices.ContainsFunc(s.tickets[c.ticket].Players, func(p string) bool { return slices.Contains(v.Match.Players, p) })
		if !returning && int(c.size) <= s.open[team] && s.suitsChosen(c, 0) {
			s.choose(c, team)
		}
	}
	if len(s.chosen) == 0 {
		return Match{}, false
	}
	m := s.take(len(v.Open))
	m.Fills = v
	return m, true
}

// take turns the chosen tickets into a match, and out of the queue.
func (s *search) take(teams int) Match {
	m := Match{Teams: make([][]*Ticket, teams), Region: s.region}
	for _, c := range s.chosen {
		m.Teams[c.team] = append(m.Teams[c.team], &s.tickets[c.ticket])
		s.index.remove(c.ticket)
	}
	return m
}
