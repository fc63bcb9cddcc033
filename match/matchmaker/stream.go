package matchmaker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/match"
)

// streams makes an operation that pushes what rule reads, as server-sent events.
//
// A stream is short on purpose. An open connection does not show that a client
// is alive, but a new request does; and reading afresh repairs any lost signal.
func streams[Out any](rule func(*txn, *caller, none) (Out, error)) operation {
	serve := func(s *Service, w http.ResponseWriter, r *http.Request, c *caller) error {
		return s.stream(w, r, c, func() ([]byte, error) {
			out, err := reading(rule)(s, r.Context(), c, none{})
			if err != nil {
				return nil, err
			}
			return json.Marshal(out)
		})
	}
	return operation{in: reflect.TypeFor[none](), out: reflect.TypeFor[Out](), stream: true, serve: serve}
}

func (s *Service) stream(w http.ResponseWriter, r *http.Request, c *caller, read func() ([]byte, error)) error {
	if s.life.Err() != nil {
		return refuse(match.ErrUnavailable, "this replica is shutting down")
	}
	topic := serverTopic(c.serverID)
	if c.serverID == "" {
		topic = playerTopic(c.player.ID)
		if err := s.touch(r.Context(), c.player.ID); err != nil {
			return err
		}
	}
	if !s.limiters.streams.acquire(topic) {
		return refuse(match.ErrRateLimited, "too many event streams are open")
	}
	defer s.limiters.streams.release(topic)
	changed, stop := s.cfg.records().Watch(topic)
	defer stop()
	data, err := read()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	end := time.NewTimer(min(s.cfg.ClientTimeout/3, 15*time.Second))
	defer end.Stop()
	for sent := []byte(nil); err == nil; data, err = read() {
		if !bytes.Equal(data, sent) {
			_ = control.SetWriteDeadline(time.Now().Add(2 * ioTimeout))
			if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil || control.Flush() != nil {
				return nil
			}
			sent = data
		}
		select {
		case <-changed:
			continue
		case <-end.C:
		case <-r.Context().Done():
		case <-s.life.Done():
		}
		break
	}
	return nil
}
