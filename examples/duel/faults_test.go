package duel

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim/faults"
)

func TestTheDuelSurvivesFaults(t *testing.T) {
	faults.Test(t, faults.Match[State, Input]{
		Game:    Game(),
		Players: MaxPlayers,
		Play: func(run *faults.Run, session *rollback.Session[State, Input]) func() Input {
			bot := NewBot(run.Rand().Uint64())
			return func() Input { return bot.Input(session.State(), session.Player(0)) }
		},
	}, faults.Config{Seed: 1, Connected: 5 * time.Minute, Length: time.Minute})
}
