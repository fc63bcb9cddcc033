// Package bot plays the arena. A Bot is a client like any other: it knows only what
// its own screen shows, and sends only inputs.
package bot

import (
	"context"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

var names = []string{"Ohm", "Volt", "Flux", "Relay", "Diode", "Fuse", "Coil", "Spark", "Gauss", "Probe", "Shunt", "Surge"}

// Name returns the name of the n-th bot, from 0.
func Name(n int) string {
	name := "Bot " + names[n%len(names)]
	if n < len(names) {
		return name
	}
	return fmt.Sprint(name, " ", n/len(names)+1)
}

// Config returns the settings of the n-th bot's client.
func Config(n int) tickwire.ClientConfig {
	return tickwire.ClientConfig{Join: arena.Entry.Ask(arena.Hello{Name: Name(n)})}
}

// Bot plays through one client.
type Bot struct {
	Client *tickwire.Client
	Brain  *Brain
	// View is what the last call of Frame saw.
	View View
	// NoRewind turns lag compensation off for the bot's shots.
	NoRewind bool
}

// New returns an honest bot, whose seed decides its skill and its choices.
func New(client *tickwire.Client, seed uint64) *Bot {
	return &Bot{Client: client, Brain: NewBrain(seed, Honest)}
}

// Frame looks at what the client drew last, and sets and returns its input. Call it
// before each Update, with the time since the last.
func (b *Bot) Frame(elapsed time.Duration) arena.Controls {
	b.View.OfClient(b.Client)
	in := b.Brain.Think(elapsed.Seconds(), &b.View)
	in.NoRewind = b.NoRewind
	arena.Pad.Set(b.Client, in)
	return in
}

// Run plays in real time at a frame rate, until the context ends or the client is
// disconnected, and returns the client's error. It leaves the client open.
func (b *Bot) Run(ctx context.Context, frameRate int) error {
	frames := time.NewTicker(time.Second / time.Duration(max(frameRate, 1)))
	defer frames.Stop()
	for last := time.Now(); b.Client.Err() == nil; {
		select {
		case <-ctx.Done():
			return nil
		case now := <-frames.C:
			b.Frame(now.Sub(last))
			b.Client.Update()
			last = now
		}
	}
	return b.Client.Err()
}
