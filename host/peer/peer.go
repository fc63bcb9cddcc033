// Package peer joins players' machines to each other by a join code, with no game
// server: directly where their routers allow it, and through a relay where not.
//
// [Create] and [Join] connect a rollback session. [CreateRoom] and [JoinRoom] run an
// authoritative room on one player's machine. The same code builds for the browser.
//
// A failure to connect matches one of package tickwire's errors:
//
//   - ErrNoAnswer: no relay answered, or nobody in the room did.
//   - ErrNoSuchRoom: no match has this code.
//   - ErrRefused or ErrTokenExpired: the relay wants a ticket, or a newer one.
//   - ErrFull: the room or the relay is at a limit.
//   - ErrNoPath: there is no relay, and the listening peer cannot be reached.
package peer

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/route/member"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
)

// TLSConfig is tls.Config, except in a browser, which has no use for one.
type TLSConfig = platform.TLSConfig

// Session is any *rollback.Session.
type Session = drive.Holder[drive.Peer]

// Config says how a player's machine finds the others of a match. Set Relay or
// Relays; or, to play with no relay, Listen on one machine and Peer on the rest.
type Config struct {
	// Relay is a relay's "host:port", or its http or https URL. A udp, ws or wss URL
	// names just that way to it. In a browser, the default is the page's own server.
	Relay string
	// Relays lists more of them. The match is made on the nearest, and those who join
	// find it if it is on their list.
	// Come back to a match with Join, since Create makes a new one if the right relay does not answer.
	Relays []string
	// Ticket is needed by a relay that has a key.
	Ticket invite.Ticket
	// RelayOnly never tries a direct path, so opponents never learn this address.
	RelayOnly bool

	// Listen is the UDP address to bind, any free port by default. With no relay and
	// no Peer, the others dial this address, and it introduces them to each other.
	// A room's host that sets it and a Relay can be found both ways. With a Migration too it is
	// found only by the Relay, and play still takes a direct path where there is one.
	Listen string
	// Peer is the "host:port" of the machine that listens. A room's guest that sets it
	// and a Relay takes whichever answers first.
	Peer string

	// Code is the code that a new match gets, a random one by default. If a rollback match or
	// lobby already has it, Create joins that.
	Code invite.Code
	// Data, of up to 256 bytes, reaches a hosted room as a token's data would. Unlike
	// a token's, it is only the player's word.
	Data []byte
	// Identity gives this player their old place after a crash: their seat in a rollback match,
	// and the same Peer.Player name in every hosted room. Save it. The default lasts for one call
	// in a hosted room, and in a rollback match for the life of the process.
	//
	// Two rollback players may share one, as two tabs do, and neither ever moves to the other's seat.
	// If both are missing, a new process takes the seat with its Name, or else one whose holder called
	// Close. Failing that, it watches until one of them is back, or for 30 s.
	Identity invite.Identity
	// Resume is the resume token of an earlier client of the same hosted room. It holds
	// that client's Identity, and overrides this one.
	Resume []byte

	// Migration lets a hosted room outlive its host. Set it there, and on each guest that may take over.
	Migration Migration

	// Timeout is the silence after which another machine is gone: 5 s by default.
	Timeout time.Duration
	// ConnectTimeout bounds the search for the match: 10 s by default, 30 s with a
	// Ticket and 4.5 s with a Peer.
	ConnectTimeout time.Duration
	// Net puts a simulated network, such as "rtt=100ms,loss=5%", between this machine
	// and each far end. What the other machines set adds to it.
	Net string
	// TLS replaces the trusted roots for https and wss, outside a browser.
	TLS *TLSConfig
}

// Match is this machine's place among the peers of one join code. It connects in the
// background, and is safe for concurrent use. Closing the session or client that
// plays on it closes it too.
type Match struct {
	code   invite.Code
	member *member.Member
	net    *network
	relays []string
	// addresses has the same relays.
	addresses []relayAddress
	hosting
}

// Create starts a match for a rollback session, and returns at once. Show Code
// to the other players, and call the session's Update each frame as usual.
func Create(session Session, cfg Config) (*Match, error) {
	return startSession(session, newCode(cfg), cfg, true)
}

// Join joins the match with a code as the player typed it, and returns at once.
// With the Identity that a player had, it also serves to rejoin after a crash.
// A failure to connect comes later, from Wait, Err and the session.
func Join(session Session, code string, cfg Config) (*Match, error) {
	parsed, err := invite.ParseCode(code)
	if err != nil {
		return nil, err
	}
	return startSession(session, parsed, cfg, false)
}

// Accept creates or joins the match that a matchmaker arranged. The same
// invitation and Identity serve to rejoin it.
func Accept(session Session, invitation invite.Invitation, cfg Config) (*Match, error) {
	cfg.Ticket = invitation.Ticket
	if invitation.Relay != "" {
		cfg.Relay, cfg.Relays = invitation.Relay, nil
	}
	return startSession(session, invitation.Code, cfg, invitation.Founder)
}

func newCode(cfg Config) invite.Code {
	if cfg.Code.IsZero() {
		return invite.NewCode()
	}
	return cfg.Code
}

func startSession(session Session, code invite.Code, cfg Config, founder bool) (*Match, error) {
	if v := reflect.ValueOf(session); session == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errors.New("peer: the session is nil; check the error from rollback.New")
	}
	if cfg.Identity.IsZero() {
		cfg.Identity = processIdentity(code)
	}
	m, err := openMatch(code, cfg, route.Config{Founder: founder, Spectator: drive.Spectates(session), Linger: drive.Linger(session)})
	if err != nil {
		return nil, err
	}
	m.start()
	drive.Core(session).Attach(m.member)
	return m, nil
}

var processSecret = sync.OnceValue(invite.NewIdentity)

// processIdentity gives a new session the seat that this process had in the same match. It
// differs between matches, so that it does not follow the player around.
func processIdentity(code invite.Code) invite.Identity {
	secret := processSecret()
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte(code.String()))
	return invite.Identity(mac.Sum(nil))
}

func (cfg Config) check(code invite.Code, node route.Config) error {
	relayed := cfg.Relay != "" || len(cfg.Relays) > 0
	switch {
	case code.IsZero():
		return errors.New("there is no join code")
	case !haveUDP && (cfg.Listen != "" || cfg.Peer != ""):
		return errors.New("a browser has no UDP for Listen or Peer; use a Relay")
	case relayed && cfg.Peer != "" && !node.Star:
		return errors.New("set a Relay or a Peer, not both, as all of a session's players must meet in one place")
	case haveUDP && !relayed && cfg.Peer == "" && node.Star && !node.Founder:
		return errors.New("a guest has nowhere to dial; set a Relay, or as Peer the host's address")
	case node.Founder && cfg.Peer != "":
		return errors.New("the machine that creates a match has no Peer to dial; set Listen or a Relay")
	case haveUDP && !relayed && cfg.Peer == "" && cfg.Listen == "":
		return errors.New("set a Relay, or to play without one, Listen on one machine and Peer on the others")
	case relayed && cfg.Peer != "" && cfg.RelayOnly:
		return errors.New("a Peer would learn this address; with RelayOnly, set only the Relay")
	case haveUDP && !relayed && cfg.Peer == "" && cfg.RelayOnly:
		return errors.New("RelayOnly needs a Relay")
	case !cfg.Ticket.IsZero() && !cfg.Ticket.For(code):
		return errors.New("the Ticket was minted for another join code")
	case len(cfg.Data) > route.MaxData:
		return fmt.Errorf("the Data has %d bytes, and may have %d", len(cfg.Data), route.MaxData)
	case cfg.Timeout < 0 || cfg.ConnectTimeout < 0:
		return errors.New("a timeout is negative; use 0 for its default")
	}
	return nil
}

func (cfg Config) relayList() []string {
	var list []string
	if cfg.Peer != "" {
		list = append(list, "udp://"+cfg.Peer)
	}
	if cfg.Relay != "" {
		list = append(list, cfg.Relay)
	}
	if list = append(list, cfg.Relays...); len(list) == 0 && !haveUDP {
		return []string{platform.DefaultServer()}
	}
	return list
}

// openMatch completes node from cfg. The match then waits for start.
func openMatch(code invite.Code, cfg Config, node route.Config) (m *Match, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("peer: %w", err)
		}
	}()
	if err := cfg.check(code, node); err != nil {
		return nil, err
	}
	m = &Match{code: code, relays: cfg.relayList()}
	m.addresses = make([]relayAddress, len(m.relays))
	for i, text := range m.relays {
		if m.addresses[i], err = parseRelayAddress(text); err != nil {
			return nil, err
		}
	}
	if node.Identity, err = member.ParseResume(cfg.Resume); err != nil {
		return nil, err
	}
	if m.net, err = newNetwork(cfg); err != nil {
		return nil, err
	}
	node.Keys, node.Ticket = frame.Derive(code.String()), frame.Ticket(cfg.Ticket.Bytes())
	node.Listen, node.Dial = len(m.relays) == 0, cfg.Peer != "" && len(m.relays) == 1
	m.net.patient = node.Star && node.Founder
	// Guests who came by the door could not meet standbys who came by the relay.
	node.Door = m.net.patient && cfg.Listen != "" && !node.Listen && !cfg.RelayOnly && cfg.Migration.Open == nil
	node.Identity = cmp.Or(node.Identity, cfg.Identity)
	node.RelayOnly, node.Local = cfg.RelayOnly || !haveUDP, localAddresses(m.net.bound)
	node.Data, node.Timeout, node.JoinTimeout = cfg.Data, cfg.Timeout, cfg.ConnectTimeout
	_, _ = rand.Read(node.Seed[:])
	m.member = member.New(node, m.net)
	return m, nil
}

func (m *Match) start() { m.net.start(m.member, m.addresses) }

// Code returns the match's join code.
func (m *Match) Code() invite.Code { return m.code }

// Addr returns the address that the UDP socket is bound to. A browser has none.
func (m *Match) Addr() netip.AddrPort { return m.net.bound }

// SetNet changes the simulated network, as Config.Net describes it, in play.
func (m *Match) SetNet(spec string) error {
	parsed, err := netsim.Parse(spec)
	if err == nil {
		m.net.shape.Set(parsed)
	}
	return err
}

// Ready reports whether the match has been made or found, so that its code works.
func (m *Match) Ready() (ready bool) {
	m.member.With(func(_ time.Duration, node *route.Node) { _, _, ready = node.Joined() })
	return ready && m.Err() == nil
}

// Err returns why the match could not be reached or was lost, or else nil. It wraps
// an error such as tickwire.ErrNoSuchRoom or tickwire.ErrNoPath.
func (m *Match) Err() error { return m.member.Err() }

// Wait blocks until the match is Ready or has failed. A browser's callbacks must not
// block, so they poll Ready and Err instead.
func (m *Match) Wait(ctx context.Context) error {
	poll := time.NewTicker(2 * time.Millisecond)
	defer poll.Stop()
	for !m.Ready() && m.Err() == nil {
		select {
		case <-poll.C:
		case <-m.net.done:
			return cmp.Or(m.Err(), error(drive.Left))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return m.Err()
}

// Close says goodbye to the others and frees the sockets. Outside a browser it waits
// for the goodbyes to be acknowledged, for a second at most. If this machine hosts a
// room that migrates, it is [Room.Close].
func (m *Match) Close() error {
	if room := m.Hosted(); room != nil && m.standby != nil {
		return room.Close()
	}
	return m.leave()
}

func (m *Match) leave() error {
	m.member.Close()
	if runtime.GOOS != "js" {
		<-m.net.done
	}
	return nil
}

// PathStats describes the way to one other machine.
type PathStats struct {
	ID uint64
	// Path is "direct" or "relayed".
	Path string
	RTT  time.Duration
}

// Stats describes a Match now.
type Stats struct {
	// Relay is the one in use, as the config spelled it, and Transport is how it is
	// reached: "udp", "webtransport" or "websocket". Both are empty until Ready.
	Relay, Transport string
	Peers            []PathStats
	// These count whole datagrams.
	PacketsSent, PacketsReceived, BytesSent, BytesReceived uint64
	// DirectBytes and RelayedBytes count the game's own bytes sent, by their path.
	DirectBytes, RelayedBytes uint64
	PathChanges               uint64
	// Rejected counts datagrams that were malformed or forged, Duplicates those that
	// came twice, and Dropped the packets that the game was too slow to take.
	Rejected, Duplicates, Dropped uint64
}

// Stats returns the paths and the counters.
func (m *Match) Stats() (stats Stats) {
	dropped := m.member.Dropped()
	m.member.With(func(_ time.Duration, node *route.Node) {
		s := node.Stats()
		stats = Stats{
			PacketsSent: s.PacketsSent, PacketsReceived: s.PacketsReceived, BytesSent: s.BytesSent, BytesReceived: s.BytesReceived,
			DirectBytes: s.DirectBytes, RelayedBytes: s.RelayedBytes, PathChanges: s.PathChanges,
			Rejected: s.Rejected, Duplicates: s.Duplicates, Dropped: dropped,
		}
		if relay, through, ok := node.Joined(); ok && len(m.relays) > 0 {
			stats.Relay, stats.Transport = m.relays[relay], m.net.transportOf(through)
		}
		for _, p := range node.Peers() {
			stats.Peers = append(stats.Peers, PathStats{ID: uint64(p.ID), Path: p.Path, RTT: p.RTT})
		}
	})
	return stats
}
