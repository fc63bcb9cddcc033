package session

import (
	"cmp"
	"crypto/rand"
	"io"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inbox"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

const (
	// inboxPackets is the most payloads that wait for a client's loop.
	inboxPackets = 512
	// inboxNotices is the most other events. They cannot be dropped, so one more
	// ends the session.
	inboxNotices = 4096
)

// serverID is the From of every event on a line.
const serverID drive.ID = 1

// PathID names one socket or stream of a Dialer. It is never zero or reused.
type PathID uint64

// Network is what a driver does for a Dialer. Its answers come later, as calls of
// the Dialer's methods.
type Network interface {
	// Fetch asks for a grant, to be passed to Granted.
	Fetch()
	// Dial opens a new socket or stream, and then calls Ready or Failed. It
	// returns false if it does not support the endpoint.
	Dial(id PathID, e token.Endpoint) bool
	// Write sends a packet and does not keep it.
	Write(id PathID, packet []byte)
	// Hangup closes a path after what was written. Each path gets exactly one.
	Hangup(id PathID)
}

// DialerConfig sets up a Dialer. Now and Network are required.
type DialerConfig struct {
	Now     func() time.Duration
	Network Network
	Rand    io.Reader
	// Resume is the ResumeToken of an earlier process. If that session is gone,
	// the dialer fetches a grant.
	Resume []byte
	// ConfirmResume fetches a grant first, and uses Resume only if that is for the same
	// holder. It is for a token that was kept without the game knowing whose it is.
	ConfirmResume bool
	// ConnectTimeout is how long an endpoint of a grant has to answer, and Timeout
	// is the silence that makes a session away. Both default to DefaultTimeout.
	ConnectTimeout, Timeout time.Duration
	// Notify, if set, is called when Poll has something new.
	Notify func()
}

// DialerStats describes a Dialer.
type DialerStats struct {
	// Attempts counts the paths dialled, and Resumes the moves to a new one.
	Attempts, Resumes uint64
	// Timeouts counts the times that the session went away.
	Timeouts uint64
	// Unsendable counts payloads that broke the rules of package drive.
	Unsendable uint64
	Dropped    Drops
}

type phase uint8

const (
	starting   phase = iota
	reclaiming       // trying an earlier process's ticket
	fetching         // waiting for a grant
	joining          // trying a grant
	inSession
	closed
)

// Dialer is a client's end of a session. It implements drive.Line.
type Dialer struct {
	cfg DialerConfig

	mu    sync.Mutex
	now   time.Duration
	phase phase
	// client is the latest hello, and session the latest welcome.
	client   hello
	session  welcome
	protocol uint64
	holder   string
	// unconfirmed is an earlier process's token, while it waits for a grant.
	unconfirmed *resumeToken

	search
	current *path
	// heard is when the session last had a packet. Older ones than floor came
	// from the room before.
	heard time.Duration
	floor uint64
	health
	away      bool
	transport string

	inbox inbox.Queue
	// unseenRooms counts the Opened events that the core has yet to poll. Until
	// it has, what it sends is meant for the wrong room.
	unseenRooms     int
	traffic         drive.Traffic
	stats           DialerStats
	packet, message []byte
}

var _ drive.Line = (*Dialer)(nil)

// NewDialer returns a dialer that starts at its first Advance.
func NewDialer(cfg DialerConfig) *Dialer {
	if cfg.Rand == nil {
		cfg.Rand = rand.Reader
	}
	if cfg.Notify == nil {
		cfg.Notify = func() {}
	}
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, DefaultTimeout)
	cfg.Timeout = cmp.Or(cfg.Timeout, DefaultTimeout)
	return &Dialer{
		cfg: cfg, client: hello{process: randomID(cfg.Rand), fresh: true},
		packet: make([]byte, 0, secure.MaxPacket), message: make([]byte, 0, 16),
	}
}

func (d *Dialer) lock() {
	d.mu.Lock()
	d.now = max(d.now, d.cfg.Now())
}

// Now reads the driver's clock.
func (d *Dialer) Now() time.Duration { return d.cfg.Now() }

// Advance does what is due, and returns when to call it again. Early calls are
// harmless.
func (d *Dialer) Advance() (wake time.Duration, alive bool) {
	d.lock()
	defer d.mu.Unlock()
	switch d.phase {
	case starting:
		d.start()
	case inSession:
		d.watch()
	}
	return d.pursue(), d.phase != closed
}

// Poll returns the next event.
func (d *Dialer) Poll() (drive.Event, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ev, ok := d.inbox.Pop()
	if ok && ev.Kind == drive.Opened {
		d.unseenRooms--
	}
	return ev, ok
}

// Send seals and sends a payload. Without a connection it is lost, as any may be.
func (d *Dialer) Send(payload []byte) {
	d.lock()
	defer d.mu.Unlock()
	if !isPayload(payload) {
		d.stats.Unsendable++
	} else if d.current != nil && d.unseenRooms == 0 {
		d.send(d.current, secure.Payload, payload)
	}
}

// Close tells the server that the player has left, and frees every path.
func (d *Dialer) Close() {
	d.lock()
	defer d.mu.Unlock()
	d.finish(drive.Goodbye{Reason: drive.Left})
}

// Transport names what carries the session, or last did.
func (d *Dialer) Transport() string {
	d.lock()
	defer d.mu.Unlock()
	return d.transport
}

// Traffic counts the datagrams of every path.
func (d *Dialer) Traffic() drive.Traffic {
	d.lock()
	defer d.mu.Unlock()
	return d.traffic
}

// Stats returns the counters.
func (d *Dialer) Stats() DialerStats {
	d.lock()
	defer d.mu.Unlock()
	return d.stats
}

// ResumeToken is the same for the whole of a session, so saving it once is enough.
func (d *Dialer) ResumeToken() []byte {
	d.lock()
	defer d.mu.Unlock()
	if d.phase != inSession {
		return nil
	}
	t := resumeToken{protocol: d.protocol, ticket: d.session.ticket, holder: d.holder}
	for _, r := range d.routes {
		t.endpoints = append(t.endpoints, r.endpoint)
	}
	return t.encode()
}

// Receive takes a datagram that arrived at a given time. It spoils the bytes.
func (d *Dialer) Receive(at time.Duration, id PathID, packet []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.now = max(d.now, at)
	countReceived(&d.traffic, packet)
	if p := d.findPath(id); p != nil {
		d.stats.Dropped.count(d.receive(at, p, packet))
	} else {
		d.stats.Dropped.Stray++
	}
}

func (d *Dialer) receive(at time.Duration, p *path, packet []byte) error {
	before := p.Stage()
	in, err := p.Receive(packet)
	if err != nil {
		return err
	}
	if before != secure.Connected {
		d.progress(p)
		if in.Kind != secure.Payload {
			return nil
		}
	}
	if in.Kind == secure.Disconnect {
		// If the session is over too, resuming it will bring the reason.
		d.fail(p, errHungUp)
		return nil
	}
	if p == d.current {
		d.hear()
	} else if p.route.next {
		d.extend(p)
	}
	switch {
	case in.Kind == secure.KeepAlive || d.phase == closed:
	case p != d.current && p != d.candidate:
		return secure.ErrStray
	case !isPayload(in.Body):
		return d.control(p, in)
	case p != d.current || in.Sequence < d.floor:
		return secure.ErrStray
	default:
		if d.inbox.PushPacket(serverID, at, in.Body, inboxPackets) {
			d.stats.Dropped.Overflowed++
		}
		d.cfg.Notify()
	}
	return nil
}

func (d *Dialer) control(p *path, in secure.Packet) error {
	switch in.Body[0] {
	case kindWelcome:
		if w, ok := parseWelcome(in.Body); ok {
			d.welcomed(p, w, in.Sequence)
			return nil
		}
	case kindGoodbye:
		if why, ok := parseGoodbye(in.Body); ok {
			switch {
			case d.phase == reclaiming:
				d.fetch()
			case p.route.next: // it may never have had the session
				d.fail(p, errHungUp)
			default:
				d.finish(why)
			}
			return nil
		}
	case kindMoved:
		if to, ok := parseDestination(in.Body[1:]); ok && d.phase != joining {
			d.moved(p, to)
			return nil
		} else if ok { // its welcome was lost, so it has no ticket
			d.fail(p, errHungUp)
			return nil
		}
	case kindUnheard:
		if p == d.current {
			d.warned()
		}
		return nil
	}
	return secure.ErrMalformed
}

func (d *Dialer) welcomed(p *path, w welcome, sequence uint64) {
	first, moved := d.phase != inSession, p != d.current
	// Revisions are in order only within one process, and a new connection has the last word.
	newer := first || w.revision > d.session.revision || moved && w.restored != d.session.restored
	transferred := !first && newer && w.stay != d.session.stay
	restored := !first && newer && !transferred && w.restored != d.session.restored
	if newer && w.restored != d.session.restored {
		d.diedYoung, d.session.next = false, nil // it was no firewall
		if d.via != nil {
			d.via.proven = true
		}
		d.settleRoutes(p.route.next)
	}
	announced := newer && string(w.next) != string(d.session.next)
	if newer {
		d.session = w
	}
	if moved {
		d.adopt(p)
	}
	if announced {
		next, _ := parseDestination(w.next)
		d.expect(next)
		d.pursue()
	}
	d.send(p, secure.Payload, ack{revision: d.session.revision}.append(d.message))
	if moved && !first {
		d.stats.Resumes++
		d.announce(drive.Event{Kind: drive.Back})
	}
	if first || transferred || restored {
		d.floor = sequence
		d.unseenRooms++
		d.announce(drive.Event{Kind: drive.Opened, Restored: restored})
	}
}

func (d *Dialer) announce(ev drive.Event) {
	if d.inbox.Notices() >= inboxNotices {
		d.finish(drive.Goodbye{Reason: drive.TimedOut, Text: "the game stopped reading its connection"})
	}
	if d.phase != closed {
		ev.From, ev.At = serverID, d.now
		d.inbox.PushNotice(ev)
		d.cfg.Notify()
	}
}

func (d *Dialer) finish(why drive.Goodbye) {
	if d.phase == closed {
		return
	}
	d.leave()
	d.phase = closed
	d.inbox.PushNotice(drive.Event{Kind: drive.Closed, From: serverID, At: d.now, Goodbye: why})
	d.cfg.Notify()
}

// leave disconnects every path, including any that carries the session.
func (d *Dialer) leave() {
	for _, p := range [...]*path{d.current, d.candidate} {
		if p != nil {
			d.disconnect(p, disconnectRepeats)
			d.drop(p)
		}
	}
	d.stopSearch()
}

func (d *Dialer) send(p *path, kind secure.Kind, body []byte) {
	d.write(p, p.Seal(d.packet, kind, body))
}

func (d *Dialer) write(p *path, packet []byte) {
	p.sent = d.now
	countSent(&d.traffic, packet)
	d.cfg.Network.Write(p.id, packet)
}

func (d *Dialer) disconnect(p *path, times int) {
	for range times {
		d.send(p, secure.Disconnect, nil)
	}
}
