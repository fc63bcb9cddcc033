package medley

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// player is one client's game.
type player struct {
	*roomGame
	client  *tickwire.Client
	mailbox *mailbox
	input   controls
	// last is when the last frame ran, and lastLength the time since the one before.
	last, lastLength time.Duration
	shown            map[tickwire.ID]uint16 // each drawn crate's serial
	sparksShown      map[uint32]bool
	copies           map[tickwire.ID]*stock // made by events alone
	presser
	roomView
}

// roomView is what a player has seen of one room.
type roomView struct {
	// version is the level's, and bannerOf that of the last banner drawn.
	version, bannerOf uint32
	// restoredLevels has each room's version at restoredAt, when the client last heard of a restore.
	restoredLevels [2]uint32
	restoredAt     time.Duration
	// early names what a notice came before, if anything.
	early  string
	sledAt float64
	turn   uint16 // the piece's, at the last write
	glides map[tickwire.ID]glideStart
}

func (g *roomGame) play(run *faults.Run, client *tickwire.Client) func() {
	p := &player{
		roomGame: g, client: client, mailbox: g.mail.open(client), last: run.Now(),
		shown: map[tickwire.ID]uint16{}, sparksShown: map[uint32]bool{},
	}
	g.players[client] = p
	g.crates.OnSpawn(client, func(id tickwire.ID, c crate) { p.show("spawned", id, c, false) })
	g.crates.OnChange(client, func(id tickwire.ID, c crate) { p.show("changed", id, c, true) })
	g.crates.OnDespawn(client, func(id tickwire.ID, c crate) {
		p.show("despawned", id, c, true)
		delete(p.shown, id)
	})
	g.sparks.Receive(client, func(s spark) {
		if p.sparksShown[s.Number] && !p.undone[s.Number] {
			run.Failf("peer %d was shown spark %d twice", client.ID(), s.Number)
		}
		p.sparksShown[s.Number] = true
	})
	p.watchPresses()
	p.watchOrder()
	p.watchStocks()
	p.watchTerrain()
	p.watchCorrections()
	p.watchFamily()
	run.AtEnd(p.checkEnd)
	return p.frame
}

// crateState names one state of a crate.
type crateState struct {
	id     tickwire.ID
	serial uint16
}

// show checks that a crate's events alternate, and that it goes only through states that it had.
func (p *player) show(event string, id tickwire.ID, c crate, wantShown bool) {
	serial, shown := p.shown[id]
	switch {
	case shown != wantShown:
		p.run.Failf("peer %d was told that crate %d %s, out of turn", p.client.ID(), id, event)
	case c.Seal != seal(c.Serial):
		p.run.Failf("peer %d drew crate %d as it never was: %+v", p.client.ID(), id, c)
	case int16(c.Serial-serial) < 0 && shown && !p.undone[crateState{id, serial}]:
		p.run.Failf("peer %d drew crate %d going back, from state %d to %d, as it %s", p.client.ID(), id, serial, c.Serial, event)
	}
	p.shown[id] = c.Serial
}

func (p *player) frame() {
	rng, client, now := p.rng, p.client, p.run.Now()
	rate := float64(time.Second) / float64(min(max(now-p.last, 1), time.Second))
	p.look(rate)
	p.lastLength = now - p.last
	p.last = now
	if client.Status() == tickwire.Loading && often(rng, 2, rate) {
		client.Loaded()
	}
	if often(rng, 1, rate) {
		if p.input.X, p.input.Y = 0, 0; rng.Float64() < p.walking {
			p.input.X, p.input.Y = float32(rng.IntN(3)-1), rng.Float32()*2-1
		}
	}
	if p.run.Calm() {
		p.input = controls{}
	}
	p.setInput(rate)
	p.pad.SetSeat(client, 1, controls{X: p.input.Y})
	if p.writing && often(rng, 1, rate) {
		if id, c, ok := p.cursors.Mine(client); ok {
			_ = p.cursors.Write(client, id, cursor{c.X + 7}) // it may just have lost it
		}
	}
	p.mailbox.send(rate)
	if p.passing && often(rng, 2, rate) {
		p.movePiece()
	}
	if often(rng, p.noticeRate/2, rate) {
		p.ask()
	}
	if often(rng, 0.05, rate) {
		p.buy()
	}
}

// look checks what the last Update drew.
func (p *player) look(rate float64) {
	if p.client.Status() == tickwire.Connecting || p.client.ID() == 0 { // as after a transfer, which an outage may follow
		p.roomView = roomView{}
		p.mailbox.restart()
		return
	}
	p.checkOrder()
	p.checkFamily()
	if p.sledding {
		p.checkSled(p.run.Steady(p.client), p.lastLength.Seconds())
	}
	if !often(p.rng, 2, rate) {
		return
	}
	steady := p.run.Steady(p.client)
	p.checkPawns()
	p.checkHoards()
	p.checkStocks()
	p.checkSounds(steady)
	if steady {
		p.checkRunners()
	}
}

func (p *player) checkPawns() {
	client := p.client
	for id, body := range p.pawns.Render(client) {
		if !(body.X > -side && body.X < 2*side) || body.Key != 0 {
			p.run.Failf("peer %d drew pawn %d as %+v", client.ID(), id, body)
		}
	}
}

// checkEnd compares the events with Render, once all is still.
func (p *player) checkEnd() {
	if p.client.Status() != tickwire.Playing || p.run.Now()-p.last > time.Second {
		return // this process has ended
	}
	p.mailbox.checkEnd()
	drawn := 0
	for id := range p.crates.Render(p.client) {
		if _, ok := p.shown[id]; ok {
			drawn++
		} else {
			p.run.Failf("peer %d draws crate %d, and was told of no spawn", p.client.ID(), id)
		}
	}
	if drawn != len(p.shown) {
		p.run.Failf("peer %d draws %d crates, and was told of %d", p.client.ID(), drawn, len(p.shown))
	}
}
