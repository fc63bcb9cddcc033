// Package lan finds games on the local network. A seeker broadcasts a question over
// IPv4, and each server of that game answers it directly.
//
// Anyone on the network can answer, so treat a Listing as a stranger's text.
package lan

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
)

// DefaultPort is the UDP port on which servers hear questions. Several can share it.
const DefaultPort = 7776

const (
	defaultWait      = time.Second
	questions        = 4 // spread over the wait, since broadcasts are often lost
	maxFound         = 256
	answersPerSecond = 200
)

// Config names a game. Only Game is required.
type Config struct {
	// Game is the same on both sides. Other games' servers stay silent.
	Game string
	// Port takes the place of DefaultPort.
	Port uint16
	// Addr confines either side to one address: the one that a server listens on, or
	// the one that a seeker asks. By default they use every local network.
	Addr netip.Addr
	// Wait is how long Find listens: 1 s by default.
	Wait time.Duration
}

// Listing is what a server says about itself.
type Listing struct {
	// Port is the game server's own.
	Port                uint16
	Players, MaxPlayers uint16
	// Name is cut to MaxName bytes, and Details, which is the game's own, to 255.
	Name, Details string
}

// Found is a server that answered.
type Found struct {
	Listing
	// Addr is the game server's address, as for host.DevServer.
	Addr netip.AddrPort
	// RTT is the shortest time that an answer took.
	RTT time.Duration
}

// Announce answers seekers until ctx ends, and then returns nil. It calls describe for
// each answer, on the goroutine that called Announce. Only private, link-local and
// loopback addresses are answered, and never with more bytes than they sent.
func Announce(ctx context.Context, cfg Config, describe func() Listing) error {
	if cfg.Game == "" {
		return errNoGame
	}
	addr := netip.AddrPortFrom(cmp.Or(cfg.Addr, netip.IPv4Unspecified()), cmp.Or(cfg.Port, DefaultPort))
	socket, err := (&net.ListenConfig{Control: sharePort}).ListenPacket(ctx, "udp4", addr.String())
	if err != nil {
		return fmt.Errorf("lan: %w", err)
	}
	conn := udp.Wrap(socket)
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	game, self := gameID(cfg.Game), randomID()
	second, answered := time.Now(), 0
	_ = transport.Pump(conn, 1, func(batch []transport.Datagram) {
		nonce, ok := parseQuestion(batch[0].Data, game)
		if !ok || !isLocal(batch[0].Addr.AddrPort().Addr()) {
			return
		}
		if time.Since(second) >= time.Second {
			second, answered = time.Now(), 0
		}
		if answered++; answered <= answersPerSecond {
			reply := answer{nonce, self, describe()}.encode()
			_, _ = conn.Write([]transport.Datagram{{Addr: batch[0].Addr, Data: reply}}) // the seeker asks again
		}
	}, nil)
	return nil
}

var errNoGame = errors.New("lan: Config.Game is empty")

func isLocal(ip netip.Addr) bool { return ip.IsPrivate() || ip.IsLoopback() || ip.IsLinkLocalUnicast() }

func randomID() (value id) {
	_, _ = rand.Read(value[:]) // it cannot fail
	return value
}

// Find returns the servers that answer within Config.Wait, nearest first. If ctx ends
// sooner, it returns those so far. If the system lets no question leave the machine, as
// macOS does until the user agrees, it returns an error, with any servers on the machine.
func Find(ctx context.Context, cfg Config) ([]Found, error) {
	if cfg.Game == "" {
		return nil, errNoGame
	}
	targets, local := []netip.Addr{cfg.Addr}, "0.0.0.0:0"
	if !cfg.Addr.IsValid() {
		targets = broadcastAddrs()
	} else if cfg.Addr.IsLoopback() {
		local = "127.0.0.1:0"
	}
	socket, err := net.ListenPacket("udp4", local)
	if err != nil {
		return nil, fmt.Errorf("lan: %w", err)
	}
	conn := udp.Wrap(socket)
	s := search{asked: make(map[id]time.Time), found: make(map[id]Found)}
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		_ = transport.Pump(conn, 1, s.hear, nil)
	}()

	var asked bool
	var refusal error
	for i := 0; i < questions && ctx.Err() == nil; i++ {
		question := s.ask(gameID(cfg.Game))
		for _, ip := range targets {
			to := transport.IPAddr(netip.AddrPortFrom(ip, cmp.Or(cfg.Port, DefaultPort)))
			sent, failure := conn.Write([]transport.Datagram{{Addr: to, Data: question}})
			if ip.IsLoopback() && !cfg.Addr.IsValid() {
				continue // that always works, and reaches nobody else
			}
			asked = asked || sent > 0
			refusal = cmp.Or(refusal, failure)
		}
		select {
		case <-ctx.Done():
		case <-time.After(cmp.Or(cfg.Wait, defaultWait) / questions):
		}
	}
	_ = conn.Close()
	<-heard
	found := s.results()
	offline := !slices.ContainsFunc(targets, func(ip netip.Addr) bool { return !ip.IsLoopback() && ip != everyone })
	if asked || refusal == nil || offline && len(found) > 0 {
		return found, nil
	}
	return found, fmt.Errorf("lan: no network took the question; connect to one, and on macOS or iOS "+
		"allow this program under Privacy & Security > Local Network: %w", refusal)
}

var everyone = netip.AddrFrom4([4]byte{255, 255, 255, 255})

// broadcastAddrs lists each network's own broadcast address, since the general one
// leaves by one interface only.
func broadcastAddrs() []netip.Addr {
	all := []netip.Addr{everyone, netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	addrs, _ := net.InterfaceAddrs() // the two above may still work
	for _, addr := range addrs {
		network, err := netip.ParsePrefix(addr.String())
		if err != nil || !network.Addr().Is4() || network.IsSingleIP() || !isLocal(network.Addr()) {
			continue
		}
		ip := network.Addr().As4()
		for bit := network.Bits(); bit < 32; bit++ {
			ip[bit/8] |= 0x80 >> (bit % 8)
		}
		all = append(all, netip.AddrFrom4(ip))
	}
	slices.SortFunc(all, netip.Addr.Compare)
	return slices.Compact(all)
}
