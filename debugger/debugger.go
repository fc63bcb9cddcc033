//go:build !js

package debugger

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/netsim"
)

const (
	updateInterval = 20 * time.Millisecond
	// linger keeps a room's controls in place while its page is reloaded.
	linger = 10 * time.Second
)

var errClosed = errors.New("the debugger has stopped")

// Debugger is the page for a server's rooms. It joins a room when a page asks for it,
// and leaves soon after the last such page has closed. Mount it under a path that ends in
// a slash, with [http.StripPrefix], or give it to [Listen].
type Debugger struct {
	source func(room string) host.Source

	// mu guards the tools, and every use of their clients.
	mu     sync.Mutex
	tools  map[string]*tool
	home   string
	closed bool
}

// tool is a connection to one room, which all of its pages share.
type tool struct {
	client *tickwire.Client
	// run names this connection. The next may be to a room that has started again.
	run    string
	users  int
	unused time.Time
	// admitted is closed when the room has let the client in, and ended after client.Err.
	admitted, ended chan struct{}
}

// New returns a debugger that gets its way into each room from source. The grants must
// have the admin role.
func New(source func(room string) host.Source) *Debugger {
	return &Debugger{source: source, tools: map[string]*tool{}}
}

// Join connects to a room now, so that a wrong address or token shows at once. It stays
// until Close, and pages start in that room.
func (d *Debugger) Join(ctx context.Context, room string) error {
	_, err := d.use(ctx, room)
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.home = room
	}
	return err
}

// Close leaves every room, which undoes the controls, and ends the pages' streams.
func (d *Debugger) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for _, t := range d.tools {
		t.client.Close()
	}
}

// use returns a room's tool once it is admitted, and counts one more user of it.
func (d *Debugger) use(ctx context.Context, room string) (*tool, error) {
	t, err := d.open(room)
	if err != nil {
		return nil, err
	}
	select {
	case <-t.admitted:
		return t, nil
	case <-t.ended:
		return nil, t.client.Err()
	case <-ctx.Done():
		d.release(t)
		return nil, ctx.Err()
	}
}

func (d *Debugger) open(room string) (*tool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, errClosed
	}
	t := d.tools[room]
	if t == nil {
		client, err := (&host.Dialer{Client: tickwire.ClientConfig{Tool: true}}).Connect(nil, d.source(room))
		if err != nil {
			return nil, err
		}
		t = &tool{client: client, run: rand.Text(), admitted: make(chan struct{}), ended: make(chan struct{})}
		d.tools[room] = t
		go d.run(room, t)
	}
	t.users++
	return t, nil
}

func (d *Debugger) release(t *tool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	t.users, t.unused = t.users-1, time.Now()
}

func (d *Debugger) run(room string, t *tool) {
	defer close(t.ended)
	admit := sync.OnceFunc(func() { close(t.admitted) })
	for state := tickwire.Connecting; state != tickwire.Closed; time.Sleep(updateInterval) {
		d.mu.Lock()
		if t.users == 0 && time.Since(t.unused) > linger {
			t.client.Close()
		}
		t.client.Update()
		switch state = t.client.Status(); state {
		case tickwire.Playing:
			admit()
		case tickwire.Closed:
			delete(d.tools, room)
		}
		d.mu.Unlock()
	}
}

// ServeHTTP serves the page, to this machine's user only.
func (d *Debugger) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	servePage(w, r, func(ctx context.Context, p *page) error {
		d.mu.Lock()
		room := d.home
		d.mu.Unlock()
		if query := r.URL.Query(); query.Has("room") {
			room = query.Get("room")
		}
		t, err := d.use(ctx, room)
		if err != nil {
			return err
		}
		defer d.release(t)
		return d.attend(t, p)
	})
}

func (d *Debugger) attend(t *tool, p *page) error {
	var frames framer
	d.mu.Lock()
	game, types := t.client.Description()
	greeting := &hello{Game: game, Run: t.run, Whole: chartsOf(roomFigures), Each: chartsOf(peerFigures), Presets: netsim.Presets(), Hints: hints(types)}
	greeting.Whole[0].Budget = 1000 / float64(t.client.TickRate())
	for _, typ := range types {
		switch typ.Kind {
		case "input":
			greeting.Inputs = append(greeting.Inputs, typ.Name)
		case "grid":
			greeting.Grids = append(greeting.Grids, typ.Name)
		}
	}
	p.send(message{Hello: greeting})
	watch, err := t.client.Watch(func(r *tickwire.DebugReport) { p.send(message{Frame: frames.frame(r)}) })
	d.mu.Unlock()
	if err != nil {
		return err
	}
	for open := true; open; {
		var next request
		select {
		case next, open = <-p.requests:
		case <-t.ended:
			return t.client.Err()
		}
		d.mu.Lock()
		switch {
		case !open:
			watch.Close()
		case next.Query != nil:
			watch.SetQuery(*next.Query)
		case next.Control != nil:
			if err := t.client.Debug(*next.Control); err != nil {
				p.send(message{Problem: err.Error()})
			}
		}
		d.mu.Unlock()
	}
	return nil
}
