package session

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
)

const (
	// suspectAfter is the silence after which a new connection is tried beside
	// the old one.
	suspectAfter = time.Second
	// A run of warnings that the server hears nothing must last warningSpan, so
	// that the tail of a blackout is not taken for a dead uplink. A gap of
	// warningGap ends the run.
	warningSpan = 350 * time.Millisecond
	warningGap  = 700 * time.Millisecond
	// A connection that lasts less than infancy suggests a firewall that lets
	// only a flow's first packets through. After maxInfantDeaths of those in a
	// row, the client gives up.
	infancy         = 2 * time.Second
	maxInfantDeaths = 10
	// longestStep is the most of one gap between calls that counts as trying. A
	// frozen tab should ask the server before it gives up.
	longestStep = 1500 * time.Millisecond
	// The wait before trying a better route doubles with each try, up to a point.
	upgradeAfter     = 10 * time.Second
	upgradeDoublings = 5
)

// health is how the current connection is doing.
type health struct {
	via                       *route
	adopted, watched, asked   time.Duration
	firstWarning, lastWarning time.Duration
	tried                     time.Duration
	diedYoung                 bool
	infantDeaths              int
}

// adopt makes a path the session's, and ends the search.
func (d *Dialer) adopt(p *path) {
	if d.current != nil {
		d.drop(d.current)
	}
	deaths := 0
	if d.diedYoung {
		deaths = d.infantDeaths + 1
	}
	p.route.attempt, p.route.suspect, d.candidate = nil, false, nil
	d.stopSearch()
	d.phase, d.client.fresh = inSession, false
	d.current, d.heard, d.floor, d.away = p, d.now, 0, false
	d.protocol, d.transport = p.protocol, p.route.endpoint.Transport
	d.health = health{via: p.route, adopted: d.now, watched: d.now, infantDeaths: deaths}
	for _, r := range d.routes {
		r.token = nil
	}
}

// hear notes a packet on the current connection.
func (d *Dialer) hear() {
	d.heard = d.now
	// Where timers are throttled, arriving packets must drive the keep-alives.
	d.keepAlive()
	if d.away {
		d.away = false
		d.announce(drive.Event{Kind: drive.Back})
	}
}

func (d *Dialer) keepAlive() {
	if d.current != nil && d.now-d.current.sent >= keepAliveInterval {
		d.send(d.current, secure.KeepAlive, nil)
	}
}

func (d *Dialer) warned() {
	if d.lastWarning == 0 || d.now-d.lastWarning >= warningGap {
		d.firstWarning = d.now
	}
	d.lastWarning = d.now
}

func (d *Dialer) unheard() bool {
	return d.now-d.lastWarning < warningGap && d.lastWarning-d.firstWarning >= warningSpan
}

func (d *Dialer) silent() bool { return d.current == nil || d.now-d.heard >= suspectAfter }

// wants reports whether the session should move to a finished handshake. An
// uplink that has only stalled delivers the old path's packets ahead of the new
// one's, so its warnings stop before the challenge comes.
func (d *Dialer) wants(p *path) bool {
	return p.upgrade || d.silent() || d.unheard() && d.lastWarning > p.challenged
}

// tryUpgrade now and then tries to return to a better transport that has worked
// before, so that one bad moment does not leave a player on a stream for good.
func (d *Dialer) tryUpgrade() {
	d.via.proven = d.via.proven || d.heard-d.adopted >= infancy
	if d.now-max(d.adopted, d.lastUpgrade) < upgradeAfter<<min(d.upgrades, upgradeDoublings) {
		return
	}
	d.lastUpgrade = d.now
	for _, r := range d.routes[:max(slices.Index(d.routes, d.via), 0)] {
		if r.proven && r.attempt == nil && r.endpoint.Transport != d.transport {
			d.upgrades++
			if d.dial(r); r.attempt != nil {
				r.attempt.upgrade = true
			}
			return
		}
	}
	d.upgrades = 0
}

// watch starts and stops the search for a new connection, and gives up in the end.
func (d *Dialer) watch() {
	step := min(d.now-d.watched, longestStep)
	d.watched = d.now
	d.keepAlive()
	if !d.silent() && !d.unheard() && !d.doubtful() {
		if d.searching {
			d.via.suspect, d.diedYoung, d.tried = false, false, 0
			d.stopSearch()
		}
		if len(d.session.next) == 0 {
			d.settleRoutes(d.via.next) // any that a grant suggested
		}
		d.standBy()
		d.tryUpgrade()
		return
	}
	if d.searching {
		d.tried += step
	} else {
		lastWell := d.heard
		if d.unheard() {
			lastWell = d.firstWarning
		}
		d.diedYoung = lastWell-d.adopted < infancy
		// Where the room is stored, the first such death is more likely the server's.
		d.via.suspect = d.diedYoung && (!d.session.restorable || d.infantDeaths > 0)
		if d.diedYoung {
			d.startSearch(backoff(d.infantDeaths) - backoff(0))
		} else {
			d.startSearch(0)
		}
	}
	held := d.cfg.Timeout + d.session.window
	switch silence := d.now - d.heard; {
	case silence >= held && d.tried >= held-suspectAfter-repeatInterval:
		d.finish(drive.Goodbye{Reason: drive.TimedOut})
	case d.diedYoung && d.infantDeaths >= maxInfantDeaths:
		d.finish(drive.Goodbye{Reason: drive.TimedOut, Text: "every connection dies just after its handshake"})
	case silence >= d.cfg.Timeout && !d.away:
		d.away = true
		d.stats.Timeouts++
		d.announce(drive.Event{Kind: drive.Away})
	case d.away:
		d.askForRoom()
	}
}
