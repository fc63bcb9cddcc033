package rollback

import (
	"maps"
	"slices"
	"testing"
)

type ledger struct {
	Owed   map[uint8][]int8
	Latest []int8
	Sum    int
}

func TestAStateWithMapsAndSlicesNeedsNoMethods(t *testing.T) {
	opening := []int8{1, 2, 3}
	game := Game[ledger, pad]{Step: func(l *ledger, f *Frame[pad]) {
		for player, in := range f.Inputs {
			switch key := uint8(f.Number%7) + uint8(player); {
			case in.Tap:
				l.Owed[key] = opening // shared with what a load must not change
			case in.Hold:
				l.Latest = append(slices.Clone(l.Owed[key]), in.X)
				l.Owed[key] = l.Latest
			default:
				delete(l.Owed, key)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(l.Owed)) {
			l.Sum = 31*l.Sum%1000 + int(l.Owed[key][0])
		}
		if f.Number%50 == 0 {
			l.Owed = nil
		}
	}}
	earlier := game.Step
	game.Step = func(l *ledger, f *Frame[pad]) {
		if len(l.Latest) > 0 {
			l.Latest[0]++ // which would show in Owed, but only on a node that has not loaded since
		}
		earlier(l, f)
	}
	if err := SyncTest(game, SyncConfig[ledger, pad]{Frames: 400}); err != nil || !slices.Equal(opening, []int8{1, 2, 3}) {
		t.Errorf("%v; the opening is %v", err, opening)
	}
}
