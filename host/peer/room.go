package peer

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/member"
	"github.com/tickwire/tickwire/invite"
)

// Room is an authoritative room on a player's own machine, which friends reach
// by its join code. It runs with or without its relay: see RelayErr.
type Room struct {
	*Match
	public *tickwire.Room
	room   *member.Room
	work   work
	// ctx is that of its slow work.
	ctx    context.Context
	cancel context.CancelFunc
	ended  chan struct{}
}

// CreateRoom runs a room on a goroutine of its own, and returns at once. From now on,
// touch the room only from its own callbacks or through Do: any other use panics. A room
// is served once.
func CreateRoom(room *tickwire.Room, cfg Config) (*Room, error) {
	if room == nil {
		return nil, errors.New("peer: the room is nil; check the error from tickwire.NewRoom")
	}
	core := drive.Core[drive.Room](room)
	if err := cfg.Migration.check(core); err != nil {
		return nil, err
	}
	release, err := drive.Claim(room)
	if err != nil {
		return nil, fmt.Errorf("peer: %w", err)
	}
	m, err := openMatch(newCode(cfg), cfg, route.Config{Founder: true, Star: true, Linger: core.Settings().ResumeWindow})
	if err != nil {
		release()
		return nil, err
	}
	m.migrate(cfg)
	h := m.newRoom(room, m.member.Host(core, m.roomConfig()))
	m.start()
	go func() {
		h.serve()
		m.standBy()
	}()
	return h, nil
}

// newRoom makes a room the one that the match hosts.
func (m *Match) newRoom(public *tickwire.Room, room *member.Room) *Room {
	h := &Room{Match: m, public: public, room: room, ended: make(chan struct{})}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.work.settleTime = drive.SettleTime(drive.Core[drive.Room](public).Settings().TickInterval)
	drive.FenceOf(public).Raise()
	m.room.Store(h)
	return h
}

func (m *Match) roomConfig() member.RoomConfig {
	return member.RoomConfig{Name: m.code.Room(), Go: func(job func(context.Context)) {
		h := m.room.Load() // only the newest runs
		h.work.start(h.ctx, job)
	}}
}

func (h *Room) serve() {
	h.run()
	go func() {
		defer close(h.ended)
		defer h.cancel()
		h.work.finish()
	}()
}

func (h *Room) run() {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	fence := drive.FenceOf(h.public)
	for {
		fence.Lower()
		wake, alive := h.work.step(h.room.Step)
		if !alive {
			return
		}
		fence.Raise()
		timer.Reset(wake - platform.Now())
		select {
		case <-timer.C:
		case <-h.wake:
		}
	}
}

// Play returns a client for the host's own player, which uses no socket and also has the
// role token.Admin. Call its Update each frame; it joins over the first few. Closing it
// leaves the room running.
func (h *Room) Play(game *tickwire.Game, cfg tickwire.ClientConfig) (*tickwire.Client, error) {
	client, err := tickwire.NewClient(game, cfg)
	if err != nil {
		return nil, err
	}
	drive.Core[drive.Client](client).Attach(lingeringLine{h.room.Local(h.data)})
	return client, nil
}

// Do runs f on the room's goroutine, between ticks, and waits for it. If ctx ends
// first, f may still run later.
func (h *Room) Do(ctx context.Context, f func(*tickwire.Room)) error {
	ran := make(chan struct{})
	h.room.Call(func() { f(h.public); close(ran) })
	h.wake.Raise()
	select {
	case <-ran:
	case <-h.ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-ran:
		return nil
	default:
		return errors.Join(fmt.Errorf("peer: the room ended first: %w", drive.NoSuchRoom), h.Err())
	}
}

// Done is closed when the room has stopped, and its slow work with it.
func (h *Room) Done() <-chan struct{} { return h.ended }

// Err returns why the room failed, or else nil.
func (h *Room) Err() error { return errors.Join(h.room.Err(), h.work.err()) }

// RelayErr returns why guests cannot find the room through its relay just now, or else
// nil. The room keeps trying. Meanwhile Ready is false, and Wait returns this error.
func (h *Room) RelayErr() error { return h.Match.Err() }

// Close leaves the match. With a Migration it hands the room to a standby, which takes under a
// second if one is ready, and up to 10 s. Otherwise it stops the room, and tells its players that
// the host left. A room with slow work first runs on for that, up to 10 s. Outside a browser
// Close waits, so the room's own callbacks must not call it.
func (h *Room) Close() error {
	go func() {
		h.work.settle(h.ended)
		h.room.Shutdown()
		h.wake.Raise()
		<-h.ended
		h.member.Close() // it may have lost the room, and be a guest
	}()
	if runtime.GOOS == "js" {
		return nil
	}
	<-h.ended
	return errors.Join(h.Err(), h.leave())
}

// JoinRoom returns at once with a client of the room that a player hosts under code.
// Call its Update each frame, and watch its Status and Err as it connects.
func JoinRoom(game *tickwire.Game, code string, client tickwire.ClientConfig, cfg Config) (*tickwire.Client, *Match, error) {
	parsed, err := invite.ParseCode(code)
	if err != nil {
		return nil, nil, err
	}
	c, err := tickwire.NewClient(game, client)
	if err != nil {
		return nil, nil, err
	}
	if err := cfg.Migration.check(nil); err != nil {
		return nil, nil, err
	}
	m, err := openMatch(parsed, cfg, route.Config{Star: true})
	if err != nil {
		return nil, nil, err
	}
	m.migrate(cfg)
	m.start()
	go m.standBy()
	drive.Core[drive.Client](c).Attach(lingeringLine{m.member.Guest()})
	return c, m, nil
}

type lingeringLine struct{ drive.Line }

func (l lingeringLine) Linger(step func() (done bool)) { platform.Linger(step, l.Close) }
