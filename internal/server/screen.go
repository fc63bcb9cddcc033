package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// Opener makes the room for a playback, with the game's own set-up.
type Opener func(*world.Playback) (*Room, error)

type screenKind uint8

const (
	replayScreen screenKind = iota
	broadcastScreen
	killcamScreen
)

// reopenTime is how long a session's vantage is kept while its client is on its way back.
const reopenTime = 10 * time.Minute

// screen shows a playback to clients. When time jumps it starts their sessions again, so it can
// also replace its room. A replay, a broadcast and a room's killcams each have one.
type screen struct {
	kind screenKind
	open Opener
	log  *slog.Logger
	// showsAll lets a client see everything, or through anyone's eyes.
	showsAll bool
	// status is what the clients are told.
	status proto.Watching
	// control, unless it is nil, hears what a client asks of time.
	control func(was, is *proto.Wish)

	host drive.Host
	now  time.Duration
	// room is nil until there is something to show. While that is so, or while it is held, newcomers wait.
	room     *Room
	held     bool
	waiting  []drive.Event
	sessions map[drive.ID]*screenSession
	// inStep says that the room is a live one's copy, and has not diverged from that.
	inStep bool
	// credit is how much of the recorded time has passed since the last update.
	credit time.Duration
}

type screenSession struct {
	vantage
	// expires is zero once the session has opened.
	expires time.Duration
}

func (s *screen) start(now time.Duration, host drive.Host) {
	s.now, s.host, s.sessions = now, host, map[drive.ID]*screenSession{}
	if s.room != nil {
		s.room.Host, s.room.Now = host, now
	}
}

// replace puts a new room in the place of any before.
func (s *screen) replace(p *world.Playback) error {
	r, err := s.open(p)
	if err == nil {
		err = p.Bind(r.World)
	}
	if err == nil && !s.showsAll {
		err = p.CheckRules(r.World)
	}
	if err != nil {
		return err
	}
	s.reopenAll()
	s.room, r.screen = r, s
	r.Host, r.Now = s.host, s.now
	r.plan(s.now, float64(r.Tick), 0)
	return nil
}

// Handle implements drive.Room.
func (s *screen) Handle(ev drive.Event) {
	s.now = max(s.now, ev.At)
	switch session := s.sessions[ev.From]; {
	case ev.Kind == drive.Call:
		ev.Func()
		return
	case ev.Kind == drive.Opened:
		session = cmp.Or(session, new(screenSession))
		session.expires = 0
		s.sessions[ev.From] = session
		s.waiting = append(s.waiting, ev)
		s.openWaiting()
		return
	case ev.Kind == drive.Closed:
		delete(s.sessions, ev.From)
		s.waiting = slices.DeleteFunc(s.waiting, func(opened drive.Event) bool { return opened.From == ev.From })
	case ev.Fresh && session != nil:
		session.vantage = vantage{}
	}
	if s.room != nil {
		s.room.Core().Handle(ev)
	}
}

func (s *screen) openWaiting() {
	if s.room == nil || s.held {
		return
	}
	s.room.Now = s.now
	for _, ev := range s.waiting {
		s.room.open(ev)
	}
	s.waiting = s.waiting[:0]
}

// admit welcomes a client whose build can watch.
func (s *screen) admit(c *Conn) {
	r, others := c.Room, 0
	for _, other := range r.Conns {
		if other.watcher != nil && other.Phase != Closed {
			others++
		}
	}
	if s.kind != killcamScreen && others >= r.Config.MaxSpectators {
		c.refuse(drive.Full, fmt.Sprintf("the room's MaxSpectators is %d", r.Config.MaxSpectators))
		return
	}
	c.watcher = s.newWatcher(c, &s.sessions[c.Session].vantage)
	c.sendWelcome()
	c.watcher.tell(s.status)
	if c.Phase == Loading && (c.carried.loaded || s.kind == killcamScreen) {
		c.skipLoading()
	}
}

// grant takes a client's wish, as far as it may have it.
func (s *screen) grant(v *vantage, wish proto.Wish) {
	if !s.showsAll {
		wish.Eyes = 0
	}
	if s.control != nil {
		s.control(&v.Wish, &wish)
	}
	v.Wish = wish
}

func (s *screen) reopen(c *Conn) {
	session := s.sessions[c.Session]
	reopener, ok := s.host.(drive.Reopener)
	if !ok {
		c.close(drive.Goodbye{Reason: drive.RoomFailed, Text: "this server cannot show a jump in time"})
		return
	}
	c.forget(drive.Goodbye{Reason: drive.Transferred})
	delete(s.sessions, c.Session)
	if next, ok := reopener.Reopen(c.Session); ok {
		session.expires = s.now + reopenTime
		s.sessions[next] = session
	}
}

// reopenAll is for a jump in time.
func (s *screen) reopenAll() {
	r := s.room
	if r == nil {
		return
	}
	for _, c := range r.Conns {
		if c.Phase != Closed {
			s.reopen(c)
		}
	}
	r.timeline, s.credit = clock.Timeline{}, 0
	r.plan(s.now, float64(r.Tick), 0)
}

// listen takes the clients' hellos and wishes.
func (s *screen) listen(now time.Duration) {
	s.now = now
	if s.room == nil {
		return
	}
	s.room.Now = now
	s.room.listen()
	for w := range s.room.watchers {
		if w.conn.Peer.ID != cmp.Or(w.Eyes, proto.MaxPeerID) {
			s.reopen(w.conn)
		}
	}
}

// reel is where a screen's updates come from.
type reel interface {
	// wait returns how long after the last update the next comes, if there is one yet.
	wait() (time.Duration, bool)
	run()
}

// longestStep is the most time that a screen makes up for at once. After a longer stall it is late.
const longestStep = 250 * time.Millisecond

// play runs the updates that a time brings at a speed, and returns the time until the next.
func (s *screen) play(from reel, elapsed time.Duration, speed float64) (next time.Duration) {
	s.credit += time.Duration(float64(min(elapsed, longestStep)) * speed)
	for {
		wait, ok := from.wait()
		if !ok {
			s.credit = 0
			return s.interval()
		}
		if wait > s.credit {
			if speed == 0 || speed > 1 {
				return s.interval()
			}
			return min(time.Duration(math.Ceil(float64(wait-s.credit)/speed)), s.interval())
		}
		s.credit -= wait
		at := s.now
		if speed > 0 {
			at -= time.Duration(float64(s.credit) / speed)
		}
		s.update(from.run, at, speed)
	}
}

func (s *screen) interval() time.Duration {
	if s.room == nil {
		return time.Second / 60
	}
	return s.room.Interval()
}

// update runs one, which belongs at a time, and keeps the clients' timeline true to it.
func (s *screen) update(run func(), at time.Duration, speed float64) {
	var before uint64
	if s.room != nil {
		before = s.room.Tick
	}
	run()
	r := s.room
	if r == nil {
		return
	}
	r.noteStatics()
	for p := range r.Peers {
		r.Player(p).follow() // a view stays where its last entity was
	}
	scale := min(speed*r.Scale, proto.MaxSpeed)
	changed := r.timeline.Rate(at) != scale*float64(r.TickRate)
	strayed := math.Abs(r.timeline.Position(at)-float64(r.Tick)) > max(scale, 1)
	if r.Tick != before && (changed || strayed) || scale == 0 && changed {
		r.plan(at, float64(r.Tick), scale)
	}
}

// halt tells the clients that no tick is coming.
func (s *screen) halt() {
	if r := s.room; r.timeline.Rate(s.now) != 0 {
		r.plan(s.now, float64(r.Tick), 0)
	}
}

// show sends the clients what the updates have brought.
func (s *screen) show() {
	r := s.room
	if r == nil {
		return
	}
	s.openWaiting()
	// A tick or two late is within what the clients allow for.
	if slack := 3 * max(r.timeline.Rate(s.now)/float64(r.TickRate), 1); r.timeline.Position(s.now) > float64(r.Tick)+slack {
		s.halt()
	}
	for w := range r.watchers {
		w.look()
		w.tell(s.status)
	}
	if len(s.sessions) > len(r.bySession) {
		maps.DeleteFunc(s.sessions, func(id drive.ID, session *screenSession) bool {
			return r.bySession[id] == nil && session.expires < s.now && !s.held
		})
	}
	r.lastUpdate = s.now
	r.timeline.Trim(s.now)
	r.Debugger.Advanced()
	r.flush()
}

// follow runs a part of a live room's tape. Once the copy has diverged, it waits for a state.
func (s *screen) follow(p *world.Playback, t *take) (err error) {
	if t.state != nil && (s.room == nil || s.room.Playback != p) {
		s.inStep = false
		if err := s.replace(p); err != nil {
			return err
		}
	}
	switch r := s.room; {
	case t.state != nil && (t.jump || !s.inStep):
		s.inStep, s.held = true, false
		return r.Load(t.state)
	case t.state == nil && s.inStep:
		err = p.Run(r.World, t.frame)
	}
	if err != nil {
		s.inStep = false
		s.held = true
		s.reopenAll()
		s.log.Warn("a room's copy has gone another way, and shows nothing until the next checkpoint; sim's CheckSaves finds the cause", "err", err)
	}
	return nil
}

// screenCore is the part of drive.Room that replays and broadcasts share.
type screenCore struct {
	screen
	game string
}

// Settings implements drive.Room. It gives no tick interval, since a seek may take many.
func (s *screenCore) Settings() drive.RoomSettings {
	const resumeWindow = 20 * time.Second
	return drive.RoomSettings{Game: s.game, ResumeWindow: resumeWindow}
}

// Start implements drive.Room.
func (s *screenCore) Start(now time.Duration, host drive.Host) {
	s.log = s.log.With("room", host.Name())
	s.start(now, host)
}

// Spent implements drive.Room.
func (s *screenCore) Spent(time.Duration) {}

// Tick implements drive.Room.
func (s *screenCore) Tick() uint64 {
	if s.room == nil {
		return 0
	}
	return s.room.Tick
}

func (s *screenCore) closeAll(why drive.Goodbye) {
	why.Text = proto.ClipText(why.Text, drive.MaxGoodbyeText)
	for _, id := range slices.Sorted(maps.Keys(s.sessions)) {
		s.host.Close(id, why)
	}
}
