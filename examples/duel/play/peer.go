// Package play has what the duel's programs share: a peer on a real network, a record
// of what became of each press, and a drill that shows the Lag Bridge at work.
package play

import (
	"fmt"

	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rollback"
)

// Session is a session of the duel.
type Session = rollback.Session[duel.State, duel.Input]

// Config says which match to play.
type Config struct {
	// Code is the match to join. Without one, a match is created.
	Code string
	// Reopen creates a match with that Code if there is none, so that a link outlives its host's page.
	Reopen bool
	// SuddenDeath must be the same on every peer.
	SuddenDeath bool
	Session     rollback.Config
	Network     peer.Config
}

// Peer is one player's end of a duel.
type Peer struct {
	*Session
	Network *peer.Match
	// Tape, if set, is told of each frame that is confirmed.
	Tape *Tape

	// hashes covers the pause after a round, by frame number.
	hashes [256]uint64
}

// Connect creates or joins a match, and returns at once.
func Connect(config Config) (p *Peer, err error) {
	game := duel.Game()
	if config.SuddenDeath {
		game = duel.SuddenDeath()
	}
	p = &Peer{}
	if p.Session, err = rollback.New(game, config.Session); err != nil {
		return nil, err
	}
	p.OnConfirm(func(frame *duel.Frame, hash uint64) {
		p.hashes[frame.Number%uint64(len(p.hashes))] = hash
		if player := p.Player(0); p.Tape != nil && player >= 0 {
			p.Tape.Confirm(frame.Number, frame.Inputs[player].Buttons)
		}
	})
	if config.Reopen {
		if config.Network.Code, err = invite.ParseCode(config.Code); err != nil {
			return nil, err
		}
	}
	if config.Code == "" || config.Reopen {
		p.Network, err = peer.Create(p.Session, config.Network)
	} else {
		p.Network, err = peer.Join(p.Session, config.Code, config.Network)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Ending is how a round ended. It is the same on every peer.
type Ending struct {
	// Frame decided the round, and Hash is that of the state after it.
	Frame, Hash uint64
	// Winner is a player, or duel.NoWinner.
	Winner int
}

// String gives the frame, the hash, and the winner counted from 1.
func (e Ending) String() string {
	outcome := fmt.Sprintf("player %d wins", e.Winner+1)
	if e.Winner == duel.NoWinner {
		outcome = "a draw"
	}
	return fmt.Sprintf("frame %d, hash %016x, %s", e.Frame, e.Hash, outcome)
}

// Ending reports the end of a round during the pause that follows it, but only once it is
// final for every player.
func (p *Peer) Ending() (Ending, bool) {
	since, over := p.State().SinceVictory()
	frame := p.Frame() - 1 - since
	if !over || frame >= p.Agreed() {
		return Ending{}, false
	}
	return Ending{frame, p.hashes[frame%uint64(len(p.hashes))], int(p.State().Winner)}, true
}
