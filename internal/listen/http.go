//go:build !js

package listen

import (
	"cmp"
	"container/list"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// defaultConnections is that of transport.Limits.
const defaultConnections = 16384

// HTTPConfig sets up a server for a port that strangers can reach.
type HTTPConfig struct {
	Handler http.Handler
	TLS     *tls.Config
	Log     *slog.Logger
	// Connections is the most at once, WebSockets aside. Past it the one that has gone
	// longest without a new request is closed, so stalled ones cannot keep anyone out.
	Connections int
	// Evicted is told of each of those.
	Evicted func()
}

// HTTP returns a server on which a stranger can hold only so much. There is no limit on
// the time for an answer, which may be a stream of events or a slow download.
func HTTP(cfg HTTPConfig) *http.Server {
	open := &roster{most: cmp.Or(max(cfg.Connections, 0), defaultConnections), evicted: cfg.Evicted, places: map[net.Conn]*list.Element{}}
	return &http.Server{
		Handler: cfg.Handler, TLSConfig: cfg.TLS.Clone(), ConnState: open.note, MaxHeaderBytes: 32 << 10,
		// Even a handler that reads no body waits for it afterwards.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: time.Minute,
		// Any port scanner can cause these.
		ErrorLog: slog.NewLogLogger(cfg.Log.Handler(), slog.LevelDebug),
	}
}

// roster lists a server's connections, with the one that has been quiet longest first.
type roster struct {
	most    int
	evicted func()

	mu     sync.Mutex
	order  list.List
	places map[net.Conn]*list.Element
}

func (r *roster) note(conn net.Conn, state http.ConnState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch place := r.places[conn]; {
	case state == http.StateNew:
		if r.places[conn] = r.order.PushBack(conn); len(r.places) > r.most {
			r.evict(r.order.Remove(r.order.Front()).(net.Conn))
		}
	case place == nil:
	case state == http.StateActive:
		r.order.MoveToBack(place)
	case state == http.StateHijacked, state == http.StateClosed:
		r.order.Remove(place)
		delete(r.places, conn)
	}
}

func (r *roster) evict(conn net.Conn) {
	delete(r.places, conn)
	r.evicted()
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // a TLS goodbye would wait for the far end
	}
	_ = conn.Close()
}
