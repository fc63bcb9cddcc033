package medley

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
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
	Stamp          uint8  // in the server's later builds only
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

// requests is where the echo's are counted, as if it were one more channel.
const requests = len(channels)

// mail is a game's messages.
type mail struct {
	game      *roomGame
	perSecond float64
	largest   int
	commands  [len(channels)]*tickwire.CommandType[letter]
	echo      *tickwire.RequestType[letter, letter]
	echoDue   *tickwire.EventType[pendingEcho]
}

type pendingEcho struct {
	Letter letter
	Reply  tickwire.Reply[letter]
}

// letterCounts is how many letters one end has sent on each channel.
type letterCounts [len(channels) + 1]uint32

// route is one channel of one stream.
type route struct {
	stream  uint32
	channel int
}

// postOffice is what a run knows of the letters in the history that stands.
type postOffice struct {
	streams uint32
	// handled is the clients' letters, and due how many of the rooms' were sent before the run calmed down.
	handled inTray
	due     map[route]uint32
}

func newPostOffice() postOffice { return postOffice{handled: inTray{}, due: map[route]uint32{}} }

// inTray is the letters that have reached one end's handlers.
type inTray map[route]*arrivals

type arrivals struct {
	// first and newest are zero until one has come.
	first, newest uint32
	// undone has those that the sender was told will never be handled.
	seen, undone map[uint32]bool
}

func (t inTray) of(r route) *arrivals {
	if t[r] == nil {
		t[r] = &arrivals{seen: map[uint32]bool{}, undone: map[uint32]bool{}}
	}
	return t[r]
}

// lacks returns the first letter in a range that has neither come nor been undone, or zero.
func (a *arrivals) lacks(from, to uint32) uint32 {
	for n := from; n <= to; n++ {
		if !a.seen[n] && !a.undone[n] {
			return n
		}
	}
	return 0
}

func channelOf(channel int) (name string, promise tickwire.Channel) {
	if channel == requests {
		return "echo", tickwire.ReliableUnordered
	}
	return channels[channel].name, channels[channel].channel
}

func (m *mail) declare(g *roomGame) {
	m.game = g
	m.perSecond, m.largest = pick(g.rng, 0.2, 0.5, 1, 4), pick(g.rng, 100, 1500, 4000)
	if budget := g.config.Budget; budget > 0 && budget < tickwire.BudgetLargeWorld {
		m.perSecond, m.largest = min(m.perSecond, 1), min(m.largest, budget/2)
	}
	anyone := tickwire.Require(token.Player | token.Spectator)
	for i, c := range channels {
		options := []tickwire.Option{c.channel, anyone, since(1, g.build, "Stamp")}
		if c.lane > 0 {
			options = append(options, tickwire.Lane(c.lane))
		}
		if c.limited {
			options = append(options, tickwire.RateLimit(limitPerSecond, limitBurst))
		}
		m.commands[i] = tickwire.Command[letter](g.Game, c.name, options...)
	}
	m.echo = tickwire.Request[letter, letter](g.Game, "echo", anyone)
	m.echoDue = tickwire.Event[pendingEcho](g.Game, "echo is due")
}

// write sends the next letters of a channel, now and then a burst or a large one. It returns the channel.
func (m *mail) write(rng *rand.Rand, stream uint32, sent *letterCounts, send func(*tickwire.CommandType[letter], letter) error) int {
	channel, size, count := rng.IntN(len(channels)), rng.IntN(12), 1
	switch rng.IntN(20) {
	case 0:
		size = rng.IntN(m.largest)
	case 1:
		count = 2 + rng.IntN(12)
	}
	for range count {
		number := sent[channel] + 1
		if err := send(m.commands[channel], letter{Stream: stream, Number: number, Filler: filler(number, size)}); err == nil {
			sent[channel] = number
		} else if errors.Is(err, tickwire.ErrRateLimited) && channels[channel].limited {
			m.game.run.Count("sends over a limit")
		} else if !errors.Is(err, tickwire.ErrNotConnected) {
			m.game.run.Failf("%v", err)
		}
	}
	return channel
}

func (m *mail) read(a *arrivals, channel int, l letter) {
	name, promise := channelOf(channel)
	// What was sent before a client reloaded is lost, so a stream may start anywhere.
	skips := a.newest != 0 && (l.Number < a.newest || a.lacks(a.newest+1, l.Number-1) != 0)
	if a.seen[l.Number] || a.undone[l.Number] || !bytes.Equal(l.Filler, filler(l.Number, len(l.Filler))) ||
		promise == tickwire.ReliableOrdered && skips || promise == tickwire.UnreliableSequenced && l.Number < a.newest {
		m.game.run.Breakf(faults.Wholeness, "%s letter %d of stream %d reached its handler twice, damaged, out of turn or after it was undone; the newest before it was %d",
			name, l.Number, l.Stream, a.newest)
	}
	a.first, a.newest, a.seen[l.Number] = cmp.Or(a.first, l.Number), max(a.newest, l.Number), true
}

// streamTo names a room's letters to a peer.
func streamTo(room int, peer tickwire.PeerID) uint32 { return uint32(peer)<<1 | uint32(room) }

func (r *roomServer) serveMail() {
	m, room := &r.mail, r.room
	room.OnJoin(func(p *tickwire.Peer) { r.Sent[p] = new(letterCounts) })
	room.OnLeave(func(p *tickwire.Peer, _ error) { delete(r.Sent, p) })
	for channel, command := range m.commands {
		command.Handle(room, func(_ *tickwire.Peer, l letter) { r.handle(channel, l) })
	}
	m.echo.HandleDeferred(room, func(_ *tickwire.Peer, l letter, reply tickwire.Reply[letter]) {
		r.handle(requests, l)
		m.echoDue.After(room, time.Duration(l.Number%3)*300*time.Millisecond, pendingEcho{l, reply})
	})
	m.echoDue.Handle(room, func(e pendingEcho) { e.Reply.Send(e.Letter, nil) })
}

func (r *roomServer) handle(channel int, l letter) {
	if !r.live() {
		return
	}
	a := r.post.handled.of(route{l.Stream, channel})
	newest := a.newest
	r.mail.read(a, channel, l)
	r.run.IfUndone(r.room, func() {
		a.newest = newest
		delete(a.seen, l.Number)
	})
}

func (r *roomServer) postTo(p *tickwire.Peer, rate float64) {
	if !often(r.rng, r.mail.perSecond, rate) {
		return
	}
	stream := streamTo(r.index, p.ID())
	channel := r.mail.write(r.rng, stream, r.Sent[p], func(c *tickwire.CommandType[letter], l letter) error { return c.SendTo(p, l) })
	if key := (route{stream, channel}); r.live() && !r.run.Calm() {
		before := r.post.due[key]
		r.post.due[key] = r.Sent[p][channel]
		r.run.IfUndone(r.room, func() { r.post.due[key] = before })
	}
}

// mailbox is a client's end.
type mailbox struct {
	*mail
	client *tickwire.Client
	stream uint32
	taken  inTray
	// due is how many letters were sent before the run calmed down.
	sent, due letterCounts
}

func (m *mail) open(client *tickwire.Client) *mailbox {
	box := &mailbox{mail: m, client: client}
	box.restart()
	for channel, command := range m.commands {
		command.Receive(client, func(l letter) { m.read(box.taken.of(route{l.Stream, channel}), channel, l) })
	}
	client.OnRestore(box.restore)
	return box
}

// restart starts the count again, for another room.
func (b *mailbox) restart() {
	b.game.post.streams++
	b.stream, b.taken = b.game.post.streams, inTray{}
	b.sent, b.due = letterCounts{}, letterCounts{}
}

// restore takes back what was undone. The room will give its letters those numbers again.
func (b *mailbox) restore(r tickwire.Restore) {
	for _, u := range r.Undone {
		for channel := range requests + 1 {
			name, _ := channelOf(channel)
			if l, ok := u.Value.(letter); ok && name == u.Name {
				b.undo(route{l.Stream, channel}, l.Number, u.FromClient)
			}
		}
	}
	for key := range b.taken {
		if _, promise := channelOf(key.channel); r.WentBack && promise > tickwire.ReliableUnordered {
			delete(b.taken, key)
		}
	}
}

func (b *mailbox) undo(key route, number uint32, own bool) {
	run := b.game.run
	run.Count("letters undone")
	switch {
	case own:
		a := b.game.post.handled.of(key)
		if a.seen[number] || a.undone[number] {
			run.Breakf(faults.Wholeness, "peer %d was told that its letter %d of %v was undone, which stands, or was told twice", b.client.ID(), number, key)
		}
		a.undone[number] = true
	case key.channel != requests:
		a := b.taken.of(key)
		a.newest = min(a.newest, number-1)
		delete(a.seen, number)
	}
}

// checkEnd verifies that each reliable letter that Send accepted was handled, or was reported as undone.
func (b *mailbox) checkEnd() {
	run, post, id := b.game.run, &b.game.post, b.client.ID()
	for channel, c := range channels {
		if c.channel > tickwire.ReliableUnordered {
			continue
		}
		if n := post.handled.of(route{b.stream, channel}).lacks(1, b.due[channel]); n != 0 {
			run.Breakf(faults.Wholeness, "peer %d sent %d %s letters, and number %d was never handled", id, b.due[channel], c.name, n)
		}
		for room := range b.game.rooms {
			key := route{streamTo(room, id), channel}
			if a := b.taken[key]; a != nil && a.lacks(a.first, post.due[key]) != 0 {
				run.Breakf(faults.Wholeness, "peer %d was sent %d %s letters, and lacks number %d", id, post.due[key], c.name, a.lacks(a.first, post.due[key]))
			}
		}
	}
}

func (b *mailbox) send(rate float64) {
	rng := b.game.rng
	if !b.game.run.Calm() {
		b.due = b.sent
	}
	if !often(rng, b.perSecond, rate) {
		return
	}
	if rng.IntN(8) > 0 {
		b.write(rng, b.stream, &b.sent, func(c *tickwire.CommandType[letter], l letter) error { return c.Send(b.client, l) })
		return
	}
	b.sent[requests]++
	asked, answered := letter{Stream: b.stream, Number: b.sent[requests]}, false
	b.echo.Call(b.client, asked, func(reply letter, err error) {
		if answered || err == nil && (reply.Stream != asked.Stream || reply.Number != asked.Number) {
			b.game.run.Failf("request %+v was answered twice, or with %+v", asked, reply)
		}
		answered = true
	})
}
