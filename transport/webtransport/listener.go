//go:build !js

package webtransport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/internal/hub"
	"github.com/tickwire/tickwire/transport/udp"
)

const (
	// sessionTimeout is how long a QUIC connection has to open its session.
	sessionTimeout = 10 * time.Second
	// closeTime is how long the client has to close QUIC once its session has ended.
	// Closing it sooner would lose the news, and a browser would report a failure.
	closeTime = time.Second
)

// Config sets up a Listener. The zero value suits development.
type Config struct {
	// TLS has the server's certificate. When it is nil the listener makes its own and
	// renews it, and browsers accept that by the hashes in [Listener.Endpoint].
	TLS *tls.Config
	// PinnedFile keeps the certificates that the listener makes, and is made if it is missing. With it,
	// and the same port, browsers get back in after a restart; else they fall back to WebSocket.
	PinnedFile string
	// Origins lists the pages that may connect besides those from the server's own host
	// name, as patterns such as "*.example.com". "*" lets in every page.
	Origins []string
	// URL is what clients are told, when that is not the server's host with this
	// listener's port.
	URL    string
	Limits transport.Limits
}

// Listener is the transport.Transport that carries the datagrams of every session.
type Listener struct {
	cfg     Config
	hub     *hub.Hub
	server  *wt.Server
	pinned  *pinned
	sockets []*quic.Transport
	port    uint16
	close   func() error
}

// visit is a QUIC connection, which holds a slot from its start and gets one session.
type visit struct {
	slot *hub.Slot
	conn *quic.Conn // once the handshake is over
	// timeout is stopped by the request that gets the session.
	timeout *time.Timer
}

type visitKey struct{}

// Listen serves WebTransport on a UDP port of its own, on each address of addr's host.
func Listen(ctx context.Context, addr string, cfg Config) (*Listener, error) {
	l := &Listener{cfg: cfg, hub: hub.New(cfg.Limits)}
	secure := cfg.TLS
	if secure == nil {
		l.pinned = &pinned{now: time.Now, file: cfg.PinnedFile}
		if err := l.pinned.load(); err != nil {
			return nil, err
		}
		if _, err := l.pinned.certificates(); err != nil {
			return nil, err
		}
		secure = &tls.Config{GetCertificate: l.pinned.get}
	}
	secure = http3.ConfigureTLSConfig(secure)
	l.server = &wt.Server{
		// No stream is used, but Safari refuses a server whose settings lack these three limits.
		Config:      &wt.Config{MaxIncomingStreams: 1, MaxIncomingUniStreams: 1, MaxIncomingData: 16 << 10},
		CheckOrigin: func(*http.Request) bool { return true }, // upgrade does it, and counts
		H3:          &http3.Server{Handler: http.HandlerFunc(l.upgrade), MaxHeaderBytes: 8 << 10},
	}
	l.close = sync.OnceValue(l.shutDown)

	conns, err := udp.ListenAll(ctx, addr)
	if err != nil {
		return nil, err
	}
	l.port = conns[0].LocalAddr().Port()
	for _, c := range conns {
		// A retry costs a round trip, but forged senders then cost no handshake.
		l.sockets = append(l.sockets, &quic.Transport{Conn: c.PacketConn(), ConnContext: l.admit, VerifySourceAddress: func(net.Addr) bool { return true }})
	}
	for _, socket := range l.sockets {
		listener, err := socket.Listen(secure, quicConfig())
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
		go l.accept(listener)
	}
	return l, nil
}

// admit runs before the handshake, so that the limits bound its work and memory too.
func (l *Listener) admit(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	from, _ := netip.ParseAddrPort(client.RemoteAddr.String())
	slot, ok := l.hub.Admit(from)
	if !ok {
		return nil, errors.New("too many connections")
	}
	context.AfterFunc(ctx, slot.Release)
	return context.WithValue(ctx, visitKey{}, &visit{slot: slot}), nil
}

func (l *Listener) accept(listener *quic.Listener) {
	for {
		c, err := listener.Accept(context.Background())
		if err != nil {
			return
		}
		go l.serve(c)
	}
}

func (l *Listener) serve(c *quic.Conn) {
	v := c.Context().Value(visitKey{}).(*visit)
	v.conn = c
	defer v.hangUp()
	v.timeout = time.AfterFunc(min(sessionTimeout, cmp.Or(l.cfg.Limits.Idle, sessionTimeout)), func() { l.hub.Expire(); v.hangUp() })
	defer v.timeout.Stop()
	_ = l.server.ServeQUICConn(c) // however it ends, the client is gone
}

func (l *Listener) upgrade(w http.ResponseWriter, r *http.Request) {
	if !origin.Allowed(r.Header.Get("Origin"), r.Host, l.cfg.Origins) {
		l.hub.Refuse()
		http.Error(w, "this page may not connect: add its origin to the listener's Origins", http.StatusForbidden)
		return
	}
	v := r.Context().Value(visitKey{}).(*visit)
	if !v.timeout.Stop() {
		http.Error(w, "one session a connection", http.StatusTooManyRequests)
		return
	}
	session, err := l.server.Upgrade(w, r)
	if err != nil {
		http.Error(w, "only WebTransport is served here", http.StatusBadRequest)
		v.hangUpSoon()
		return
	}
	v.slot.Serve(newConn(session, v.hangUpSoon))
}

func (v *visit) hangUp() {
	_ = v.conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "")
}

func (v *visit) hangUpSoon() { time.AfterFunc(closeTime, v.hangUp) }

// Port is the UDP port that the listener is bound to.
func (l *Listener) Port() uint16 { return l.port }

// Endpoint is what a grant lists, for a client that knows the server by this host name.
// Without Config.TLS it has the SHA-256 sums of the listener's own certificate and of its
// successor, so it stays good for at least five days.
func (l *Listener) Endpoint(hostname string) token.Endpoint {
	endpoint := token.Endpoint{Transport: token.WebTransport, Address: l.cfg.URL}
	if endpoint.Address == "" {
		endpoint.Address = "https://" + net.JoinHostPort(hostname, strconv.Itoa(int(l.port))) + "/"
	}
	if l.pinned != nil {
		endpoint.CertHashes = l.pinned.hashes()
	}
	return endpoint
}

// Name returns "webtransport".
func (l *Listener) Name() string { return name }

// Read implements transport.Transport.
func (l *Listener) Read(batch []transport.Datagram) (int, error) { return l.hub.Read(batch) }

// Write implements transport.Transport.
func (l *Listener) Write(batch []transport.Datagram) (int, error) { return l.hub.Write(batch) }

// Hangup implements transport.Hanger.
func (l *Listener) Hangup(addr transport.Addr) { l.hub.Hangup(addr) }

// Counters reports on the connections.
func (l *Listener) Counters() transport.Counters { return l.hub.Counters() }

// Close ends every session, after a moment for what is queued, and frees the port.
func (l *Listener) Close() error { return l.close() }

func (l *Listener) shutDown() error {
	err := errors.Join(l.hub.Close(), l.server.Close())
	for _, socket := range l.sockets {
		err = errors.Join(err, socket.Close(), socket.Conn.Close())
	}
	return err
}
