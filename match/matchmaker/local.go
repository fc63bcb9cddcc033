package matchmaker

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/tickwire/tickwire/match"
)

// Client returns a client in this process that acts as the player, with no
// login, socket or rate limit. It suits bots, and a back end that has its own
// connection to players.
func (s *Service) Client(player match.Player) *match.Client {
	player.Name = cmp.Or(displayName(player.Name), displayName(player.ID))
	return &match.Client{Transport: s.localTransport(localCaller{players, player})}
}

// ServerClient returns a client for a game server in this process.
func (s *Service) ServerClient(id string) *match.ServerClient {
	return &match.ServerClient{ID: id, Transport: s.localTransport(localCaller{role: servers})}
}

// localKey marks a request's context. Nothing from the network can set it.
type localKey struct{}

type localCaller struct {
	role   role
	player match.Player
}

func (s *Service) localTransport(who localCaller) match.Transport {
	return func(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
		if id := who.player.ID; who.role == players && (id == "" || !isText(id, maxPlayerID)) {
			return http.StatusBadRequest, io.NopCloser(bytes.NewBufferString(`{"code":"invalid","message":"a player's id must be 1 to 128 bytes of text"}`)), nil
		}
		r, err := http.NewRequestWithContext(context.WithValue(ctx, localKey{}, who), call.Method, call.URL, bytes.NewReader(call.Body))
		if err != nil {
			return 0, nil, err
		}
		body, pipe := io.Pipe()
		w := &localResponse{header: http.Header{}, pipe: pipe, status: make(chan int, 1)}
		go func() {
			defer pipe.Close()
			s.mux.ServeHTTP(w, r)
			w.WriteHeader(http.StatusOK)
		}()
		return <-w.status, body, nil
	}
}

type localResponse struct {
	header http.Header
	pipe   *io.PipeWriter
	status chan int
	began  bool
}

func (w *localResponse) Header() http.Header { return w.header }

func (w *localResponse) WriteHeader(status int) {
	if !w.began {
		w.began = true
		w.status <- status
	}
}

func (w *localResponse) Write(b []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.pipe.Write(b)
}

func (w *localResponse) Flush() {}
