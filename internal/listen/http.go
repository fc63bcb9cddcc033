//go:build !js

package listen

import (
	"cmp"
	"container/list"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/unsent"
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
	// Counters, if set, is added to.
	Counters *HTTPCounters
}

// HTTP returns a server on which a stranger can hold only so much. An answer may take any
// time, as a stream of events or a slow download does, so long as the client reads it.
func HTTP(cfg HTTPConfig) *http.Server {
	open := &roster{
		most: cmp.Or(max(cfg.Connections, 0), defaultConnections), counters: cmp.Or(cfg.Counters, new(HTTPCounters)),
		places: map[net.Conn]*list.Element{}, due: map[net.Conn]time.Time{},
	}
	return &http.Server{
		Handler: open.timeAnswers(cfg.Handler), TLSConfig: cfg.TLS.Clone(), ConnState: open.note, MaxHeaderBytes: 32 << 10,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			// Otherwise a write waits for a third of a buffer of megabytes, and a slow
			// reader looks like a stalled one.
			unsent.Limit(bare(conn), piece)
			return context.WithValue(ctx, connKey{}, conn)
		},
		// Even a handler that reads no body waits for it afterwards.
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: time.Minute,
		// These are for what the server writes by itself, such as its answer to a bad request.
		WriteTimeout: stallTime, HTTP2: &http.HTTP2Config{WriteByteTimeout: stallTime},
		// Any port scanner can cause these.
		ErrorLog: slog.NewLogLogger(cfg.Log.Handler(), slog.LevelDebug),
	}
}

type connKey struct{}

// roster lists a server's connections, with the one that has been quiet longest first.
type roster struct {
	most     int
	counters *HTTPCounters

	mu     sync.Mutex
	order  list.List
	places map[net.Conn]*list.Element
	// due is the deadline for the end of an answer, which is sent after its handler returns.
	due map[net.Conn]time.Time
}

func (r *roster) timeAnswers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		a := &answer{ResponseWriter: w, control: http.NewResponseController(w), multiplexed: request.ProtoMajor > 1}
		a.end(nil)
		next.ServeHTTP(a, request)
		if a.stalled {
			r.counters.Stalled.Add(1)
			return
		}
		if a.multiplexed && request.Context().Err() != nil {
			return // a deadline would keep the closed stream in memory
		}
		if due := time.Now().Add(stallTime); a.limit(due) && !a.multiplexed {
			r.mu.Lock()
			r.due[request.Context().Value(connKey{}).(net.Conn)] = due
			r.mu.Unlock()
		}
	})
}

func (r *roster) note(conn net.Conn, state http.ConnState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if due, ok := r.due[conn]; ok && state == http.StateClosed && !time.Now().Before(due) {
		r.counters.Stalled.Add(1)
	}
	delete(r.due, conn)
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
	r.counters.Evicted.Add(1)
	_ = bare(conn).Close() // a TLS goodbye would wait for the far end
}

func bare(conn net.Conn) net.Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return conn
}
