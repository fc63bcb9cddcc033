package lobby

import (
	"testing"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/match"
)

func TestALeaderWhoGivesUpLosesAndThePointsStand(t *testing.T) {
	var round arena.Round
	round.Points[0] = 3
	want := match.Result{Scores: []float64{0, 1}, Details: map[string]string{"forfeit": "0", "points": "3,0"}}
	if got := forfeit(0, round); !got.Equal(want) {
		t.Errorf("got %+v", got)
	}
}
