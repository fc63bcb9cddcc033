//go:build !js

package webtransport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	wt "github.com/quic-go/webtransport-go"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/internal/hub"
)

// flushTime lets QUIC send its last datagrams, which closing would discard.
const flushTime = 50 * time.Millisecond

func quicConfig() *quic.Config {
	return &quic.Config{
		EnableDatagrams:                  true,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
		// Only HTTP/3's own streams are used, so a stranger gets little room.
		MaxIncomingStreams:         4,
		MaxIncomingUniStreams:      8,
		InitialStreamReceiveWindow: 16 << 10, MaxStreamReceiveWindow: 16 << 10,
		InitialConnectionReceiveWindow: 64 << 10, MaxConnectionReceiveWindow: 64 << 10,
	}
}

// Dial opens an https:// URL. With hashes, the server's certificate must have one of
// these SHA-256 sums and need not be signed by anyone. The context bounds the opening
// only.
func Dial(ctx context.Context, url string, hashes ...[]byte) (transport.Transport, error) {
	dialer := &wt.Transport{QUICConfig: quicConfig(), TLSClientConfig: &tls.Config{}, DialAddr: dialQUIC}
	if len(hashes) > 0 {
		dialer.TLSClientConfig.InsecureSkipVerify = true // the pin replaces the chain
		dialer.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
			sum := sha256.Sum256(state.PeerCertificates[0].Raw)
			if !slices.ContainsFunc(hashes, func(hash []byte) bool { return bytes.Equal(hash, sum[:]) }) {
				return errors.New("the server's certificate has none of the pinned hashes")
			}
			return nil
		}
	}
	_, session, err := dialer.Dial(ctx, url, nil)
	if err != nil {
		_ = dialer.Close()
		return nil, err
	}
	return hub.Single(name, newConn(session, func() { _ = dialer.Close() })), nil
}

func dialQUIC(ctx context.Context, host string, secure *tls.Config, cfg *quic.Config) (*quic.Conn, error) {
	return quic.DialAddrEarly(ctx, withPort(host), secure, cfg)
}

// withPort gives a URL's host the port that a browser assumes. The library assumes none.
func withPort(host string) string {
	u := url.URL{Host: host}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
}

// conn is read by one goroutine, and written by one.
type conn struct {
	session *wt.Session
	close   func()
	splitter
	joiner
}

func newConn(session *wt.Session, closed func()) *conn {
	return &conn{session: session, close: sync.OnceFunc(func() {
		select {
		case <-session.Context().Done():
		case <-time.After(flushTime):
		}
		_ = session.CloseWithError(0, "")
		closed()
	})}
}

func (c *conn) Receive([]byte) ([]byte, error) {
	for {
		data, err := c.session.ReceiveDatagram(c.session.Context())
		if err != nil {
			return nil, err
		}
		if whole, ok := c.join(data); ok {
			return whole, nil
		}
	}
}

func (c *conn) Send(data []byte) error {
	if len(data) > maxDatagram {
		return transport.ErrDropped
	}
	// QUIC tells its limit only by refusing a datagram.
	err := c.sendWithin(data, maxDatagram)
	if _, tooLarge := errors.AsType[*quic.DatagramTooLargeError](err); tooLarge {
		return c.sendWithin(data, maxHalf) // if that fails too, the session is of no use
	}
	return err
}

func (c *conn) sendWithin(data []byte, limit int) error {
	first, second := c.split(data, limit)
	if err := c.session.SendDatagram(first); err != nil || second == nil {
		return err
	}
	return c.session.SendDatagram(second)
}

func (c *conn) Close() { c.close() }
