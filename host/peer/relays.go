package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/token"
)

const (
	relayPath       = "/relay"
	describeTimeout = 3 * time.Second
	resolveTimeout  = 10 * time.Second
	resolveAgain    = 5 * time.Second
	// Once one relay's addresses are known, the others get this much longer.
	resolveGrace = time.Second
	measureTime  = 1500 * time.Millisecond
)

// relayAddress is what a relay's address tells of it before anything is asked.
type relayAddress struct {
	udp, websocket string
	// description is the URL that lists its UDP and WebTransport endpoints.
	description string
}

func parseRelayAddress(text string) (relayAddress, error) {
	full := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	bare := !strings.Contains(full, "://")
	if bare {
		full = "http://" + full
		if strings.HasPrefix(platform.DefaultServer(), "https:") {
			full = "https" + full[len("http"):] // a secure page may open nothing less
		}
	}
	u, err := url.Parse(strings.Replace(full, "://:", "://localhost:", 1))
	if err != nil || u.Hostname() == "" {
		return relayAddress{}, fmt.Errorf(`%q is not an address; write "host:port" or a URL`, text)
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); (err != nil || port == 0) && (bare || u.Scheme == "udp" || u.Port() != "") {
		return relayAddress{}, fmt.Errorf(`the address %q needs a port from 1 to 65535, as in "host:7778"`, text)
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = relayPath
	}
	switch u.Scheme {
	case "udp":
		return relayAddress{udp: u.Host}, nil
	case "ws", "wss":
		return relayAddress{websocket: u.String()}, nil
	case "http", "https":
		a := relayAddress{websocket: "ws" + u.String()[len("http"):]}
		if bare && haveUDP {
			a.udp = u.Host
			return a, nil
		}
		u.RawQuery = "format=binary"
		a.description = u.String()
		return a, nil
	}
	return relayAddress{}, fmt.Errorf("the address %q has a scheme other than http, https, udp, ws or wss", text)
}

// endpoints lists the ways to the relay, best first.
func (a relayAddress) endpoints(ctx context.Context, secure *TLSConfig) []token.Endpoint {
	var described token.Grant
	if a.description != "" {
		ctx, cancel := context.WithTimeout(ctx, describeTimeout)
		defer cancel()
		// With no description there is still the WebSocket.
		if status, body, err := platform.Fetch(ctx, "GET", a.description, nil, secure); err == nil && status == 200 {
			_ = described.UnmarshalBinary(body)
		}
	}
	all := append(described.Endpoints,
		token.Endpoint{Transport: token.UDP, Address: a.udp},
		token.Endpoint{Transport: token.WebSocket, Address: a.websocket})
	return slices.DeleteFunc(all, func(e token.Endpoint) bool { return e.Address == "" || !platform.CanDial(e.Transport) })
}

func (p *network) resolve(ctx context.Context, relay relayAddress) (addrs []route.Addr, err error) {
	for _, e := range relay.endpoints(ctx, p.tls) {
		if e.Transport != token.UDP {
			addrs = append(addrs, p.addStream(e))
			continue
		}
		ips, failure := platform.Resolve(ctx, e.Address)
		for _, ip := range ips {
			addrs = append(addrs, route.Addr{IP: ip})
		}
		err = cmp.Or(err, failure)
	}
	if len(addrs) == 0 {
		return nil, cmp.Or(err, errors.New("a browser cannot reach a relay by UDP"))
	}
	return addrs, nil
}

// findRelays looks up every relay at once, and then starts the node or fails it. It
// reports false if it did neither.
func (p *network) findRelays(relays []relayAddress) bool {
	type result struct {
		index int
		addrs []route.Addr
		err   error
	}
	ctx, cancel := context.WithTimeout(p.ctx, resolveTimeout)
	defer cancel()
	results := make(chan result)
	for i, relay := range relays {
		go func() {
			addrs, err := p.resolve(ctx, relay)
			results <- result{i, addrs, err}
		}()
	}
	found := make([][]route.Addr, len(relays))
	var failure error
	var grace *time.Timer
	for range relays {
		r := <-results
		found[r.index], failure = r.addrs, cmp.Or(failure, r.err)
		if r.err == nil && grace == nil {
			grace = time.AfterFunc(resolveGrace, cancel)
			defer grace.Stop()
		}
	}
	p.member.With(func(now time.Duration, node *route.Node) {
		switch {
		case grace != nil:
			node.Start(now, found)
		case p.patient:
			node.Blame(failure.Error())
		default:
			node.Fail(now, drive.Goodbye{Reason: drive.NoAnswer, Text: failure.Error()})
		}
	})
	return grace != nil || !p.patient
}

// RelayTime is the round trip to one relay.
type RelayTime struct {
	Relay string
	RTT   time.Duration
}

// MeasureRelays pings relays for a second and a half, and returns those that answered,
// nearest first. It waits on while none has, until ctx ends or for ten seconds. A
// matchmaker's queue wants these times. Create measures its Relays by itself.
func MeasureRelays(ctx context.Context, relays ...string) ([]RelayTime, error) {
	if len(relays) == 0 {
		return nil, errors.New("peer: there are no relays to measure")
	}
	m, err := openMatch(invite.NewCode(), Config{Relays: relays}, route.Config{Survey: true})
	if err != nil {
		return nil, err
	}
	m.start()
	defer m.Close()
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	for {
		select {
		case <-time.After(measureTime):
		case <-m.net.done:
			return nil, m.Err()
		case <-ctx.Done():
		}
		var times []RelayTime
		m.member.With(func(_ time.Duration, node *route.Node) {
			for i, relay := range relays {
				if rtt, ok := node.RelayRTT(i); ok {
					times = append(times, RelayTime{relay, rtt})
				}
			}
		})
		slices.SortStableFunc(times, func(a, b RelayTime) int { return cmp.Compare(a.RTT, b.RTT) })
		if len(times) > 0 {
			return times, nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("peer: measuring relays: %w: %w", drive.NoAnswer, ctx.Err())
		}
	}
}
