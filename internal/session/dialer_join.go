package session

import (
	"fmt"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

// longestLifetime keeps a token's lifetime within a Duration.
const longestLifetime = 1 << 30

func (d *Dialer) start() {
	t, ok := parseResumeToken(d.cfg.Resume)
	switch {
	case !ok:
		d.fetch()
	case d.cfg.ConfirmResume:
		d.unconfirmed = &t
		d.fetch()
	default:
		d.reclaim(t)
	}
}

func (d *Dialer) reclaim(t resumeToken) {
	d.phase = reclaiming
	d.protocol, d.session.ticket, d.holder = t.protocol, t.ticket, t.holder
	for _, e := range t.endpoints {
		d.routes = append(d.routes, &route{endpoint: e})
	}
	d.startSearch(0)
}

func (d *Dialer) fetch() {
	d.leave()
	d.phase = fetching
	d.cfg.Network.Fetch()
}

// Granted answers Network.Fetch.
func (d *Dialer) Granted(grant token.Grant, err error) {
	d.lock()
	defer d.mu.Unlock()
	if d.phase == inSession && err == nil {
		d.suggest(grant)
	}
	if d.phase != fetching {
		return
	}
	earlier := d.unconfirmed
	d.unconfirmed = nil
	if err == nil && earlier != nil && earlier.holder != "" && earlier.holder == grant.Holder {
		d.reclaim(*earlier)
		d.pursue()
		return
	}
	if err == nil {
		err = d.readGrant(grant)
	}
	if err != nil {
		d.finish(goodbyeFor(err, drive.Goodbye{Reason: drive.NoGrant, Text: err.Error()}))
		return
	}
	if d.grants++; d.grants == 1 {
		d.firstGrant = d.now
	}
	d.phase = joining
	d.startSearch(0)
	d.pursue()
}

func (d *Dialer) readGrant(grant token.Grant) error {
	if n := len(grant.Endpoints); n == 0 || n > token.MaxEndpoints {
		return fmt.Errorf("a grant needs from 1 to %d endpoints, not %d", token.MaxEndpoints, n)
	}
	d.routes = nil
	d.holder = grant.Holder
	for _, e := range grant.Endpoints {
		t, err := secure.ParseToken(e.Token)
		if err != nil {
			return fmt.Errorf("%s: %w", e, err)
		}
		// The client's wall clock may be wrong by any amount, so it counts the
		// token's lifetime from now.
		lifetime := time.Duration(min(t.Expires-t.Created, longestLifetime)) * time.Second
		e.Token = nil
		d.routes = append(d.routes, &route{endpoint: e, token: t, expires: d.now + lifetime})
	}
	return nil
}

// grantFailed decides what follows once every endpoint of a grant has failed.
func (d *Dialer) grantFailed() {
	// Endpoints that refuse at once may belong to a server that is still starting.
	retryAt := d.began + backoff(d.grants)
	why := d.diagnose()
	switch {
	case why.Reason == drive.NoGrant || why.Reason == drive.TokenExpired || why.Reason == drive.Full,
		max(d.now, retryAt)-d.firstGrant >= d.cfg.ConnectTimeout:
		d.finish(why)
	case d.now >= retryAt:
		d.fetch()
	}
}

// diagnose picks the most telling of the routes' failures, and lists them all.
func (d *Dialer) diagnose() drive.Goodbye {
	var failures []string
	rank := 0
	for _, r := range d.routes {
		if r.failure != nil {
			failures = append(failures, r.endpoint.String()+": "+r.failure.Error())
			rank = max(rank, rankOf(r.failure))
		}
	}
	return drive.Goodbye{Reason: failureReasons[rank], Text: strings.Join(failures, "; ")}
}

// failure is why an attempt ended. A higher rank explains more.
type failure struct {
	rank int
	text string
}

func (f *failure) Error() string { return f.text }

var failureReasons = [...]drive.Reason{drive.NoGrant, drive.NoAnswer, drive.TokenExpired, drive.TimedOut, drive.Full}

var (
	errUnsupported = &failure{0, "this client cannot use that endpoint"}
	errSilent      = &failure{1, "silence, as when the port is blocked or the token is old, used, or for another key or address"}
	errExpired     = &failure{2, "the token's lifetime ran out"}
	errWentQuiet   = &failure{3, "the server answered, then nothing more got through"}
	errHungUp      = &failure{3, "the server hung up"}
	errDenied      = &failure{4, "the server takes no more connections"}
)

func rankOf(err error) int {
	if f, ok := err.(*failure); ok { //nolint:errorlint // failures are never wrapped
		return f.rank
	}
	return errSilent.rank
}
