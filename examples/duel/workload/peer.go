package workload

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// peer is one player's machine, and what the score needs to know of it.
type peer struct {
	run     *run
	player  int // seats go by name, so this is known before the match starts
	session *rollback.Session[duel.State, duel.Input]
	machine *sim.Peer
	bot     *duel.Bot
	err     error

	started   bool
	lastPoll  int            // the poll after the recording's last row, or 0
	lastFrame uint64         // the frame that got that poll or a later one, or 0
	polled    []uint64       // the buttons of each poll
	given     map[uint64]int // the poll that each unconfirmed frame was given
	played    []int          // the poll of each confirmed frame

	hashes          map[uint64]uint64
	leaves, returns int
	largest         int // packet, in the warm-up
}

func (r *run) newPeer(index int) (p *peer, err error) {
	p = &peer{run: r, player: index, bot: duel.NewBot(r.Seed<<8 + uint64(index)), given: map[uint64]int{}, hashes: map[uint64]uint64{}}
	game := duel.Game()
	game.TickRate = r.TickRate
	if r.BreakAt != nil && index == r.Players-1 {
		game.Step = r.stepAndBreak
	}
	config := rollback.Config{Players: r.Players, Name: fmt.Sprint("peer ", index), Window: &r.Window, Delay: &r.Delay, Bridge: r.Bridge}
	if index == 0 {
		config.Record = r.Record
	}
	if p.session, err = rollback.New(game, config); err != nil {
		return nil, err
	}
	p.session.OnInput(func(_ int, frame uint64, waited int) {
		p.given[frame] = len(p.polled) - 1 - waited
		if p.lastPoll > 0 && p.lastFrame == 0 && p.given[frame] >= p.lastPoll {
			p.lastFrame = frame
		}
	})
	p.session.OnConfirm(func(frame *duel.Frame, hash uint64) {
		p.hashes[frame.Number] = hash
		if p.confirm(frame); index == 0 && frame.Number == uint64(len(r.confirmed)) {
			r.confirmed = append(r.confirmed, duel.Frame{Number: frame.Number, Inputs: slices.Clone(frame.Inputs), Absent: frame.Absent})
		}
	})
	p.session.OnLeave(func(int, uint64, error) { p.leaves++ })
	p.session.OnRejoin(func(int, uint64) { p.returns++ })
	p.session.OnDesync(func(d *rollback.Desync) { r.reports = append(r.reports, report{d, r.world.Now()}) })
	return p, nil
}

func (r *run) stepAndBreak(s *duel.State, frame *duel.Frame) {
	if duel.Step(s, frame); frame.Number == *r.BreakAt {
		if s.Fighters[0].Damage++; r.brokenAt == 0 {
			r.brokenAt = r.world.Now()
		}
	}
}

func (p *peer) update() {
	r := p.run
	var input duel.Input
	switch {
	case r.Inputs == nil:
		input = p.bot.Input(p.session.State(), p.player)
	case len(p.polled) < len(r.Inputs[p.player]):
		input = r.Inputs[p.player][len(p.polled)]
	case p.lastPoll == 0:
		p.lastPoll = len(p.polled)
	}
	if r.Freeze > 0 && uint64(len(p.polled)%r.FreezePeriod) == r.Seed%uint64(r.FreezePeriod) {
		p.session.Freeze(r.Freeze)
	}
	p.polled = append(p.polled, uint64(input.Buttons))
	// A session that has ended is counted as not connected.
	_ = p.session.Update(input)
	if p.started = p.started || p.session.Status() == rollback.Playing; !p.started {
		p.polled = p.polled[:0]
		p.session.Freeze(0)
	}
}

// confirm notes which poll a frame got, and checks that against the frame's input.
func (p *peer) confirm(frame *duel.Frame) {
	player := p.session.Player(0)
	poll, ok := p.given[frame.Number]
	delete(p.given, frame.Number)
	switch {
	case !frame.Present(player) || !ok && len(p.played) == 0:
		return
	case !ok:
		poll = p.played[len(p.played)-1]
	case uint64(frame.Inputs[player].Buttons) != p.polled[poll] && p.err == nil:
		p.err = fmt.Errorf("frame %d does not have the buttons of poll %d, so presses cannot be scored", frame.Number, poll)
	}
	p.played = append(p.played, poll)
}
