//go:build !js

package demo

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/replay"
)

const (
	// maxRecording bounds the open game's, which eight players fill in some hours, and a file.
	maxRecording = 64 << 20
	// maxReplays is how many are shown at once. A new one takes the place of the oldest.
	maxReplays = 8
)

// Replays keeps an arena's recording in memory. As an http.Handler it starts a room that shows
// that, or the file "recording" of a form, and leads to the page at "play/" that watches it.
type Replays struct {
	Server *host.Server
	Log    *slog.Logger

	mu       sync.Mutex
	recorded []byte
	rooms    []string
}

// Write is for RoomConfig.Record. It keeps the start of a recording that grows too long.
func (r *Replays) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recorded = append(r.recorded, p[:min(len(p), maxRecording-len(r.recorded))]...)
	return len(p), nil
}

func (r *Replays) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	request.Body = http.MaxBytesReader(w, request.Body, maxRecording)
	recording, err := r.choose(request)
	var name string
	if err == nil {
		name, err = r.show(recording)
	}
	if err != nil {
		http.Error(w, "That cannot be played: "+err.Error(), http.StatusBadRequest)
		return
	}
	http.Redirect(w, request, "play/?replay="+name, http.StatusSeeOther)
}

func (r *Replays) choose(request *http.Request) ([]byte, error) {
	if !strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/") {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.recorded, nil // what has been written never changes
	}
	if !fromOwnMachine(request) { // a small file can hold a very large world
		return nil, errors.New("only the demo's own machine may open a file")
	}
	file, _, err := request.FormFile("recording")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fmt.Errorf("the demo takes files of up to %d MiB", maxRecording>>20)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (r *Replays) show(recording []byte) (name string, err error) {
	file, err := replay.NewReader(bytes.NewReader(recording))
	if err != nil {
		return "", err
	}
	room, err := tickwire.NewReplayRoom(file, func(config tickwire.RoomConfig) (*tickwire.Room, error) {
		config.Log = r.Log
		return server.NewPlaybackRoom(config)
	})
	if err != nil {
		return "", err
	}
	name = "replay-" + rand.Text()
	if err := r.Server.AddRoom(name, room); err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rooms = append(r.rooms, name); len(r.rooms) > maxReplays {
		r.Server.CloseRoom(r.rooms[0], "newer replays have taken its place")
		r.rooms = r.rooms[1:]
	}
	return name, nil
}
