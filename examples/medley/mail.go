package medley

import (
	"bytes"
	"errors"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
	"github.com/tickwire/tickwire/token"
)

// letter is a numbered message. Package faults follows messages as far as each side's
// link; these check the rest of the way, to the game's handlers.
type letter struct {
	// Stream names one direction of one process's channel, and Number counts from 1 in it.
	Stream, Number uint32
	Filler         []byte `wire:"max=16384"`
}

// filler returns bytes that show any damage or mix-up.
func filler(number uint32, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(number + uint32(i+i>>8))
	}
	return b
}

var channels = [...]struct {
	name    string
	channel tickwire.Channel
	lane    int
	limited bool
}{
	{name: "ordered", channel: tickwire.ReliableOrdered},
	{name: "lane", channel: tickwire.ReliableOrdered, lane: 3},
	{name: "limited", channel: tickwire.ReliableOrdered, lane: 4, limited: true},
	{name: "unordered", channel: tickwire.ReliableUnordered},
	{name: "sequenced", channel: tickwire.UnreliableSequenced},
	{name: "unreliable", channel: tickwire.Unreliable},
}

// The rate limit of a limited channel.
const (
	limitPerSecond = 2
	limitBurst     = 5
)

// mail is a game's messages.
type mail struct {
	game      *roomGame
	perSecond float64
	largest   int
	commands  [len(channels)]*tickwire.CommandType[letter]
	echo      *tickwire.RequestType[letter, letter]
	streams   uint32
	peers     map[*tickwire.Peer]*postbag
	// handled counts the letters that reached the server's handlers, by stream and channel.
	handled map[[2]uint32]uint32
}

// postbag is one end's count of what it has sent and taken.
type postbag struct {
	stream uint32
	sent   [len(channels)]uint32
	taken  map[[2]uint32]*arrivals // by stream and channel
}

type arrivals struct {
	newest uint32
	seen   map[uint32]bool
}

func (m *mail) declare(g *roomGame) {
	m.game, m.peers = g, map[*tickwire.Peer]*postbag{}
	m.handled = map[[2]uint32]uint32{}
	m.perSecond, m.largest = pick(g.rng, 0.2, 0.5, 1, 4), pick(g.rng, 100, 1500, 4000)
	if budget := g.config.Budget; budget > 0 && budget < tickwire.BudgetLargeWorld {
		m.perSecond, m.largest = min(m.perSecond, 1), min(m.largest, budget/2)
	}
	anyone := tickwire.Require(token.Player | token.Spectator)
	for i, c := range channels {
		options := []tickwire.Option{c.channel, anyone}
		if c.lane > 0 {
			options = append(options, tickwire.Lane(c.lane))
		}
		if c.limited {
			options = append(options, tickwire.RateLimit(limitPerSecond, limitBurst))
		}
		m.commands[i] = tickwire.Command[letter](g.Game, c.name, options...)
	}
	m.echo = tickwire.Request[letter, letter](g.Game, "echo", anyone)
}

func (m *mail) newBag() *postbag {
	m.streams++
	return &postbag{stream: m.streams, taken: map[[2]uint32]*arrivals{}}
}

// write sends the next letters of a channel, now and then a burst or a large one.
func (m *mail) write(bag *postbag, send func(*tickwire.CommandType[letter], letter) error) {
	rng := m.game.rng
	channel, size, count := rng.IntN(len(channels)), rng.IntN(12), 1
	switch rng.IntN(20) {
	case 0:
		size = rng.IntN(m.largest)
	case 1:
		count = 2 + rng.IntN(12)
	}
	for range count {
		number := bag.sent[channel] + 1
		if err := send(m.commands[channel], letter{bag.stream, number, filler(number, size)}); err == nil {
			bag.sent[channel] = number
		} else if errors.Is(err, tickwire.ErrRateLimited) && channels[channel].limited {
			m.game.run.Count("sends over a limit")
		} else if !errors.Is(err, tickwire.ErrNotConnected) {
			m.game.run.Failf("%v", err)
		}
	}
}

func (m *mail) read(bag *postbag, channel int, l letter) {
	key, c := [2]uint32{l.Stream, uint32(channel)}, channels[channel]
	a := bag.taken[key]
	if a == nil {
		// What was sent before a client reloaded is lost, so a stream may start anywhere.
		a = &arrivals{newest: l.Number - 1, seen: map[uint32]bool{}}
		bag.taken[key] = a
	}
	if a.seen[l.Number] || !bytes.Equal(l.Filler, filler(l.Number, len(l.Filler))) ||
		c.channel == tickwire.ReliableOrdered && l.Number != a.newest+1 || c.channel == tickwire.UnreliableSequenced && l.Number < a.newest {
		m.game.run.Breakf(faults.Wholeness, "%s letter %d reached its handler twice, damaged or out of turn; the newest before it was %d", c.name, l.Number, a.newest)
	}
	a.newest, a.seen[l.Number] = max(a.newest, l.Number), true
}

func (m *mail) serve(room *tickwire.Room) {
	room.OnJoin(func(p *tickwire.Peer) { m.peers[p] = m.newBag() })
	room.OnLeave(func(p *tickwire.Peer, _ error) { delete(m.peers, p) })
	for channel, command := range m.commands {
		command.Handle(room, func(from *tickwire.Peer, l letter) {
			m.read(m.peers[from], channel, l)
			m.handled[[2]uint32{l.Stream, uint32(channel)}]++
		})
	}
	m.echo.HandleLater(room, func(_ *tickwire.Peer, l letter, reply func(letter, error)) {
		room.After(time.Duration(l.Number%3)*300*time.Millisecond, func() { reply(l, nil) })
	})
}

func (m *mail) postTo(p *tickwire.Peer, rate float64) {
	if often(m.game.rng, m.perSecond, rate) {
		m.write(m.peers[p], func(c *tickwire.CommandType[letter], l letter) error { return c.SendTo(p, l) })
	}
}

// mailbox is a client's end.
type mailbox struct {
	*mail
	client *tickwire.Client
	bag    *postbag
	calls  uint32
	// due is how many letters were sent before the run calmed down.
	due [len(channels)]uint32
}

func (m *mail) open(client *tickwire.Client) *mailbox {
	box := &mailbox{mail: m, client: client, bag: m.newBag()}
	for channel, command := range m.commands {
		command.Receive(client, func(l letter) { m.read(box.bag, channel, l) })
	}
	return box
}

// restart starts the count again, for another room.
func (b *mailbox) restart() {
	b.bag = b.newBag()
	b.due = b.bag.sent
}

// checkEnd verifies that each reliable letter that Send accepted was handled.
func (b *mailbox) checkEnd() {
	for i, c := range channels {
		if handled := b.handled[[2]uint32{b.bag.stream, uint32(i)}]; c.channel <= tickwire.ReliableUnordered && handled < b.due[i] {
			b.game.run.Breakf(faults.Wholeness, "peer %d sent %d %s letters, and %d were handled", b.client.ID(), b.due[i], c.name, handled)
		}
	}
}

func (b *mailbox) post(rate float64) {
	if !b.game.run.Calm() {
		b.due = b.bag.sent
	}
	if !often(b.game.rng, b.perSecond, rate) {
		return
	}
	if b.game.rng.IntN(8) > 0 {
		b.write(b.bag, func(c *tickwire.CommandType[letter], l letter) error { return c.Send(b.client, l) })
		return
	}
	b.calls++
	asked, answered := letter{Stream: b.bag.stream, Number: b.calls}, false
	b.echo.Call(b.client, asked, func(reply letter, err error) {
		if answered || err == nil && (reply.Stream != asked.Stream || reply.Number != asked.Number) {
			b.game.run.Failf("request %+v was answered twice, or with %+v", asked, reply)
		}
		answered = true
	})
}
