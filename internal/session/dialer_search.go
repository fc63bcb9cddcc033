package session

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

const (
	// stagger is the head start that each endpoint has on the next.
	stagger = 250 * time.Millisecond
	// suspectDelay lets every other route finish before a suspect one starts.
	suspectDelay = 1500 * time.Millisecond
	// helloPatience is the least time that a greeted path has before another
	// that is ready takes its place.
	helloPatience = time.Second
	// resumeTimeout is how long an attempt to resume may go without progress. The
	// next one gets a new socket and token, in case the address changed again.
	resumeTimeout = 3 * time.Second
	// slowestRepeat is where the pace of large requests settles in a long outage.
	slowestRepeat = 500 * time.Millisecond
	searchStep    = 25 * time.Millisecond
	// longestSearchStep is the most of one gap between calls that counts against an attempt. On a
	// busy page the answers wait as long as the timers do.
	longestSearchStep = 250 * time.Millisecond
)

// backoff is the pause after a number of failures: 125 ms, doubling up to 2 s.
func backoff(failures int) time.Duration { return 125 * time.Millisecond << min(failures, 4) }

// route is an endpoint, and how attempts on it have gone.
type route struct {
	endpoint token.Endpoint
	// token is from the grant. Without one, attempts derive theirs from the ticket.
	token   *secure.Token
	expires time.Duration

	attempt  *path
	waiting  bool // to be dialled at startAt
	startAt  time.Duration
	failure  error
	failures int
	suspect  bool
	// proven is set once a connection on it has outlived infancy.
	proven bool
	// next marks a route to the server that the room may move to.
	next bool
}

// path is one socket or stream, and the netcode connection over it.
type path struct {
	*secure.Client
	id                      PathID
	route                   *route
	protocol                uint64
	ready                   bool
	dialled, sent, deadline time.Duration
	tended                  time.Duration
	challenged              time.Duration
	// upgrade marks an attempt to leave a working path for a better one.
	upgrade bool
	// standby marks a candidate whose hello takes only a session that has been restored.
	standby  bool
	patience time.Duration // when a greeted path may be replaced
}

// search is the race among a dialer's routes.
type search struct {
	routes    []*route
	searching bool
	began     time.Duration
	// candidate has sent a hello and awaits the welcome.
	candidate  *path
	lastPath   PathID
	grants     int
	firstGrant time.Duration
	// upgrades counts the tries at a better route since the session was last on it.
	upgrades    int
	lastUpgrade time.Duration
}

func (d *Dialer) startSearch(delay time.Duration) {
	d.searching, d.began = true, d.now
	at := d.now + delay
	for _, suspects := range [...]bool{false, true} {
		if suspects && at > d.now+delay {
			at += suspectDelay
		}
		for _, r := range d.routes {
			if r.suspect == suspects && r.attempt == nil && r.failure != errUnsupported { //nolint:errorlint // never wrapped
				r.waiting, r.startAt, r.failures = true, at, 0
				at += stagger
			}
		}
	}
}

// stopSearch spares the candidate, because the server may have moved to it.
func (d *Dialer) stopSearch() {
	d.searching = false
	for _, r := range d.routes {
		r.waiting = false
		if p := r.attempt; p != nil && p != d.candidate {
			if p.Stage() != secure.Requesting {
				d.disconnect(p, 1)
			}
			d.drop(p)
		}
	}
}

// pursue moves every attempt on, and returns when it next needs to.
func (d *Dialer) pursue() (wake time.Duration) {
	if !d.searching && !slices.ContainsFunc(d.routes, func(r *route) bool { return r.waiting || r.attempt != nil }) {
		return d.now + repeatInterval
	}
	d.chooseCandidate()
	for _, r := range d.routes {
		if r.waiting && d.now >= r.startAt {
			d.dial(r)
		}
		if r.attempt != nil {
			d.tend(r.attempt)
		}
	}
	exhausted := !slices.ContainsFunc(d.routes, func(r *route) bool { return r.waiting || r.attempt != nil })
	switch {
	case d.phase == joining && exhausted:
		d.grantFailed()
	case d.phase == reclaiming && exhausted: // a server that has restarted cannot answer the ticket at all
		d.fetch()
	}
	return d.now + searchStep
}

func (d *Dialer) dial(r *route) {
	r.waiting = false
	d.lastPath++
	if !d.cfg.Network.Dial(d.lastPath, r.endpoint) {
		r.failure = errUnsupported
		d.hurry()
		return
	}
	d.stats.Attempts++
	t := r.token
	if t == nil {
		t = d.session.ticket.Token(d.protocol, d.cfg.Rand)
	}
	p := &path{Client: secure.NewClient(t), id: d.lastPath, route: r, protocol: t.Protocol, dialled: d.now}
	d.extend(p)
	r.attempt = p
}

// extend gives an attempt its full time again.
func (d *Dialer) extend(p *path) {
	p.tended = d.now
	// A page that is still loading is slow to open a connection, whether it joins or reloads.
	if p.route.token != nil || d.phase == reclaiming && !p.ready {
		p.deadline = d.now + d.cfg.ConnectTimeout
	} else {
		p.deadline = d.now + resumeTimeout
	}
}

// hurry passes a failed route's turn on to those not yet tried.
func (d *Dialer) hurry() {
	for _, r := range d.routes {
		if r.waiting && r.failures == 0 {
			r.startAt -= stagger
		}
	}
}

func (d *Dialer) tend(p *path) {
	interval := repeatInterval
	if p.Stage() == secure.Requesting && d.phase == inSession {
		interval = min(max(interval, (d.now-d.began)/4), slowestRepeat)
	}
	if d.phase != inSession {
		p.deadline += max(d.now-p.tended-longestSearchStep, 0)
	}
	p.tended = d.now
	switch r := p.route; {
	case p.Stage() == secure.Requesting && r.token != nil && d.now >= r.expires:
		d.fail(p, errExpired)
	case d.now >= p.deadline && p.Stage() == secure.Requesting:
		d.fail(p, errSilent)
	case d.now >= p.deadline:
		r.suspect = r.suspect || !p.standby
		d.fail(p, errWentQuiet)
	case p.ready && d.now-p.sent >= interval:
		d.prompt(p)
	}
}

func (d *Dialer) prompt(p *path) {
	if p == d.candidate {
		d.greetAgain(p)
	} else {
		d.write(p, p.Prompt(d.packet))
	}
}

// progress answers a step of a handshake without waiting for a timer.
func (d *Dialer) progress(p *path) {
	d.extend(p)
	switch p.Stage() {
	case secure.Refused:
		d.fail(p, errDenied)
	case secure.Responding:
		p.challenged = d.now
		if d.chooseCandidate(); p != d.candidate {
			d.prompt(p)
		}
	case secure.Connected:
		if p == d.candidate && p.route.next {
			d.prompt(p)
		}
		d.chooseCandidate()
	}
}

// chooseCandidate greets on the best finished handshake, unless another path
// still has time to answer.
func (d *Dialer) chooseCandidate() {
	if p := d.candidate; p != nil && p.standby && d.wants(p) {
		d.greet(p)
	}
	if p := d.candidate; p != nil && (p.standby || d.now < p.patience) {
		return
	}
	for _, r := range d.routes {
		p := r.attempt
		if p == nil || p == d.candidate || !d.mayGreet(p) {
			continue
		}
		if d.candidate != nil {
			d.candidate.route.suspect = true
			d.fail(d.candidate, errWentQuiet)
		}
		d.client.move++
		d.greet(p)
		return
	}
}

func (d *Dialer) mayGreet(p *path) bool {
	if !d.session.restorable {
		return p.Stage() == secure.Connected && d.wants(p)
	}
	return p.Stage() != secure.Requesting && (d.wants(p) || d.candidate == nil && (p.route.next || d.doubtful()))
}

func (d *Dialer) greet(p *path) {
	d.candidate, p.patience, p.standby = p, d.now+helloPatience, !d.wants(p)
	d.extend(p)
	d.prompt(p)
}

// Ready reports that a path can carry packets.
func (d *Dialer) Ready(id PathID) {
	d.lock()
	defer d.mu.Unlock()
	if p := d.findPath(id); p != nil && !p.ready {
		p.ready = true
		d.extend(p)
		for range d.copies() {
			d.prompt(p)
		}
	}
}

// Failed reports that a path could not be opened, or has broken.
func (d *Dialer) Failed(id PathID, err error) {
	d.lock()
	defer d.mu.Unlock()
	if p := d.findPath(id); p != nil {
		if err == nil {
			err = errHungUp
		}
		d.fail(p, err)
		d.pursue()
	}
}

// fail never sends a disconnect, which would end a session that is on the path.
func (d *Dialer) fail(p *path, err error) {
	wasAttempt := p != d.current
	d.drop(p)
	r := p.route
	if wasAttempt && r.failures == 0 {
		d.hurry()
	}
	r.failure = err
	r.failures++
	if (d.searching || r.next) && d.phase == inSession && r.attempt == nil {
		r.waiting, r.startAt = true, p.dialled+backoff(r.failures)
	}
}

func (d *Dialer) drop(p *path) {
	if p == d.current {
		d.current = nil
	}
	if p == d.candidate {
		d.candidate = nil
	}
	if p == p.route.attempt {
		p.route.attempt = nil
	}
	d.cfg.Network.Hangup(p.id)
}

func (d *Dialer) findPath(id PathID) *path {
	if d.current != nil && d.current.id == id {
		return d.current
	}
	for _, r := range d.routes {
		if r.attempt != nil && r.attempt.id == id {
			return r.attempt
		}
	}
	return nil
}
