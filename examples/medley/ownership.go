package medley

import (
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file checks that ownership changes cleanly.

// piece is passed from player to player. Its owner writes Square, while the server keeps
// changing Health, and counts each pass in Turn.
type piece struct {
	Square       uint32
	Health, Turn uint16
	Polish       uint8 // in the server's last build only
}

// move follows a write of a piece's square, and may give the piece up.
type move struct {
	Square uint32
	Turn   uint16
	Pass   bool
}

// sled keeps its speed, whoever controls it.
type sled struct {
	X float64 `wire:"lerp"`
}

const sledSpeed = 10

func (r *roomServer) servePiece() {
	room := r.room
	r.Piece = r.pieces.Spawn(room, piece{})
	room.Every(200*time.Millisecond, func() { r.pieces.Get(room, r.Piece).Health-- })
	room.Every(7*time.Second, r.passPiece)
	room.OnLeave(func(p *tickwire.Peer, _ error) {
		if room.Owner(r.Piece) == p {
			r.passPiece()
		}
	})
	r.moves.Handle(room, func(from *tickwire.Peer, m move) {
		now := r.pieces.Get(room, r.Piece)
		if room.Owner(r.Piece) != from || now.Turn != m.Turn {
			return
		}
		r.run.Count("writes checked")
		if now.Square != m.Square {
			r.run.Breakf(faults.Ownership, "peer %d wrote square %d and then sent a command, which found %d", from.ID(), m.Square, now.Square)
		}
		if m.Pass {
			r.passPiece()
		}
	})
}

func (r *roomServer) passPiece() {
	var next *tickwire.Peer
	if len(r.Peers) > 0 {
		next = pick(r.rng, r.Peers...)
	}
	r.room.SetOwner(r.Piece, next)
	r.pieces.Get(r.room, r.Piece).Turn++
}

func (p *player) movePiece() {
	id, now, mine := p.pieces.Mine(p.client)
	if !mine {
		return
	}
	// Another may have moved the piece since an earlier turn's write, which the server then
	// overrules, with all that follows from it. So a turn starts from the server's square.
	for _, latest := range p.pieces.Latest(p.client) {
		if now.Turn != p.turn && now.Square != latest.Square {
			return
		}
	}
	p.turn = now.Turn
	p.square++
	now.Square = p.square
	if err := p.pieces.Write(p.client, id, now); err != nil {
		p.run.Breakf(faults.Ownership, "peer %d cannot write what Mine gave it: %v", p.client.ID(), err)
	}
	if p.rng.IntN(2) == 0 {
		_ = p.moves.Send(p.client, move{now.Square, now.Turn, p.rng.IntN(3) == 0}) // it may be on its way out
	}
}

func (p *player) watchCorrections() {
	p.client.OnCorrection(func(c tickwire.Correction) {
		for _, field := range c.Fields {
			if field.Path == "Hits" || field.Path == "Serial" || strings.Contains(field.Path, "Bag") {
				p.run.Breakf(faults.Ownership, "peer %d was corrected for %s, which no rule changes", p.client.ID(), field.Path)
			}
		}
	})
}

// checkSled verifies that in steady play the sled never jumps or stops. seconds is the time
// between the last two frames.
func (p *player) checkSled(steady bool, seconds float64) {
	for _, now := range p.sleds.Render(p.client) {
		speed := (now.X - p.sledAt) / seconds / sledSpeed
		p.sledAt = now.X
		if !steady {
			continue
		}
		p.run.Count("glides checked")
		if speed < 0.3 || speed > 1.7 {
			p.run.Breakf(faults.Ownership, "peer %d drew the sled at %.2f times its speed", p.client.ID(), speed)
		}
	}
}
