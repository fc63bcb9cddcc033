package matchmaker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/queue"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/token"
)

// Store is where a Service keeps its records. Package sqlstore opens one.
type Store = store.Handle

// Config configures a Service. The zero value runs duels in memory for clients
// in the same process; to serve others, set Auth.
type Config struct {
	// Store defaults to memory. Replicas share one, and must have the same
	// Config and clocks that agree to about a second. The caller closes it.
	Store Store
	// Modes defaults to one, a duel named "duel".
	Modes []Mode
	// Rating defaults to rating.Glicko2. Each mode has its own ratings.
	Rating rating.System
	Auth   Auth
	// Allocator finds servers for matches, in place of those that register.
	Allocator Allocator
	// Relays carry peer matches.
	Relays []Relay
	// Regions adds to or overrides what servers say about where to ping.
	Regions []match.Region
	Limits  Limits

	// Origins lists the pages that may call the service besides those from its
	// own host name, as patterns such as "*.example.com".
	Origins []string
	// TrustedProxies are those whose X-Forwarded-For names the client.
	TrustedProxies []netip.Prefix

	// Interval is the time between passes. The default is 250 ms.
	Interval time.Duration
	// ClientTimeout is how long a silent client keeps its ticket and its place
	// in a lobby. The default is 20 s.
	ClientTimeout time.Duration
	// ServerTimeout is how long a silent server is given new matches. After six
	// times this, its running matches are abandoned. The default is 10 s.
	ServerTimeout time.Duration
	// StartTimeout is how long a server has to accept a match. The default is 10 s.
	StartTimeout time.Duration

	// Log defaults to slog.Default.
	Log *slog.Logger
	// Now replaces time.Now, for running Pass in virtual time.
	Now func() time.Time
}

// Mode is one way to play, with a queue and a leaderboard of its own.
type Mode struct {
	Name string
	queue.Rules
	// Pools lists the only pools that tickets and lobbies may name; "" is the pool
	// of those that name none. With no list, a rated queue has that one alone, since
	// friends in a pool of their own would meet only each other.
	// An unrated queue or a lobby then takes any pool.
	Pools []string
	// Peer has players connect to each other through a relay.
	Peer bool
	// Unrated leaves ratings as they are.
	Unrated bool
	// RateLobbies rates matches that a lobby starts. It is off by default,
	// because friends can then give each other wins.
	RateLobbies bool
	// MinPlayers is the fewest with which a lobby can start. The default is 2.
	MinPlayers int
	// MaxDuration is when a match with no result is abandoned. The default is 2 h.
	MaxDuration time.Duration
	// ArrivalTime is how long players have to connect once they hear of their match.
	// Loading after that is not counted. The default is 12 s.
	ArrivalTime time.Duration
	// MaxGain is the net rating that a player can win from one opponent, or lose to
	// them, before more of the same counts for nothing. The default is 50.
	MaxGain float64
}

// Allocator hands matches to game servers that something else manages. If it also has a
// method ChoosesByPool that returns true, each hosted mode must list its Pools.
type Allocator interface {
	// Regions lists where it can place a match.
	Regions() []string
	// Allocate tells a server the match's ID, which that server then accepts. An
	// error puts the tickets back; match.ErrNoServer also rests the region, so
	// that they can try another.
	Allocate(ctx context.Context, m match.Match) error
}

// Relay is the relay for one region.
type Relay struct {
	// Region is empty for a relay that suits players anywhere.
	Region string
	// Address is as in invite.Invitation.
	Address string
	// Key mints tickets. It is zero for an open relay.
	Key token.Key
}

// Limits bound what clients can ask of one replica. Zero means the default.
type Limits struct {
	// BodyBytes defaults to 16 KiB.
	BodyBytes int64
	// PlayerRate is requests a second for each player, 10 by default.
	// AddressRate is for requests without a valid login from each address, 20 by
	// default. Past it, a login that the replica has not yet seen is refused without
	// being verified. Each allows a burst of five seconds' worth.
	PlayerRate, AddressRate float64
	// GuestRate is new guests a second from each address, 0.2 by default, with a
	// burst of 150 seconds' worth.
	GuestRate float64
	// Streams is the most event streams, 50,000 by default. A player may have 4.
	Streams int
	// Connections is the most HTTP connections that Serve holds, 65,536 by default.
	// Keep it above Streams.
	Connections int
	// Tickets and Lobbies default to 200,000 and 50,000, over all replicas.
	// They are counted as of the last pass.
	Tickets, Lobbies int
}

const maxMatchPlayers = 256

func (c *Config) records() store.Store { return c.Store.(store.Store) }

func (c Config) withDefaults() Config {
	if c.Store == nil {
		c.Store = new(store.Memory)
	}
	if c.Rating == nil {
		c.Rating = rating.Glicko2{}
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Modes = slices.Clone(c.Modes); len(c.Modes) == 0 {
		c.Modes = []Mode{{Name: "duel"}}
	}
	for i := range c.Modes {
		m := &c.Modes[i]
		m.Rules = m.WithDefaults()
		m.MinPlayers = cmp.Or(m.MinPlayers, min(2, m.size()))
		m.MaxDuration = cmp.Or(m.MaxDuration, 2*time.Hour)
		m.ArrivalTime = cmp.Or(m.ArrivalTime, 12*time.Second)
		m.MaxGain = cmp.Or(m.MaxGain, defaultMaxGain)
	}
	c.Log = cmp.Or(c.Log, slog.Default())
	c.Interval = cmp.Or(c.Interval, 250*time.Millisecond)
	c.ClientTimeout = cmp.Or(c.ClientTimeout, 20*time.Second)
	c.ServerTimeout = cmp.Or(c.ServerTimeout, 10*time.Second)
	c.StartTimeout = cmp.Or(c.StartTimeout, 10*time.Second)
	l := &c.Limits
	l.BodyBytes = cmp.Or(l.BodyBytes, 16<<10)
	l.PlayerRate, l.AddressRate, l.GuestRate = cmp.Or(l.PlayerRate, 10), cmp.Or(l.AddressRate, 20), cmp.Or(l.GuestRate, 0.2)
	l.Streams, l.Tickets, l.Lobbies = cmp.Or(l.Streams, 50_000), cmp.Or(l.Tickets, 200_000), cmp.Or(l.Lobbies, 50_000)
	l.Connections = cmp.Or(l.Connections, 65_536)
	return c
}

// Check reports a mistake in the configuration, as New would, without doing anything.
func (c Config) Check() error {
	c = c.withDefaults()
	if min(c.Interval, c.ClientTimeout, c.ServerTimeout, c.StartTimeout) < 0 {
		return errors.New("an interval or a timeout is negative")
	}
	if l := c.Limits; !(min(l.PlayerRate, l.AddressRate, l.GuestRate) > 0) || min(int(l.BodyBytes), l.Streams, l.Connections, l.Tickets, l.Lobbies) < 0 {
		return errors.New("a limit is negative")
	}
	for i, m := range c.Modes {
		var problem string
		switch {
		case m.Name == "" || !isText(m.Name, maxLabel):
			problem = fmt.Sprintf("needs a name of up to %d bytes", maxLabel)
		case slices.ContainsFunc(c.Modes[:i], func(other Mode) bool { return other.Name == m.Name }):
			problem = "is listed twice"
		case min(m.Teams, m.TeamSize) < 1 || max(m.Teams, m.TeamSize, m.size()) > maxMatchPlayers:
			problem = fmt.Sprintf("must have from 1 to %d players", maxMatchPlayers)
		case m.MinPlayers < 1 || m.MinPlayers > m.size():
			problem = fmt.Sprintf("needs MinPlayers from 1 to %d", m.size())
		case !(min(m.MaxGap, m.MaxGain) > 0) || m.Window < 0 || min(m.MaxPingGap, m.MaxWait, m.MaxPing, m.MaxDuration, m.ArrivalTime) < 0:
			problem = "has a negative gap, gain, window or duration"
		case !(m.MinQuality <= 1) && m.Quality == nil:
			problem = "has a minimum quality above 1, which nothing reaches"
		case slices.ContainsFunc(m.Pools, func(pool string) bool { return !isText(pool, maxLabel) }):
			problem = fmt.Sprintf("has a pool that is not text of up to %d bytes", maxLabel)
		case m.Peer && len(c.Relays) == 0:
			problem = "is played between peers, and so needs a relay"
		case !m.Peer && len(m.Pools) == 0 && choosesByPool(c.Allocator):
			problem = "must list its pools, since a player's pool chooses the fleet"
		default:
			continue
		}
		return fmt.Errorf("mode %q %s", m.Name, problem)
	}
	for _, r := range c.Relays {
		if r.Address == "" {
			return fmt.Errorf("the relay of region %q has no address", r.Region)
		}
	}
	return c.Auth.check()
}

func choosesByPool(a Allocator) bool {
	chooser, ok := a.(interface{ ChoosesByPool() bool })
	return ok && chooser.ChoosesByPool()
}

func (m *Mode) size() int { return m.Teams * m.TeamSize }

func (m *Mode) rated() bool { return !m.Unrated && m.Teams > 1 }

// checkPool is for a ticket or a lobby. Only the first can meet strangers.
func (m *Mode) checkPool(pool string, queued bool) error {
	switch {
	case len(m.Pools) > 0 && !slices.Contains(m.Pools, pool):
		return refuse(match.ErrInvalid, "mode %q has no pool %.64q; its pools are %q", m.Name, pool, m.Pools)
	case len(m.Pools) == 0 && pool != "" && queued && m.rated():
		return refuse(match.ErrInvalid, "mode %q is rated, so the matchmaker must list the pool %.64q among the mode's pools", m.Name, pool)
	}
	return checkText("pool", pool, maxLabel)
}
