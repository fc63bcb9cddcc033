//go:build linux

package soak

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

var carriers = []string{token.UDP, token.WebSocket, token.WebTransport}

func open(ctx context.Context, e token.Endpoint) (transport.Transport, error) {
	if e.Transport == token.WebTransport {
		return webtransport.Dial(ctx, e.Address, e.CertHashes...)
	}
	return platform.Dial(ctx, e, nil)
}

// tap is shared by a visitor and its transports.
type tap struct {
	silent atomic.Bool
	// request is held back until the visitor is in, as a token is spent on whoever shows it first.
	request atomic.Pointer[[]byte]
}

// tapped is a visitor's transport. It repeats and cuts some of its own packets, keeps
// some for others to replay, and can fall silent with its connection left open.
type tapped struct {
	transport.Transport
	soak *soak
	*tap
}

func (t tapped) Write(batch []transport.Datagram) (int, error) {
	if t.silent.Load() {
		return len(batch), nil
	}
	sent, err := t.Transport.Write(batch)
	if packet := batch[0].Data; len(packet) > 1000 || rand.IntN(8) == 0 {
		if kept := new(bytes.Clone(packet)); len(packet) > 1000 {
			t.request.Store(kept)
		} else {
			t.soak.overhear(kept)
		}
		_, _ = t.Transport.Write([]transport.Datagram{{Data: packet}, {Data: packet[:rand.IntN(len(packet))]}})
	}
	return sent, err
}

func (s *soak) overhear(packet *[]byte) { s.overheard[rand.IntN(len(s.overheard))].Store(packet) }

func (t tapped) Read(batch []transport.Datagram) (int, error) {
	n, err := t.Transport.Read(batch)
	if errors.Is(err, transport.ErrClosed) {
		_ = t.Transport.Close()
	}
	return n, err
}

func (t tapped) Close() error {
	if !t.silent.Load() {
		return t.Transport.Close()
	}
	// A stream is the server's to end. A socket keeps its port while the server may write to it.
	hangUp := func() { _ = t.Transport.Close() }
	if t.Name() == token.UDP {
		time.AfterFunc(30*time.Second, hangUp)
	} else {
		context.AfterFunc(t.soak.life, hangUp)
	}
	return nil
}

func (s *soak) dialer(carrier string) *host.Dialer {
	return &host.Dialer{
		Only: []string{carrier}, ConnectTimeout: testenv.Patience, Timeout: s.timeout,
		Transports: map[string]func(context.Context, token.Endpoint) (transport.Transport, error){carrier: open},
	}
}

func (s *soak) dial(d *host.Dialer, claims token.Claims) (*player, error) {
	client, err := d.Dial(s.life, game, host.SourceFunc(func(context.Context) (token.Grant, error) { return s.minter.Mint(claims) }))
	if err != nil {
		return nil, err
	}
	return newPlayer(client), nil
}

// visitor is a player who stays for a moment, in the steady room or in one that opens for it.
type visitor struct {
	*player
	tap
}

func visitorClaims(n int) token.Claims {
	claims := token.Claims{Player: fmt.Sprint("visitor-", n, "-", rand.Uint32()), Room: steadyRoom}
	if n%2 == 0 {
		claims.Room = claims.Player
	}
	return claims
}

func (s *soak) visit(carrier string, claims token.Claims, resume []byte) (*visitor, error) {
	v := new(visitor)
	d := s.dialer(carrier)
	d.Resume = resume
	d.Transports[carrier] = func(ctx context.Context, e token.Endpoint) (transport.Transport, error) {
		inner, err := open(ctx, e)
		return tapped{inner, s, &v.tap}, err
	}
	var err error
	if v.player, err = s.dial(d, claims); err != nil {
		return nil, err
	}
	s.overhear(v.request.Load())
	return v, s.chat(v.player)
}

// chat plays until a few numbers have come back, and closes the player if they do not.
func (s *soak) chat(p *player) (err error) {
	for end := time.Now().Add(testenv.Patience); err == nil && p.echoed < 10; time.Sleep(time.Second / tickRate) {
		if p.frame(true); time.Now().After(end) {
			err = errors.New("no echo came")
		}
		err = cmp.Or(err, p.Err(), s.life.Err())
	}
	if s.disordered.Add(p.disordered); err != nil {
		p.Close()
	}
	return err
}

func (v *visitor) vanish() {
	v.silent.Store(true)
	v.Close()
}

func (s *soak) joinAndLeave(n int) error {
	v, err := s.visit(carriers[n%3], visitorClaims(n), nil)
	if err == nil {
		v.Close()
	}
	return err
}

func (s *soak) joinAndVanish(n int) error {
	v, err := s.visit(carriers[n%3], visitorClaims(n), nil)
	if err == nil {
		v.vanish()
	}
	return err
}

// crashAndResume comes back on another carrier, and must be the same peer.
func (s *soak) crashAndResume(n int) error {
	claims := visitorClaims(n)
	first, err := s.visit(carriers[n%3], claims, nil)
	if err != nil {
		return err
	}
	id, resume := first.ID(), first.ResumeToken()
	first.vanish()
	second, err := s.visit(carriers[(n+1)%3], claims, resume)
	if err != nil {
		return err
	}
	defer second.Close()
	if second.ID() != id {
		return fmt.Errorf("peer %d came back as %d", id, second.ID())
	}
	return nil
}

// hostOnRelay starts a player-hosted room, and a guest who reaches it only through the relay.
func (s *soak) hostOnRelay(scheme string) (*peer.Room, *player, error) {
	cfg := peer.Config{Relay: scheme + s.server.Relay, RelayOnly: true, Listen: anyPort, Timeout: s.timeout, ConnectTimeout: testenv.Patience}
	room, err := newRoom("")
	if err != nil {
		return nil, nil, err
	}
	hosted, err := peer.CreateRoom(room, cfg)
	if err != nil {
		return nil, nil, err
	}
	client, _, err := peer.JoinRoom(game, hosted.Code().String(), tickwire.ClientConfig{}, cfg)
	if err != nil {
		return nil, nil, errors.Join(err, hosted.Close())
	}
	return hosted, newPlayer(client), nil
}

func (s *soak) relayedMatch(n int) error {
	hosted, guest, err := s.hostOnRelay([]string{"udp://", "ws://"}[n%2])
	if err != nil {
		return err
	}
	err = s.chat(guest)
	guest.Close()
	return errors.Join(err, hosted.Close())
}
