//go:build linux

package soak

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
)

const junkBurst = 40

// junk is random bytes, a visitor's packet whole, cut or changed, or a request with a
// token that is forged or has expired.
func (s *soak) junk() []byte {
	random := make([]byte, rand.IntN(1400))
	for i := range random {
		random[i] = byte(rand.Uint32())
	}
	heard := s.overheard[rand.IntN(len(s.overheard))].Load()
	switch kind := rand.IntN(6); {
	case kind == 0:
		return s.badRequests[rand.IntN(len(s.badRequests))]
	case kind == 1 || heard == nil:
		return random
	case kind == 2:
		return append([]byte{0x80 + byte(rand.IntN(5))}, random[:min(len(random), 90)]...) // as for a relay
	case kind == 3:
		return (*heard)[:rand.IntN(len(*heard))]
	case kind == 4:
		changed := bytes.Clone(*heard)
		changed[rand.IntN(len(changed))] ^= 1 << rand.IntN(8)
		return changed
	}
	return *heard
}

func (s *soak) mintBadRequests() error {
	forger, late := s.minter, s.minter
	forger.Key, late.Now = token.NewKey(), func() time.Time { return time.Now().Add(-time.Hour) }
	for _, minter := range []token.Minter{forger, late} {
		grant, err := minter.Mint(token.Claims{Room: "never"})
		if err != nil {
			return err
		}
		parsed, err := secure.ParseToken(grant.Endpoints[0].Token)
		if err != nil {
			return err
		}
		s.badRequests = append(s.badRequests, secure.NewClient(parsed).Prompt(nil))
	}
	return nil
}

// junkDatagrams sends a burst from a new port to one of the server's own.
func (s *soak) junkDatagrams(n int) error {
	conn, err := net.Dial("udp", []string{s.server.Game, s.server.Relay, s.server.Game, s.server.QUIC}[n%4])
	for i := 0; i < junkBurst && err == nil; i++ {
		_, err = conn.Write(s.junk())
	}
	if conn != nil {
		time.AfterFunc(time.Second, func() { _ = conn.Close() }) // any answers are for this socket
	}
	return err
}

// junkStream opens a WebSocket or a WebTransport session, sends junk or nothing, and
// leaves it for the server to close.
func (s *soak) junkStream(n int) error {
	var streams []token.Endpoint
	for _, e := range s.server.Endpoints {
		if e.Transport != token.UDP {
			streams = append(streams, e)
		}
	}
	streams = append(streams, token.Endpoint{Transport: token.WebSocket, Address: "ws://" + s.server.Relay + "/relay"})
	carrier, err := open(s.life, streams[n%len(streams)])
	if err != nil {
		return err
	}
	for range n % 2 * junkBurst / 2 {
		_, _ = carrier.Write([]transport.Datagram{{Data: s.junk()}}) // the server may drop it
	}
	s.leaveOpen(carrier, func() { _ = transport.Pump(carrier, 1, func([]transport.Datagram) {}, nil) })
	return nil
}

// stalledRequests stop at each point at which an HTTP server waits for more.
var stalledRequests = []string{
	"",
	"GET /healthz HTTP/1.1\r\nHost: a\r\nX-Slow: ",
	"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n",
	"POST /healthz HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\nslow",
	"POST /tickwire/grant HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nslow",
	"GET /healthz HTTP/1.1\r\nHost: a\r\n\r\nGET",
	"\x16\x03\x01\x02\x00 not HTTP",
}

func (s *soak) stalledRequest(n int) error {
	conn, err := net.Dial("tcp", []string{s.server.Game, s.server.Relay}[n%2])
	if err != nil {
		return err
	}
	if _, err = io.WriteString(conn, stalledRequests[n%len(stalledRequests)]); err != nil {
		return errors.Join(err, conn.Close())
	}
	s.leaveOpen(conn, func() { _, _ = io.Copy(io.Discard, conn) })
	return nil
}

// leaveOpen closes a connection only once read has seen the server do so, or the soak is over.
func (s *soak) leaveOpen(conn io.Closer, read func()) {
	stop := context.AfterFunc(s.life, func() { _ = conn.Close() })
	go func() {
		read()
		stop()
		_ = conn.Close()
	}()
}
