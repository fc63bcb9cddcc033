package queue

import (
	"math"
	"slices"
)

// exactLimit is the most tickets for which every split of two teams is tried.
const exactLimit = 12

// epsilon keeps rounding from passing for an improvement.
const epsilon = 1e-6

// balance evens out the total ratings of full teams, keeping parties whole.
func balance(teams [][]*Ticket) {
	if !slices.ContainsFunc(teams, func(team []*Ticket) bool { return len(team) > 1 }) {
		return
	}
	const maxRounds = 8
	for range maxRounds {
		improved := false
		for i := range teams {
			for j := range i {
				if len(teams[i])+len(teams[j]) <= exactLimit {
					improved = resplit(&teams[j], &teams[i]) || improved
				} else {
					improved = swapParties(teams[j], teams[i]) || improved
				}
			}
		}
		if !improved || len(teams) == 2 {
			return
		}
	}
}

func weight(t *Ticket) float64 { return float64(t.Rating * float64(len(t.Players))) }

func total(team []*Ticket) (rating float64, players int) {
	for _, t := range team {
		rating += weight(t)
		players += len(t.Players)
	}
	return rating, players
}

// resplit gives two teams the fairest split of their tickets.
func resplit(a, b *[]*Ticket) (improved bool) {
	all := append(append(make([]*Ticket, 0, exactLimit), *a...), *b...)
	ratingA, size := total(*a)
	ratingB, _ := total(*b)
	half := (ratingA + ratingB) / 2
	best, bestSet := math.Abs(ratingA-half)-epsilon, 0
	var try func(next, set, open int, rating float64)
	try = func(next, set, open int, rating float64) {
		if open == 0 {
			if miss := math.Abs(rating - half); miss < best {
				best, bestSet = miss, set
			}
			return
		}
		for i := next; i < len(all); i++ {
			if n := len(all[i].Players); n <= open {
				try(i+1, set|1<<i, open-n, rating+weight(all[i]))
			}
		}
	}
	try(1, 1, size-len(all[0].Players), weight(all[0]))
	if bestSet == 0 {
		return false
	}
	*a, *b = (*a)[:0], (*b)[:0]
	for i, t := range all {
		if bestSet&(1<<i) != 0 {
			*a = append(*a, t)
		} else {
			*b = append(*b, t)
		}
	}
	return true
}

// swapParties trades parties of equal size between two teams while that helps.
func swapParties(a, b []*Ticket) (improved bool) {
	for range a {
		ratingA, _ := total(a)
		ratingB, _ := total(b)
		lead := ratingA - ratingB
		best, bestI, bestJ := math.Abs(lead)-epsilon, -1, -1
		for i, x := range a {
			for j, y := range b {
				if left := math.Abs(lead - 2*(weight(x)-weight(y))); len(x.Players) == len(y.Players) && left < best {
					best, bestI, bestJ = left, i, j
				}
			}
		}
		if bestI < 0 {
			break
		}
		a[bestI], b[bestJ] = b[bestJ], a[bestI]
		improved = true
	}
	return improved
}
