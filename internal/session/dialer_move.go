package session

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

// This file follows a room to its next process.

// doubtAfter is the silence after which a client whose room can be restored stands by on a new
// connection. A server that has restarted then takes it at once, and any other leaves it as it is.
const doubtAfter = 400 * time.Millisecond

// urgentCopies is how many times a packet is sent while a player waits for a restored room.
const urgentCopies = 3

func (d *Dialer) doubtful() bool { return d.session.restorable && d.now-d.heard >= doubtAfter }

// askForRoom asks now and then for a grant, for its endpoints alone. A stored room may have moved while
// the client was out of reach, from a server that is no longer there to say so.
func (d *Dialer) askForRoom() {
	if d.session.restorable && len(d.session.next) == 0 && d.now-d.asked >= d.cfg.Timeout {
		d.asked = d.now
		d.cfg.Network.Fetch()
	}
}

// suggest tries the session's ticket at a grant's endpoints, unless they are a server's that it tries already.
func (d *Dialer) suggest(grant token.Grant) {
	var next destination
	for _, e := range grant.Endpoints[:min(len(grant.Endpoints), token.MaxEndpoints)] {
		if slices.ContainsFunc(d.routes, func(r *route) bool { return r.endpoint.String() == e.String() }) {
			return
		}
		e.Token = nil
		next.endpoints = append(next.endpoints, e)
	}
	if d.away && len(d.session.next) == 0 {
		d.expect(next)
		d.pursue()
	}
}

// expect takes the endpoints of the server that the room may move to, in place of any before.
func (d *Dialer) expect(next destination) {
	d.removeRoutes(func(r *route) bool { return r.next })
	var routes []*route
	for _, e := range next.endpoints {
		routes = append(routes, &route{endpoint: e, next: true})
	}
	d.routes = append(routes, d.routes...)
	d.standBy()
}

func (d *Dialer) removeRoutes(match func(*route) bool) {
	d.routes = slices.DeleteFunc(d.routes, func(r *route) bool {
		if match(r) && r.attempt != nil {
			d.drop(r.attempt)
		}
		return match(r)
	})
}

// standBy keeps one connection to the next server ready, while the present one is well.
func (d *Dialer) standBy() {
	if p := d.candidate; p != nil && p.standby && !p.route.next {
		d.drop(p) // the doubt was needless
	}
	switch p := d.candidate; {
	case p != nil && p.route.next:
		d.stopSearch()
	case !slices.ContainsFunc(d.routes, func(r *route) bool { return r.next && (r.waiting || r.attempt != nil) }):
		at := d.now
		for _, r := range d.routes {
			if r.next && r.failure != errUnsupported { //nolint:errorlint // never wrapped
				d.began = d.now
				r.waiting, r.startAt = true, at
				at += stagger
			}
		}
	}
}

// greetAgain sends the candidate's hello. If the room can be restored, the hello does not wait for
// the end of the handshake, and a lost one costs no timer.
func (d *Dialer) greetAgain(p *path) {
	h := d.client
	h.standby = p.standby
	if p.Stage() == secure.Responding {
		for range urgentCopies {
			d.write(p, p.Prompt(d.packet))
			d.send(p, secure.Payload, h.append(d.message))
		}
	} else {
		d.send(p, secure.Payload, h.append(d.message))
	}
	if p.route.next && p.Stage() == secure.Connected && d.current != nil {
		d.send(d.current, secure.Payload, ack{d.session.revision, true}.append(d.message))
	}
}

func (d *Dialer) copies() int {
	if d.session.restorable {
		return urgentCopies
	}
	return 1
}

// moved takes a server's word that it has handed the session on.
func (d *Dialer) moved(from *path, to destination) {
	d.disconnect(from, d.copies())
	d.drop(from)
	if d.current != nil {
		d.drop(d.current)
	}
	if string(to.append(nil)) == string(d.session.next) {
		d.settleRoutes(true)
	} else {
		d.settleRoutes(from.route.next)
		d.removeRoutes(func(r *route) bool { return !to.keeps(r.endpoint) })
		for _, r := range d.routes {
			if r.attempt != nil {
				d.drop(r.attempt) // it reached the old process
			}
		}
		d.routes = to.merge(d.routes)
	}
	if i := slices.IndexFunc(d.routes, func(r *route) bool { return r.endpoint.Transport == d.transport }); i >= 0 {
		d.via = d.routes[i]
	}
	for _, r := range d.routes {
		r.suspect = false
	}
	d.session.next = nil
	d.heard, d.tried, d.diedYoung = d.now, 0, false
	d.startSearch(0)
	if d.via != nil && d.via.waiting {
		d.via.startAt = d.now // what has worked need not wait its turn
	}
	d.pursue()
}

// settleRoutes keeps only those of the next server, or only those of the present one.
func (d *Dialer) settleRoutes(next bool) {
	d.removeRoutes(func(r *route) bool { return r.next != next })
	for _, r := range d.routes {
		r.next = false
	}
}
