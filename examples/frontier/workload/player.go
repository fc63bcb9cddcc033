package workload

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/examples/internal/score"
	"github.com/tickwire/tickwire/ray"
	"github.com/tickwire/tickwire/sim"
)

// player is one bot, and what its screen showed.
type player struct {
	*bot.Bot
	*score.Player
	run *run
	// aboard and pressesRun are the server's.
	aboard     bool
	pressesRun tally

	lastFrame time.Duration
	playing   bool
	presses   int
	digs      []dig
	stands    map[tickwire.ID]stand
	checker
	gaps
}

// dig is a swing at a tile. It may hit a creature instead, or be beaten to it.
type dig struct {
	cell      frontier.Cell
	was       frontier.Ground
	at        time.Duration
	delay     time.Duration
	shown     bool
	confirmed bool
}

// stand is where a rider has been on its deck, and since when.
type stand struct {
	place ray.Vec2
	since time.Duration
}

func (r *run) join(n int) error {
	config := bot.Config(n)
	config.Log = r.Room.Log
	client, err := tickwire.NewClient(r.build, config)
	if err != nil {
		return err
	}
	p := &player{Bot: bot.New(client, r.Seed<<16+uint64(n)), run: r, stands: map[tickwire.ID]stand{}, checker: newChecker()}
	if r.match != nil && n == 0 {
		r.hostFrame = func() { p.Frame(time.Second / 60) }
		r.host.Play(client)
		return nil
	}
	client.OnCorrection(func(c tickwire.Correction) {
		if c.Type == "crate" && !r.resting {
			r.crateErrors = append(r.crateErrors, c.Distance)
		}
	})
	p.lastFrame = r.world.Now()
	if r.match != nil {
		p.Player = r.board.JoinHosted(r.match, client, sim.PeerConfig{Frame: p.frame, Draw: p.draw, Migration: r.migration()})
	} else {
		p.Player = r.board.Join(client, sim.ClientConfig{Frame: p.frame, Draw: p.draw})
	}
	r.players = append(r.players, p)
	return nil
}

func (p *player) watchOnServer(peer *tickwire.Peer, tick uint64) {
	_, me := frontier.Settlers.Of(peer)
	if me == nil {
		return
	}
	if pressed(frontier.Pad.Get(peer.Seat(0))) {
		p.pressesRun = append(p.pressesRun, tick)
	}
	if me.On != 0 && !p.aboard {
		p.run.report.Boardings++
	}
	p.aboard = me.On != 0
}

func (p *player) frame() {
	if p.run.resting {
		frontier.Pad.Set(p.Client, frontier.Controls{})
		return
	}
	now := p.run.world.Now()
	in := p.Frame(now - p.lastFrame)
	p.lastFrame = now
	if pressed(in) {
		p.presses++
	}
	if in.Swing && in.Target != (frontier.Cell{}) {
		p.digs = append(p.digs, dig{cell: in.Target, was: p.drawnGround(in.Target), at: now})
	}
}

func (p *player) drawnGround(c frontier.Cell) frontier.Ground {
	return frontier.Tiles.Render(p.Client, c.X, c.Y).Ground
}

func (p *player) draw() {
	if p.run.Move != 0 {
		p.noteSnapshots(p.run.world.Now(), p.Client.Stats().Snapshots, p.run.resting)
	}
	if p.Client.Status() != tickwire.Playing {
		return
	}
	if !p.playing && p.hasGround() {
		p.playing = true
		p.run.report.JoinBytes = p.Link.Traffic().Down.Bytes // the late joiner's is the last
	}
	p.watchDigs()
	p.watchRiders()
	p.check()
}

// hasGround reports whether all that the page would show around the player has arrived.
func (p *player) hasGround() bool {
	_, me, ok := frontier.Settlers.Mine(p.Client)
	for cell := range around(me.At()) {
		ok = ok && frontier.Tiles.Has(p.Client, cell.X, cell.Y)
	}
	return ok
}

func (p *player) watchDigs() {
	now := p.run.world.Now()
	for i, d := range slices.Backward(p.digs) {
		if now-d.at > settleTime {
			break
		}
		if !d.shown {
			p.digs[i].delay, p.digs[i].shown = now-d.at, p.drawnGround(d.cell) != d.was
		}
	}
}

func (p *player) confirmDig(cell frontier.Cell) {
	for i, d := range slices.Backward(p.digs) {
		if d.cell == cell && !d.confirmed {
			p.digs[i].confirmed = true
			return
		}
	}
}

// addDigDelays counts the swings that the server turned into digs. One that was never shown
// counts for as long as it was watched.
func (p *player) addDigDelays(mean *score.Mean) {
	for _, d := range p.digs {
		if d.confirmed {
			mean.Add(d.delay)
		}
	}
}

// watchRiders measures each held thing against its holder's hand, and each rider who has stood
// still for a second against its place on the deck. The hop to a new parent is left out.
func (p *player) watchRiders() {
	c, now := p.Client, p.run.world.Now()
	measure := func(drawn, parent ray.Vec2, angle float32, place ray.Vec2) {
		report := &p.run.report
		report.RidersChecked++
		report.RiderError = max(report.RiderError, parent.Add(frontier.Turn(place, angle)).Sub(drawn).Len())
	}
	for id, thing := range frontier.Things.Render(c) {
		if thing.Holder != 0 && !frontier.Things.Gliding(c, id) {
			holder, _ := frontier.Settlers.Drawn(c, thing.Holder)
			measure(thing.At(), holder.At(), holder.Aim, frontier.Hand)
		}
	}
	for id, latest := range frontier.Settlers.Latest(c) {
		stood := p.stands[id]
		// The player's own settler is ahead of the server's word.
		if latest.On == 0 || stood.place != latest.At() || frontier.Settlers.Get(c, id).Wish != (frontier.Stick{}) {
			p.stands[id] = stand{latest.At(), now}
			continue
		}
		if drawn, ok := frontier.Settlers.Drawn(c, id); ok && now-stood.since >= time.Second {
			boat, _ := frontier.Boats.Drawn(c, latest.On)
			measure(drawn.At(), boat.At(), boat.Heading, stood.place)
		}
	}
}
