package matchmaker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/token"
)

const (
	maxServerID = 253 // as for a Kubernetes name
	// restAfterFailure is how long a server or a region that could not start a
	// match goes without another.
	restAfterFailure = 3 * time.Second
	// lostAfter is how many ServerTimeouts of silence abandon a server's matches.
	lostAfter = 6
)

// heartbeat reads the matches after its transaction, which so conflicts with less.
func (s *Service) heartbeat(ctx context.Context, c *caller, info match.ServerInfo) (match.Assignments, error) {
	if _, err := writing((*txn).register)(s, ctx, c, info); err != nil {
		return match.Assignments{}, err
	}
	return reading((*txn).assignments)(s, ctx, c, none{})
}

func (t *txn) register(c *caller, info match.ServerInfo) (none, error) {
	if err := firstError(checkText("region", info.Region, maxLabel), checkText("ping_url", info.PingURL, maxValue), checkText("handover", info.Handover, maxValue)); err != nil {
		return none{}, err
	}
	if info.Capacity < 0 || info.Load < 0 {
		return none{}, refuse(match.ErrInvalid, "capacity and load cannot be negative")
	}
	server := t.servers.get(c.serverID)
	if server == nil {
		server = &store.Server{ID: c.serverID}
		t.onCommit(func() { t.s.cfg.Log.Info("game server registered", "server", c.serverID, "region", info.Region) })
	}
	server.ServerInfo, server.Seen = info, t.now
	server.Offered = slices.DeleteFunc(server.Offered, func(id string) bool { return !isOffered(t.matches.get(id), server.ID) })
	t.servers.put(server.ID, server)
	if info.Draining && info.Handover != "" {
		t.offerMatches(server.ID)
	}
	return none{}, nil
}

func (t *txn) assignments(c *caller, _ none) (match.Assignments, error) {
	assigned := match.Assignments{Matches: []match.Match{}}
	for _, m := range t.tx.Hosted(c.serverID) {
		assigned.Matches = append(assigned.Matches, m.Match)
	}
	assigned.Offers = t.offers(c.serverID)
	return assigned, nil
}

func (t *txn) deregister(c *caller, _ none) (none, error) {
	t.removeServer(c.serverID)
	return none{}, nil
}

func (t *txn) removeServer(id string) {
	for _, m := range t.tx.Hosted(id) {
		t.matches.remember(m.ID, m)
		t.giveUp(m)
	}
	t.servers.delete(id)
}

// serversMatch returns a match that is the caller's, or that an allocator may
// have given to it.
func (t *txn) serversMatch(c *caller) (*store.Match, error) {
	m := t.matches.get(c.matchID)
	switch {
	case m == nil:
		return nil, errNoMatch
	case m.Server == c.serverID, m.Server == "" && m.State == match.Starting:
		return m, nil
	}
	return nil, refuse(match.ErrForbidden, "that match is not this server's")
}

func (t *txn) getServersMatch(c *caller, _ none) (match.Match, error) {
	m, err := t.serversMatch(c)
	if err != nil {
		return match.Match{}, err
	}
	return m.Match, nil
}

func (t *txn) accept(c *caller, acceptance match.Acceptance) (match.Match, error) {
	if m := t.matches.get(c.matchID); m != nil && m.Heir == c.serverID {
		t.passToHeir(m)
	}
	m, err := t.serversMatch(c)
	if err != nil {
		return match.Match{}, err
	}
	if !m.Active() {
		return m.Match, nil
	}
	// A bad key or endpoint is the server's to hear of now, not each player's later.
	if _, err := mint(&acceptance, t.now, token.Claims{Player: "trial", Room: m.ID}); err != nil {
		return match.Match{}, refuse(match.ErrInvalid, "no token can be minted for this server: %v", err)
	}
	if m.State == match.Playing {
		m.Acceptance, m.Heir = &acceptance, ""
		t.saveMatch(m)
		return m.Match, nil
	}
	mode, err := t.s.mode(m.Mode)
	if err != nil {
		return match.Match{}, err
	}
	if m.Server == "" {
		if t.servers.get(c.serverID) == nil {
			t.servers.remember(c.serverID, &store.Server{ID: c.serverID, ServerInfo: match.ServerInfo{Region: m.Region}, Seen: t.now})
		}
		m.Server = c.serverID
		t.addToServer(m.Server, 1)
	}
	m.Acceptance = &acceptance
	t.beginMatch(m, mode)
	return m.Match, nil
}

func (t *txn) decline(c *caller, _ none) (none, error) {
	if m := t.matches.get(c.matchID); isOffered(m, c.serverID) {
		m.Declined = append(m.Declined, c.serverID)
		t.saveMatch(m)
		return none{}, nil
	}
	m, err := t.serversMatch(c)
	if err == nil {
		t.giveUp(m)
	} else if errors.Is(err, match.ErrNotFound) {
		err = nil
	}
	return none{}, err
}

func (t *txn) addToServer(id string, matches int) {
	if server := t.servers.get(id); server != nil {
		server.Matches += matches
		t.servers.put(id, server)
		t.tx.Notify(serverTopic(id))
	}
}

func (s *Service) isAlive(server *store.Server, now time.Time) bool {
	return now.Sub(server.Seen) <= s.cfg.ServerTimeout
}

func (s *Service) hasRoom(server *store.Server, now time.Time) bool {
	return s.isAlive(server, now) && !server.Draining && server.Matches+len(server.Offered) < server.Capacity && server.Load < 1 && !now.Before(server.RestUntil)
}

func (s *Service) suits(server *store.Server, mode, region, pool string, now time.Time) bool {
	return server.Region == region && allows(server.Modes, mode) && allows(server.Pools, pool) && s.hasRoom(server, now)
}

func allows(list []string, name string) bool { return len(list) == 0 || slices.Contains(list, name) }

// pickServer gives a match to the least busy server of its region.
func (t *txn) pickServer(m *store.Match, fleet []*store.Server) bool {
	server := t.leastBusy(m, fleet, func(*store.Server) bool { return true })
	if server != nil {
		m.Server = server.ID
		t.addToServer(server.ID, 1)
	}
	return server != nil
}

// leastBusy returns a server that could host a match, or nil. The fleet may
// be stale, so only what the transaction reads of the chosen server is trusted.
func (t *txn) leastBusy(m *store.Match, fleet []*store.Server, eligible func(*store.Server) bool) *store.Server {
	suits := func(server *store.Server) bool {
		return server != nil && eligible(server) && t.s.suits(server, m.Mode, m.Region, m.Pool, t.now)
	}
	latest := func(server *store.Server) *store.Server {
		if read, ok := t.servers.read[server.ID]; ok {
			return read
		}
		return server
	}
	busy := func(server *store.Server) float64 {
		return float64(server.Matches+len(server.Offered)) / float64(server.Capacity)
	}
	for {
		var best *store.Server
		for _, server := range fleet {
			server = latest(server)
			if suits(server) && (best == nil || cmp.Or(
				cmp.Compare(max(busy(server), server.Load), max(busy(best), best.Load)), cmp.Compare(busy(server), busy(best))) < 0) {
				best = server
			}
		}
		if best == nil {
			return nil
		}
		if read := t.servers.get(best.ID); suits(read) {
			return read
		}
	}
}

// openRegions lists where a new match of the mode and pool can be played now.
func (s *Service) openRegions(mode *Mode, pool string, fleet []*store.Server, now time.Time) (regions []string) {
	switch {
	case mode.Peer:
		for _, relay := range s.cfg.Relays {
			regions = append(regions, relay.Region)
		}
	case s.cfg.Allocator != nil:
		regions = slices.DeleteFunc(slices.Clone(s.cfg.Allocator.Regions()), func(r string) bool { return s.regions.resting(fleetKey{mode.Name, pool, r}, now) })
	default:
		for _, server := range fleet {
			if s.suits(server, mode.Name, server.Region, pool, now) {
				regions = append(regions, server.Region)
			}
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

func (t *txn) info(*caller, none) (match.Info, error) {
	cfg := &t.s.cfg
	info := match.Info{Guests: cfg.Auth.takesGuests(), Regions: []match.Region{}}
	pingURLs := map[string]string{}
	for _, m := range cfg.Modes {
		info.Modes = append(info.Modes, match.ModeInfo{Name: m.Name, Teams: m.Teams, TeamSize: m.TeamSize, Peer: m.Peer, Rated: m.rated()})
	}
	for _, relay := range cfg.Relays {
		base := relay.Address
		if !strings.Contains(base, "://") {
			base = "http://" + base
		}
		pingURLs[relay.Region] = strings.TrimSuffix(base, "/") + "/healthz"
	}
	if cfg.Allocator != nil {
		for _, region := range cfg.Allocator.Regions() {
			pingURLs[region] += ""
		}
	}
	for _, server := range t.tx.Fleet() {
		if t.s.isAlive(server, t.now) && !server.Draining {
			pingURLs[server.Region] = cmp.Or(pingURLs[server.Region], server.PingURL)
		}
	}
	for _, region := range cfg.Regions {
		pingURLs[region.Name] = region.PingURL
	}
	delete(pingURLs, "")
	for _, name := range slices.Sorted(maps.Keys(pingURLs)) {
		info.Regions = append(info.Regions, match.Region{Name: name, PingURL: pingURLs[name]})
	}
	return info, nil
}
