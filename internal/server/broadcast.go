package server

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// FeedClient is a connection to a live room.
type FeedClient interface {
	// ReadFeed returns what has arrived. fresh says that it starts a new feed.
	ReadFeed() (data []byte, fresh bool)
	Err() error
	Close()
}

// BroadcastConfig sets up a Broadcast.
type BroadcastConfig struct {
	Game    string
	Connect func() (FeedClient, error)
	Open    Opener
	ShowAll bool
	Log     *slog.Logger
}

const (
	// A broadcast starts once it has feedBuffer in hand. When it has over feedSurplus, as after an
	// outage, it plays at catchUpSpeed.
	feedBuffer   = 300 * time.Millisecond
	feedSurplus  = time.Second
	catchUpSpeed = 1.25
	redialAfter  = time.Second
	// lastLook is how long spectators have to draw the end.
	lastLook = time.Second
	// MaxBroadcastDelay bounds a room's. All of that arrives at once when its match ends, so a broadcast
	// that holds much more is too slow for its match.
	MaxBroadcastDelay = 30 * time.Minute
	maxBuffered       = MaxBroadcastDelay + 5*time.Minute
)

type broadcastPhase uint8

const (
	buffering broadcastPhase = iota
	airing
	catchingUp
	signingOff
)

// Broadcast is the drive.Room that shows a live room's feed to spectators.
type Broadcast struct {
	screenCore
	connect func() (FeedClient, error)
	// client is nil until dialAt.
	client FeedClient
	dialAt time.Duration
	reader feedReader
	// queue is what has arrived, and buffered how long that lasts.
	queue    []*fedTake
	buffered time.Duration

	// reached is the newest tick that has run. Until one has taken time, it is zero.
	reached uint64

	phase             broadcastPhase
	playedAt, closeAt time.Duration
	// end is nil until no more will arrive. failure is what went wrong, if anything did.
	end     *drive.Goodbye
	failure error
}

// NewBroadcast returns one that connects when it starts.
func NewBroadcast(config BroadcastConfig) *Broadcast {
	b := &Broadcast{connect: config.Connect}
	b.screen = screen{kind: broadcastScreen, open: config.Open, showsAll: config.ShowAll, log: config.Log}
	b.game, b.status.Speed = config.Game, 1
	return b
}

// Advance implements drive.Room.
func (b *Broadcast) Advance(now time.Duration) time.Duration {
	elapsed := now - b.playedAt
	b.playedAt = now
	b.listen(now)
	if b.end == nil {
		b.receive()
	}
	next := b.play(b, elapsed, b.speed())
	b.show()
	return now + next
}

func (b *Broadcast) speed() float64 {
	switch {
	case b.phase == signingOff:
	case len(b.queue) == 0 && b.end != nil:
		b.phase, b.closeAt = signingOff, b.now+lastLook
	case len(b.queue) == 0:
		b.phase = buffering
	case b.end != nil:
		b.phase = airing
	case b.buffered > feedSurplus:
		b.phase = catchingUp
	case b.phase == buffering && b.buffered >= feedBuffer, b.phase == catchingUp && b.buffered <= feedBuffer:
		b.phase = airing
	}
	return [...]float64{airing: 1, catchingUp: catchUpSpeed, signingOff: 0}[b.phase]
}

func (b *Broadcast) receive() {
	if b.client == nil && b.now < b.dialAt {
		return
	}
	if b.client == nil {
		client, err := b.connect()
		if err != nil {
			b.fail(err)
			return
		}
		b.client = client
	}
	data, fresh := b.client.ReadFeed()
	if fresh {
		b.reader = feedReader{}
	}
	b.reader.unread = append(b.reader.unread, data...)
	t, err := b.reader.next()
	for ; t != nil && err == nil; t, err = b.reader.next() {
		if t.playback == nil { // no header came first
			err = proto.ErrMalformed
			break
		}
		b.queue = append(b.queue, t)
		b.buffered += t.at
	}
	switch lost := b.client.Err(); {
	case err != nil:
		b.fail(fmt.Errorf("its feed cannot be read: %w", err))
	case b.buffered > maxBuffered:
		b.queue = nil
		b.fail(fmt.Errorf("it is over %v behind its feed; give it more CPU, or fewer spectators", maxBuffered))
	case b.reader.ended || errors.Is(lost, drive.Shutdown) || errors.Is(lost, drive.NoSuchRoom) && b.room != nil:
		b.end = &drive.Goodbye{Reason: drive.Shutdown, Text: "the match is over"}
	case lost == nil:
	case slices.ContainsFunc(passingFaults, func(fault error) bool { return errors.Is(lost, fault) }):
		b.log.Warn("the broadcast has lost its feed, and connects again", "err", lost)
		b.client, b.dialAt = nil, b.now+redialAfter
	default:
		b.fail(lost)
	}
}

// passingFaults are the ends of a feed that another try may mend.
var passingFaults = []error{drive.TimedOut, drive.NoAnswer, drive.NoGrant, drive.TokenExpired, drive.Full, drive.NoSuchRoom, drive.RoomFailed}

func (b *Broadcast) fail(err error) {
	b.log.Error("the broadcast cannot go on", "err", err)
	b.end = &drive.Goodbye{Reason: drive.RoomFailed, Text: "the broadcast has lost the match"}
	b.failure = fmt.Errorf("the broadcast failed: %w", err)
}

func (b *Broadcast) wait() (time.Duration, bool) {
	if len(b.queue) == 0 {
		return 0, false
	}
	return b.queue[0].at, true
}

func (b *Broadcast) run() {
	t := b.queue[0]
	b.queue[0], b.queue = nil, b.queue[1:]
	b.buffered -= t.at
	otherBuild := b.room != nil && b.room.Playback != t.playback
	err := b.follow(t.playback, &t.take)
	if err == nil {
		b.noteProgress(t.at)
		return
	}
	b.reopenAll()
	b.room, b.queue = nil, nil
	if b.fail(err); otherBuild {
		b.end.Text = "the match has moved to a build that this broadcast cannot show"
	}
}

// noteProgress follows a take. The ticks that it has passed in no time are skipped.
func (b *Broadcast) noteProgress(took time.Duration) {
	if b.room == nil || b.room.Tick <= b.reached || b.reached == 0 && took == 0 {
		return
	}
	if took == 0 {
		b.status.Skipped += b.room.Duration(b.room.Tick - b.reached)
	}
	b.reached = b.room.Tick
}

// Done implements drive.Room.
func (b *Broadcast) Done() bool { return b.phase == signingOff && b.now >= b.closeAt }

// Stop implements drive.Room.
func (b *Broadcast) Stop(_ time.Duration, why drive.Goodbye) error {
	if b.client != nil {
		b.client.Close()
	}
	if b.Done() {
		why = *b.end
	}
	b.closeAll(why)
	return b.failure
}
