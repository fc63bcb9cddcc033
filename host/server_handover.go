//go:build !js

package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coder/websocket"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/token"
)

const (
	// A server that is to have another's port asks for it each bindInterval, for bindTimeout.
	bindInterval, bindTimeout = 2 * time.Millisecond, 30 * time.Second
	// inheritedFor outlasts a handover, and then the grants that the old server minted.
	inheritedFor = 2*time.Minute + token.DefaultLifetime
	// windowsPortInUse is that system's EADDRINUSE.
	windowsPortInUse = syscall.Errno(10048)
)

func isInUse(err error) bool {
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsPortInUse)
}

// handoverURL reads another server's address, as in Config.Replaces.
func handoverURL(address string, secure bool) (*url.URL, error) {
	text := strings.TrimSuffix(strings.TrimSuffix(address, WebSocketPath), "/") + handoverPath
	switch {
	case strings.HasPrefix(text, "ws://") || strings.HasPrefix(text, "wss://"):
		text = "http" + text[len("ws"):]
	case strings.Contains(text, "://"):
	case secure:
		text = "https://" + text
	default:
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("host: %q is no server's address; write it as HOST:PORT, or as a URL", address)
	}
	return u, nil
}

// serveHandover gives rooms to a server that has the store's key.
func (s *Server) serveHandover(w http.ResponseWriter, r *http.Request) {
	if s.gate.GaveAll() {
		http.Error(w, errReplaced.Error(), http.StatusGone)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	defer context.AfterFunc(s.life, func() { _ = conn.CloseNow() })()
	opening, cancel := context.WithTimeout(s.life, s.cfg.openingTimeout())
	defer cancel()
	key, err := s.web.linkKey.read(opening, s.cfg.Store, false)
	if err != nil {
		_ = conn.Close(websocket.StatusPolicyViolation, "")
		return
	}
	l, err := openLink(opening, conn, key, false)
	if err != nil {
		return
	}
	// A greeting can be replayed, but what follows it cannot.
	ask, err := l.read(opening)
	if err != nil {
		return
	}
	if len(ask.Rooms) == 0 {
		l.port, l.keys = s.web.bound[0].Port(), s.ownKeys(s.keys.current())
	}
	giver := s.gate.Give(l)
	giver.Receive(ask.Signal)
	if err := l.carry(func(m linkMessage) { giver.Receive(m.Signal) }, giver.Fail); err != nil {
		s.log.Warn("a handover failed, and the rooms play on here", "to", r.RemoteAddr, "error", err)
		return
	}
	s.log.Info("handed over", "to", r.RemoteAddr, "rooms", len(giver.Rooms()))
	if giver.SamePort() {
		s.stop(nil)
		s.web.closePort()
	} else if giver.All() {
		s.notePredecessor(nobody)
		s.replaced.Store(true)
	}
}

// take runs a taker's side. check may refuse a message.
func (s *Server) take(ctx context.Context, from *url.URL, taker *session.Taker, samePort bool, check func(linkMessage) error, broken func(error)) error {
	defer context.AfterFunc(ctx, func() { taker.Fail(context.Cause(ctx)) })()
	l, err := s.dialLink(ctx, from)
	if errors.Is(err, errOtherStore) { // or another server made the store's key just as this one did
		l, err = s.dialLink(ctx, from)
	}
	if err != nil {
		if broken(err); taker.Alone() {
			return nil
		}
		return err
	}
	endpoints := s.Endpoints()
	if samePort {
		endpoints = slices.DeleteFunc(endpoints, func(e token.Endpoint) bool { return e.Transport == token.UDP || e.Transport == token.WebSocket })
	}
	taker.Ask(l, endpoints, samePort)
	return l.carry(func(m linkMessage) {
		if err := check(m); err != nil {
			taker.Fail(err)
		}
		taker.Receive(m.Signal)
	}, broken)
}

// TakeRoom takes one room over from the server at an address, as [Config.Replaces] takes them all.
// The room given must be set up as that one was, and is of no further use after an error. It returns
// once this server, which must be serving, has the room. After an error the other plays on.
func (s *Server) TakeRoom(ctx context.Context, from, name string, room *tickwire.Room) error {
	if s.web == nil || room == nil {
		return errors.New("host: TakeRoom needs a room, and a server from Listen")
	}
	old, err := handoverURL(from, s.cfg.TLS != nil)
	if err != nil {
		return err
	}
	var taker *session.Taker
	r, err := s.addRoom(name, room, func(name string, core drive.Room) (added *session.Room, err error) {
		taker, added, err = s.gate.TakeRoom(name, core)
		return added, err
	})
	if err == nil {
		err = s.take(ctx, old, taker, false, func(linkMessage) error { return nil }, taker.Fail)
	}
	if err == nil {
		return nil
	}
	if r != nil {
		<-r.done
	}
	return fmt.Errorf("host: taking room %q from %s: %w", name, from, err)
}

// replace takes over from Config.Replaces, and stops the server if that fails.
func (w *web) replace(s *Server, pumps *sync.WaitGroup) {
	samePort := !w.hasPort()
	var noted atomic.Bool
	check := func(m linkMessage) error {
		if samePort && m.Port != w.bound[0].Port() {
			return fmt.Errorf("%s is in use, and not by the old server, which has port %d", w.addr, m.Port)
		}
		if !samePort && !noted.Swap(true) {
			s.notePredecessor(s.cfg.Replaces)
		}
		s.inheritKeys(m.Keys)
		return nil
	}
	err := s.take(s.hurry, w.old, w.taker, samePort, check, func(err error) {
		if errors.Is(err, errReplaced) || isGone(s.hurry, w.old) {
			w.taker.GoAlone()
		}
		w.taker.Fail(err)
	})
	if err != nil {
		if noted.Load() {
			s.notePredecessor(nobody)
		}
		s.stop(fmt.Errorf("host: could not take over from %s: %w", s.cfg.Replaces, err))
		return
	}
	if w.taker.Alone() {
		s.log.Warn("the old server is gone, so its rooms go on from the store")
	}
	if w.taker.LeftToStore() {
		s.reopen()
	}
	if samePort {
		if err := w.takePort(s, pumps); err != nil {
			s.stop(fmt.Errorf("host: the rooms are saved, but the old server did not free its port: %w", err))
			return
		}
	}
	s.replacing.Store(false)
	s.log.Info("took over", "from", s.cfg.Replaces, "rooms", len(s.gate.Rooms()))
}

func (w *web) takePort(s *Server, pumps *sync.WaitGroup) error {
	for deadline := time.Now().Add(bindTimeout); ; time.Sleep(bindInterval) {
		port, err := listen.Both(s.hurry, w.addr)
		if err == nil {
			s.startSockets(pumps, w.adopt(s, port))
			w.serve(s)
			return nil
		}
		if time.Now().After(deadline) || s.hurry.Err() != nil {
			return err
		}
	}
}

func (s *Server) inheritKeys(texts []string) {
	set := func(keys token.Keys) {
		s.keys.mu.Lock()
		defer s.keys.mu.Unlock()
		s.keys.inherited = keys
		s.gate.SetOwnKeys(append(s.ownKeys(s.keys.keys), keys...))
	}
	var keys token.Keys
	for _, text := range texts {
		if key, err := token.ParseKey(text); err == nil {
			keys = append(keys, key)
		}
	}
	set(keys)
	time.AfterFunc(inheritedFor, func() { set(nil) })
}
