package main

import (
	"iter"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/table"
)

type pastMatch struct {
	date   table.Date
	sides  [2][]int // players, by number
	scores [2]float64
}

// history holds matches until the last row has shown their order, in four bytes for each
// player of each match.
type history struct {
	dates   table.Dates
	matches int
	// pages hold the entries. One slice would take several times the memory as it grew.
	pages [][]historyEntry
	runs  []dateRun
}

// pageEntries is how many entries fill a page. No match is split between two.
const pageEntries = 1 << 16

// historyEntry is a player's number, above three flags. The limit on a file's size keeps
// the number in range.
type historyEntry uint32

const (
	entryOpensMatch historyEntry = 1 << iota
	entrySecondSide
	entryWon
	entryFlagBits = iota
)

// dateRun is the entries of neighbouring rows that have one date, in one page.
type dateRun struct {
	date           table.Date
	page, from, to uint32
}

func (h *history) add(m pastMatch) {
	size := len(m.sides[0]) + len(m.sides[1])
	if len(h.pages) == 0 || len(h.pages[len(h.pages)-1])+size > pageEntries {
		h.pages = append(h.pages, make([]historyEntry, 0, pageEntries))
	}
	page := len(h.pages) - 1
	entries := h.pages[page]
	first := len(entries)
	if first == 0 || h.runs[len(h.runs)-1].date != m.date {
		h.runs = append(h.runs, dateRun{date: m.date, page: uint32(page), from: uint32(first)})
	}
	for i, side := range m.sides {
		flags := historyEntry(i) * entrySecondSide
		if m.scores[i] > m.scores[1-i] {
			flags |= entryWon
		}
		for _, player := range side {
			entries = append(entries, historyEntry(player)<<entryFlagBits|flags)
		}
	}
	entries[first] |= entryOpensMatch
	h.pages[page] = entries
	h.runs[len(h.runs)-1].to = uint32(len(entries))
	h.matches++
}

// oldestFirst yields each match with its time, and a score of 1 for a win or else 0. A
// match is valid until the next.
func (h *history) oldestFirst() iter.Seq2[time.Time, pastMatch] {
	byDate := func(a, b dateRun) int { return h.dates.Time(a.date).Compare(h.dates.Time(b.date)) }
	// In a file that runs newest first, so do the matches of one day.
	inOrder := slices.All[[]historyEntry]
	if !slices.IsSortedFunc(h.runs, byDate) && slices.IsSortedFunc(h.runs, func(a, b dateRun) int { return byDate(b, a) }) {
		inOrder = slices.Backward
		slices.Reverse(h.runs)
	}
	slices.SortStableFunc(h.runs, byDate)
	return func(yield func(time.Time, pastMatch) bool) {
		var m pastMatch
		for _, run := range h.runs {
			var at time.Time
			if h.dates.Column >= 0 {
				at = h.dates.Time(run.date)
			}
			entries := h.pages[run.page][run.from:run.to]
			for i, entry := range inOrder(entries) {
				if entry&entryOpensMatch == 0 {
					continue
				}
				m.unpack(entries[i:])
				if !yield(at, m) {
					return
				}
			}
		}
	}
}

// unpack reads the match that entries start with.
func (m *pastMatch) unpack(entries []historyEntry) {
	*m = pastMatch{sides: [2][]int{m.sides[0][:0], m.sides[1][:0]}}
	for i, entry := range entries {
		if i > 0 && entry&entryOpensMatch != 0 {
			return
		}
		side := entry & entrySecondSide / entrySecondSide
		m.sides[side] = append(m.sides[side], int(entry>>entryFlagBits))
		if entry&entryWon != 0 {
			m.scores[side] = 1
		}
	}
}
