// Package bot plays the frontier. A Bot is a client like any other: it knows only what its own
// screen shows, and sends only inputs and orders. It leaves the embers to people.
package bot

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
)

// Config returns the settings of the n-th bot's client, from 0.
func Config(n int) tickwire.ClientConfig {
	return tickwire.ClientConfig{Join: frontier.Entry.Ask(frontier.Hello{Name: fmt.Sprint("Bot ", n+1)})}
}

// Bot plays through one client.
type Bot struct {
	Client *tickwire.Client
	// DigEvery is how often it digs when nothing is in its way.
	DigEvery time.Duration

	luck   *rand.Rand
	now    time.Duration
	self   tickwire.ID
	me     frontier.Settler
	errand errand
	// These are the times of the next of each.
	nextErrand, nextPress, nextSwing, nextDig, nextJump, nextOrder time.Duration
	// goal is where the errand has chosen to go, and rode says that it has been out on the lake.
	goal ray.Vec2
	rode bool
}

// New returns a bot, whose seed decides its choices and its first errand.
func New(client *tickwire.Client, seed uint64) *Bot {
	return &Bot{Client: client, DigEvery: time.Second, luck: rand.New(rand.NewPCG(seed, 0)), errand: errand(seed % uint64(errands))}
}

// Frame looks at what the client drew last, and sets and returns its input. Call it before each
// Update, with the time since the last.
func (b *Bot) Frame(elapsed time.Duration) frontier.Controls {
	b.now += elapsed
	var in frontier.Controls
	var ok bool
	b.self, b.me, ok = frontier.Settlers.Mine(b.Client)
	if ok && b.me.Health > 0 && b.Client.Status() == tickwire.Playing {
		in = b.think()
	}
	frontier.Pad.Set(b.Client, in)
	return in
}

func (b *Bot) think() frontier.Controls {
	way, use := b.runErrand()
	in := frontier.Controls{Aim: b.me.Aim}
	if way.Len() > 0.4 {
		in.Walk.X, in.Walk.Y = frontier.Split(way.Unit())
		in.Aim = frontier.AngleOf(way)
	}
	// A hand presses one key at a time.
	if b.now < b.nextPress {
		return in
	}
	switch {
	case use:
		in.Use = true
	case b.now >= b.nextSwing && b.chooseSwing(&in):
		in.Swing = true
		b.nextSwing = b.now + 300*time.Millisecond
	case b.now >= b.nextJump:
		in.Jump = true
		b.nextJump = b.now + b.about(3*time.Second)
	default:
		return in
	}
	b.nextPress = b.now + 120*time.Millisecond
	return in
}

// about returns from half of a time to one and a half.
func (b *Bot) about(d time.Duration) time.Duration {
	return d/2 + time.Duration(b.luck.Int64N(int64(d)))
}

// chooseSwing aims at a gloom, or at a tree or rock in the way, or now and then at any ground.
func (b *Bot) chooseSwing(in *frontier.Controls) bool {
	for _, c := range frontier.Creatures.Render(b.Client) {
		if c.Mood >= frontier.Asleep && frontier.Near(c.At(), b.me.At(), frontier.StrikeReach) {
			in.Aim = frontier.AngleOf(c.At().Sub(b.me.At()))
			return true
		}
	}
	for _, side := range []float32{0, -0.6, 0.6} {
		cell := frontier.CellAt(b.me.At().Add(frontier.Toward(in.Aim + side).Scale(0.9)))
		if ground := b.ground(cell); ground == frontier.Tree || ground == frontier.Rock {
			in.Target = cell
			b.nextDig = b.now + b.about(b.DigEvery)
			return true
		}
	}
	if b.now < b.nextDig {
		return false
	}
	// Behind it, so that it does not fall into its own pits. What people built is left alone.
	behind := in.Aim + 2 + 2.3*b.luck.Float32()
	cell := frontier.CellAt(b.me.At().Add(frontier.Toward(behind).Scale(1.7)))
	if ground := b.ground(cell); ground != frontier.Grass && ground != frontier.Sand {
		return false
	}
	in.Target, in.Aim = cell, behind
	// It cannot dig afloat, and some swings hit a hare, so it makes up for that.
	b.nextDig = b.now + b.about(b.DigEvery/3)
	return true
}

func (b *Bot) ground(c frontier.Cell) frontier.Ground {
	return frontier.Tiles.Render(b.Client, c.X, c.Y).Ground
}

// Run plays in real time at a frame rate, until the context ends or the client is disconnected,
// and returns the client's error. It leaves the client open.
func (b *Bot) Run(ctx context.Context, frameRate int) error {
	interval := time.Second / time.Duration(max(frameRate, 1))
	for frames := time.Tick(interval); b.Client.Err() == nil && ctx.Err() == nil; <-frames {
		b.Frame(interval)
		b.Client.Update()
	}
	return b.Client.Err()
}
