//go:build !js

package debugger

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tickwire/tickwire/internal/devsecret"
	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/internal/origin"
)

//go:embed files
var files embed.FS

const (
	// A page that is this many messages behind misses the next, and one that takes
	// nothing for writeTimeout is dropped.
	pageBacklog  = 32
	writeTimeout = 30 * time.Second
	maxRequest   = 4 << 10
)

// page is one open tab.
type page struct {
	out chan message
	// requests is closed when the tab has gone.
	requests chan request
}

func (p *page) send(m message) {
	select {
	case p.out <- m:
	default:
	}
}

// fromThisPage refuses other machines, the proxies that own up, other sites' pages, and a site whose
// name has been pointed at loopback. Another port is another site.
func fromThisPage(r *http.Request) bool {
	proxied := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"}, func(name string) bool { return r.Header.Get(name) != "" })
	from := r.Header.Get("Origin")
	sameSite := from == "" || strings.EqualFold(from, "http://"+r.Host) || strings.EqualFold(from, "https://"+r.Host)
	return !proxied && sameSite && origin.IsLoopback(r.RemoteAddr) && origin.IsLoopback(r.Host)
}

// servePage answers for the files, and gives each tab to attend until it returns.
func servePage(w http.ResponseWriter, r *http.Request, attend func(context.Context, *page) error) {
	if !fromThisPage(r) {
		http.Error(w, "the debugger answers only its own page, on this machine, as localhost", http.StatusForbidden)
		return
	}
	if r.URL.Path != "/healthz" && !devsecret.Admit(w, r) {
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-cache")
	switch r.URL.Path {
	case "/healthz":
		fmt.Fprintln(w, "ok")
	case "/stream":
		stream(w, r, attend)
	default:
		root, _ := fs.Sub(files, "files") // the name is valid
		http.FileServerFS(root).ServeHTTP(w, r)
	}
}

func stream(w http.ResponseWriter, r *http.Request, attend func(context.Context, *page) error) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxRequest)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	p := &page{out: make(chan message, pageBacklog), requests: make(chan request)}
	go func() {
		defer close(p.requests)
		for {
			var next request
			if wsjson.Read(ctx, socket, &next) != nil {
				return
			}
			select {
			case p.requests <- next:
			case <-ctx.Done():
				return
			}
		}
	}()
	write := func(m message) error {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		return wsjson.Write(ctx, socket, m)
	}
	ended := make(chan error, 1)
	go func() { ended <- attend(ctx, p) }()
	for {
		select {
		case m := <-p.out:
			if write(m) != nil {
				return
			}
		case err := <-ended:
			if err != nil {
				_ = write(message{Ended: err.Error()})
			}
			_ = socket.Close(websocket.StatusNormalClosure, "")
			return
		}
	}
}

// Server is a page on a port of its own.
type Server struct {
	listener net.Listener
	http     *http.Server
}

// Listen serves a [Debugger] or a [Session] in the background, until Close. The address
// must be on loopback; empty is a free port there.
func Listen(addr string, page http.Handler) (*Server, error) {
	if addr == "" {
		addr = ":0"
	}
	if strings.HasPrefix(addr, ":") {
		addr = "localhost" + addr
	}
	if !origin.IsLoopback(addr) {
		return nil, fmt.Errorf("debugger: %q: %w", addr, ErrNotLoopback)
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("debugger: %w", err)
	}
	s := &Server{listener: listener, http: listen.HTTP(listen.HTTPConfig{Handler: page, Log: slog.Default()})}
	go func() { _ = s.http.Serve(listener) }() // it ends with Close
	return s, nil
}

// ErrNotLoopback is from [Listen], as the page's login is not encrypted.
var ErrNotLoopback = errors.New("the page is not encrypted, so it listens only on loopback; use localhost:PORT, and an SSH tunnel from elsewhere")

// Addr returns the host and port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// URL returns where to point a browser. Each call gives a new link, which logs one browser in.
func (s *Server) URL() string { return "http://" + s.Addr() + "/?" + devsecret.LoginQuery() }

// Close stops listening.
func (s *Server) Close() error { return s.http.Close() }
