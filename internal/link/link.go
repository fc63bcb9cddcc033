// Package link turns a session's unreliable datagrams into acknowledged, paced
// packets that carry messages on independent channels.
//
// A packet may also carry one section of its owner's state, such as inputs or
// part of a snapshot. State is never sent again, but its fate is reported.
//
// A Link is pure: it has no clock and no socket, and never times out. Once a tick
// or frame its owner passes in what arrived, drains Next and Fate, sends its
// state, and then sends packets for as long as Pending reports true. The format
// is in docs/protocol/link.md.
package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/ring"
)

// Mode is what a channel promises about its messages.
type Mode uint8

// The modes. No message is ever delivered twice or in part.
const (
	// Unreliable messages may be lost or reordered.
	Unreliable Mode = iota
	// UnreliableSequenced messages may be lost, and are dropped if overtaken.
	UnreliableSequenced
	// ReliableUnordered messages all arrive, each as soon as it can.
	ReliableUnordered
	// ReliableOrdered messages all arrive, in the order sent.
	ReliableOrdered
)

func (m Mode) reliable() bool { return m >= ReliableUnordered }

const (
	// MaxState is the most state that fits one packet.
	MaxState = drive.MaxPayload - maxFixedHeader - minRuns
	// MaxChannels is the most channels that a link can have.
	MaxChannels = 256
	// DefaultQueueBytes is the default for Config.QueueBytes.
	DefaultQueueBytes = 1 << 20
	// DefaultMaxMessage is the default for Config.MaxMessage.
	DefaultMaxMessage = 512 << 10
	// MinBudget is the lowest budget that can be kept. A lower one is raised to it.
	MinBudget = 512

	defaultOverhead = 21
	trimInterval    = 5 * time.Second
	// never is a time before any reading of the clock, and safe to subtract from one.
	never time.Duration = -1 << 61
)

// Errors from Send.
var (
	ErrTooLarge  = errors.New("message is too large")
	ErrQueueFull = errors.New("send queue is full")
	ErrNoChannel = errors.New("no such channel")
)

// Errors from Receive.
var (
	ErrMalformed = errors.New("malformed packet")
	ErrDuplicate = errors.New("duplicate or very late packet")
)

// Config sets up one end of a link. Both ends need the same Channels, QueueBytes
// and MaxMessage.
type Config struct {
	// Channels gives the mode of each channel, by index. The link keeps the slice.
	Channels []Mode
	// Thrifty lists the channels on which bytes matter more than delay. Only their shortest
	// messages are repeated before they are known to be lost.
	Thrifty []int
	// QueueBytes bounds the messages that wait to be sent or acknowledged, on all
	// channels together. The default is 1 MiB, or twice MaxMessage if that is more.
	QueueBytes int
	// MaxMessage is the size of the largest message, at most QueueBytes. The
	// default is 512 KiB, or half of QueueBytes if that is less.
	MaxMessage int
	// Budget is the most bytes to send in any one second, Overhead included, or 0
	// for no limit. It holds while the owner keeps its state within Allowance.
	Budget int
	// Overhead is the bytes that the driver adds to each packet, 21 by default.
	Overhead int
	// FirstSequence is the number of the first packet, 1 by default and below 2^47.
	FirstSequence uint64
}

// Link is one end of a link. It is not safe for concurrent use.
type Link struct {
	cfg      Config
	channels []*channel // nil until used, and cut short after the last that is
	now      time.Duration
	heardAt  time.Duration
	trimAt   time.Duration

	received received
	history  history
	rtt      roundTrip
	control  controller
	pacer    pacer
	out      outbox
	in       inbox
	copies   copies
	stats    Stats
}

type channel struct {
	index      uint8
	mode       Mode
	repeatSize uint16
	sendQueue
	assembly
	stats ChannelStats
}

// New returns one end of a link.
func New(cfg Config) *Link {
	cfg.Channels = cfg.Channels[:min(len(cfg.Channels), MaxChannels)]
	if cfg.QueueBytes <= 0 {
		cfg.QueueBytes = max(DefaultQueueBytes, 2*cfg.MaxMessage)
	}
	if cfg.MaxMessage <= 0 {
		cfg.MaxMessage = min(DefaultMaxMessage, cfg.QueueBytes/2)
	}
	cfg.MaxMessage = min(cfg.MaxMessage, cfg.QueueBytes)
	cfg.Overhead = cmp.Or(max(cfg.Overhead, 0), defaultOverhead)
	cfg.FirstSequence = cmp.Or(cfg.FirstSequence%(sequenceLimit/2), 1)

	l := &Link{cfg: cfg, now: never, trimAt: never, heardAt: never}
	l.received.sentAt = never
	l.history = newHistory(cfg.FirstSequence)
	l.rtt = newRoundTrip()
	l.control = newController()
	l.pacer = newPacer(cfg.Overhead)
	l.in = inbox{maxMessage: cfg.MaxMessage, limit: max(cfg.QueueBytes, 16*pieceCost)}
	l.SetBudget(cfg.Budget)
	return l
}

// used returns a channel, or nil if it has carried nothing.
func (l *Link) used(index int) *channel {
	if index < 0 || index >= len(l.channels) {
		return nil
	}
	return l.channels[index]
}

func (l *Link) channel(index int) *channel {
	if l.used(index) == nil {
		const step = 8
		l.channels = append(l.channels, make([]*channel, max((index/step+1)*step-len(l.channels), 0))...)
		c := &channel{index: uint8(index), mode: l.cfg.Channels[index], repeatSize: repeatSize}
		if slices.Contains(l.cfg.Thrifty, index) {
			c.repeatSize = thriftyRepeatSize
		}
		c.sendQueue.init()
		c.assembly.init()
		l.channels[index] = c
	}
	return l.channels[index]
}

// MaxMessage is the size of the largest message that Send accepts.
func (l *Link) MaxMessage() int { return l.cfg.MaxMessage }

// Send queues a copy of a message. After an error nothing was queued, and the
// channel is still usable.
func (l *Link) Send(channel int, msg []byte) error {
	if channel < 0 || channel >= len(l.cfg.Channels) {
		return fmt.Errorf("%w: %d of %d", ErrNoChannel, channel, len(l.cfg.Channels))
	}
	if len(msg) > l.cfg.MaxMessage {
		l.stats.TooLarge++
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(msg), l.cfg.MaxMessage)
	}
	c := l.channel(channel)
	if max(len(msg), minMessageCost) > l.out.room(c.queued, l.cfg.QueueBytes) {
		l.stats.QueueFull++
		return ErrQueueFull
	}
	l.out.add(c, msg)
	c.stats.MessagesSent++
	return nil
}

// Room is how many bytes of messages a channel has room for. promised is how many of them
// its owner is about to send anyway.
func (l *Link) Room(channel, promised int) int {
	return l.out.room(l.channel(channel).queued+promised, l.cfg.QueueBytes)
}

// Backlog describes a channel's outgoing messages.
type Backlog struct {
	// Queued is the bytes that are not yet acknowledged, and Unsent those that have never left.
	Queued, Unsent int
	// Sent counts the messages, and Delivered those up to the first unacknowledged one.
	Sent, Delivered uint64
}

// Backlog returns a reliable channel's.
func (l *Link) Backlog(channel int) Backlog {
	c := l.used(channel)
	if c == nil {
		return Backlog{}
	}
	b := Backlog{Queued: c.queued, Sent: c.stats.MessagesSent, Delivered: c.delivered}
	if c.fresh < c.chunks.End {
		b.Unsent = int(uint32(c.data.End) - c.chunks.At(c.fresh).offset)
	}
	return b
}

// Rate is the bytes a second that congestion control and the budget allow.
func (l *Link) Rate() int {
	if l.pacer.budgetRate > 0 {
		return int(min(l.control.rate, l.pacer.budgetRate))
	}
	return int(l.control.rate)
}

// Next returns the next message received, which is valid until the next call of
// Next or Receive. While too many wait here, reliable messages stay with their
// sender and unreliable ones are dropped.
func (l *Link) Next() (channel int, msg []byte, ok bool) { return l.in.next() }

// Waiting returns how many messages Next has to give. If crowded, they are near the
// limit, and their sender may be holding more.
func (l *Link) Waiting() (messages int, crowded bool) {
	return l.in.waiting, l.in.backlog() >= l.in.limit/2
}

// NextSequence is the number that the next packet will get.
func (l *Link) NextSequence() uint64 { return l.history.packets.End }

// Fate returns the next report that a sent packet was acknowledged or lost. A
// packet reported lost may be reported acknowledged later.
func (l *Link) Fate() (sequence uint64, acked, ok bool) {
	fates := &l.history.fates
	if fates.Len() == 0 {
		return 0, false, false
	}
	fate := *fates.Front()
	fates.Start++
	return fate >> 1, fate&1 != 0, true
}

// SetBudget changes Config.Budget.
func (l *Link) SetBudget(bytesPerSecond int) { l.pacer.setBudget(bytesPerSecond) }

// Unacked is the number of reliable messages that are not yet acknowledged, or
// that follow such a message on their channel.
func (l *Link) Unacked() int { return l.out.unacked }

// advance does all that depends on time alone. It runs before sending, and not on
// receiving, so that a batch of late acks is judged as a whole.
func (l *Link) advance(now time.Duration) {
	if l.now == never {
		l.heardAt = max(l.heardAt, now)
	}
	l.now = max(l.now, now)
	l.detectLoss()
	l.control.judge(&l.rtt, l.history.total)
	l.stats.Expired += l.out.expire(l.now)
	l.pacer.refill(l.now, l.control.rate, l.out.waiting)
	if l.now >= l.trimAt {
		l.trimAt = l.now + trimInterval
		l.trim()
	}
}

// trim gives back memory that a burst left behind.
func (l *Link) trim() {
	l.history.trim()
	l.in.trim()
	for _, c := range l.channels {
		if c != nil {
			ring.Trim(&c.chunks.Queue)
			ring.Trim(&c.data.Queue)
			l.in.trimChannel(c)
		}
	}
}
