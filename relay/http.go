//go:build !js

package relay

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/websocket"
)

// Path is where peers look for a relay's Handler, when its address has no path.
const Path = "/relay"

// WebTransport is what a Handler needs of a *webtransport.Listener. It is an
// interface so that only programs which want QUIC link it.
type WebTransport interface {
	transport.Transport
	Endpoint(hostname string) token.Endpoint
}

// HandlerConfig sets up a Handler.
type HandlerConfig struct {
	WebSocket websocket.Config
	// UDP is the "host:port" at which peers reach a UDP socket that you pass to Forward.
	// With no host, as in ":7778", it is the host that they asked for. Empty means none.
	UDP string
	// WebTransport, if set, is served and advertised too. Give it Limits.Connections.
	WebTransport WebTransport
}

// Handler returns the relay's HTTP side, to mount at Path. It takes WebSockets, and
// answers any other GET with the relay's endpoints. Close ends its connections.
func (r *Relay) Handler(cfg HandlerConfig) http.Handler {
	cfg.WebSocket.Limits.PerAddress = cmp.Or(cfg.WebSocket.Limits.PerAddress, r.limits.Connections().PerAddress)
	h := &handler{cfg: cfg, sockets: websocket.NewListener(cfg.WebSocket)}
	r.serveInBackground(h.sockets)
	if cfg.WebTransport != nil {
		r.serveInBackground(cfg.WebTransport)
	}
	return h
}

func (r *Relay) serveInBackground(t transport.Transport) {
	go func() {
		if err := r.Forward(t); err != nil {
			r.log.Error("relay transport ended", "transport", t.Name(), "err", err)
		}
	}()
}

type handler struct {
	cfg     HandlerConfig
	sockets *websocket.Listener
}

func (h *handler) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	switch {
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "a relay takes only GET", http.StatusMethodNotAllowed)
	case strings.EqualFold(req.Header.Get("Upgrade"), "websocket"):
		h.sockets.ServeHTTP(w, req)
	default:
		h.describe(w, req)
	}
}

// describe lists the endpoints as a grant with no tokens. The WebSocket is not among
// them: it is the URL that was asked, which only the client knows behind a proxy.
func (h *handler) describe(w http.ResponseWriter, req *http.Request) {
	hostname, _, err := net.SplitHostPort(req.Host)
	if err != nil {
		hostname = strings.Trim(req.Host, "[]")
	}
	description := token.Grant{Endpoints: []token.Endpoint{}}
	if host, port, err := net.SplitHostPort(h.cfg.UDP); err == nil {
		if host == "" {
			host = hostname
		}
		description.Endpoints = append(description.Endpoints,
			token.Endpoint{Transport: token.UDP, Address: net.JoinHostPort(host, port)})
	}
	if wt := h.cfg.WebTransport; wt != nil {
		description.Endpoints = append(description.Endpoints, wt.Endpoint(hostname))
	}
	encode, kind := func() ([]byte, error) { return json.Marshal(description) }, "application/json"
	if req.URL.Query().Get("format") == "binary" {
		encode, kind = description.MarshalBinary, "application/octet-stream"
	}
	body, err := encode()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Type", kind)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	header.Set("Access-Control-Allow-Origin", "*") // it holds no secret
	_, _ = w.Write(body)
}
