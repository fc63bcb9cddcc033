//go:build js

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/play"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rollback"
)

// match is this page's peer, and the bots that it has invited. Each bot is a whole peer
// with its own session and its own connection to the relay.
type match struct {
	config play.Config
	tuning tuning
	me     *player
	bots   []*player
	wanted int // bots
	began  time.Time
	err    error

	effects          []any // since the last description
	fired, cancelled int
	ending           string // of the latest round
}

// tuning is what the page may change in play.
type tuning struct {
	net             string
	delay, reaction int
	bridge          bridge.Mode
	autopilot       bool
}

type player struct {
	*play.Peer
	bot     *duel.Bot
	thought duel.Input
	ticks   time.Duration // that the bot has thought about
}

func newPlayer(config play.Config) (*player, error) {
	peer, err := play.Connect(config)
	return &player{Peer: peer, bot: duel.NewBot(rand.Uint64())}, err
}

// think asks the bot once for each tick, whatever the display's rate.
func (p *player) think(now time.Duration, reaction int) duel.Input {
	due := now * 60 / time.Second
	p.bot.Reaction = reaction
	for p.ticks = max(p.ticks, due-3); p.ticks < due; {
		before := p.thought
		p.ticks, p.thought = p.ticks+1, p.bot.Input(p.State(), p.Player(0))
		if p.thought != before {
			break // a slow display must not skip a stroke
		}
	}
	return p.thought
}

func connect(config play.Config, bots int) (*match, error) {
	me, err := newPlayer(config)
	if err != nil {
		return nil, err
	}
	m := &match{config: config, me: me, wanted: bots, began: time.Now()}
	me.Tape = play.NewTape(me.Session)
	me.OnEffect(func(e rollback.Effect) {
		m.fired++
		m.effects = append(m.effects, object{"id": e.ID, "kind": effectNames[e.Kind], "player": e.Player, "value": e.Value})
	})
	me.OnCancel(func(e rollback.Effect) {
		m.cancelled++
		m.effects = append(m.effects, object{"id": e.ID, "kind": "cancel"})
	})
	return m, nil
}

func (m *match) tune(t tuning) (err error) {
	if t.net != m.tuning.net {
		err = m.me.Network.SetNet(t.net)
	}
	m.tuning = t
	m.me.SetBridge(t.bridge)
	return errors.Join(err, m.me.SetDelay(0, t.delay))
}

func (m *match) update(input duel.Input) {
	now := time.Since(m.began)
	if m.tuning.autopilot {
		input = m.me.think(now, m.tuning.reaction)
	}
	m.me.Tape.Sample(now, input.Buttons)
	m.err = cmp.Or(m.err, m.me.Update(input))
	if ending, over := m.me.Ending(); over {
		m.ending = ending.String()
	}
	for m.err == nil && len(m.bots) < m.wanted && m.me.Network.Ready() {
		m.invite()
	}
	for _, p := range m.bots {
		if err := p.Update(p.think(now, m.tuning.reaction)); err != nil && m.err == nil {
			m.err = fmt.Errorf("a bot has left: %w", err)
		}
	}
}

func (m *match) invite() {
	config := m.config
	config.Code, config.Session.Name = m.me.Network.Code().String(), fmt.Sprint("bot ", len(m.bots)+1)
	config.Session.Delay = new(2)
	config.Network.Identity = invite.NewIdentity()
	var bot *player
	if bot, m.err = newPlayer(config); m.err == nil {
		m.bots = append(m.bots, bot)
	}
}

// freeze holds the bots too, as a late packet from a third machine would.
func (m *match) freeze(ticks int) {
	m.me.Freeze(ticks)
	for _, p := range m.bots {
		p.Freeze(ticks)
	}
}

func (m *match) close() {
	_ = m.me.Network.SetNet("") // a page that is closing cannot wait out a simulated delay
	for _, p := range append(m.bots, m.me) {
		_ = p.Close() // it fails only for a recording
	}
}
