package debug

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/report"
)

// maxWatches is how many watches one tool may have open.
const maxWatches = 8

// Watch is a subscription to a room's reports.
type Watch struct {
	handle func(*report.Debug)
	query  report.Query
	number uint32
	closed bool
	// unsent marks a change that a tool has yet to tell the room.
	unsent bool
}

// SetQuery changes what later reports hold.
func (w *Watch) SetQuery(query report.Query) { w.query, w.unsent = query, true }

// Close ends the reports.
func (w *Watch) Close() { w.closed, w.unsent = true, true }

// WatchRoom subscribes on the server itself.
func WatchRoom(room *server.Room, handle func(*report.Debug)) *Watch {
	w := &Watch{handle: handle}
	room.Debugger.(*Debugger).addWatcher(&watcher{Watch: w})
	return w
}

// WatchFrom subscribes through a client that is a tool.
func WatchFrom(c *client.Client, handle func(*report.Debug)) (*Watch, error) {
	if !c.IsTool() {
		return nil, fmt.Errorf("tickwire: only a client with ClientConfig.Tool may watch: %w", proto.ErrForbidden)
	}
	if c.Tool == nil {
		c.Tool = &toolWatches{client: c}
	}
	t := c.Tool.(*toolWatches)
	if t.Update(); len(t.list) == maxWatches {
		return nil, fmt.Errorf("tickwire: a tool has at most %d watches; close one", maxWatches)
	}
	t.last++
	w := &Watch{handle: handle, number: t.last, unsent: true}
	t.list = append(t.list, w)
	return w, nil
}

// SendControl sends one from a client that is a tool.
func SendControl(c *client.Client, control report.Control) error {
	switch {
	case !c.IsTool():
		return fmt.Errorf("tickwire: only a client with ClientConfig.Tool has controls: %w", proto.ErrForbidden)
	case len(control.Up) > maxSpecBytes || len(control.Down) > maxSpecBytes:
		return fmt.Errorf("tickwire: a spec takes at most %d bytes: %w", maxSpecBytes, proto.ErrTooLarge)
	}
	return c.PostDebug(proto.AppendDebug(nil, proto.OpControl, &control))
}

// toolWatches implements client.Tool.
type toolWatches struct {
	client *client.Client
	list   []*Watch
	last   uint32
}

func (t *toolWatches) Update() {
	for _, w := range t.list {
		if w.unsent {
			w.unsent = t.client.PostDebug(proto.AppendDebug(nil, proto.OpWatch, &watchRequest{w.number, w.closed, w.query})) != nil
		}
	}
	t.list = slices.DeleteFunc(t.list, func(w *Watch) bool { return w.closed && !w.unsent })
}

func (t *toolWatches) Take(op byte, body []byte) error {
	if op == proto.OpLayout {
		if layout, _ := proto.ParseDebug[string](body); layout != toolLayout() {
			t.client.Fail(drive.Goodbye{Reason: drive.VersionMismatch, Text: "the server's reports have another layout; build the debugger with the server's release of Tickwire"})
		}
		return nil
	}
	m, ok := proto.ParseDebug[watchReport](body)
	if op != proto.OpReport || !ok {
		return proto.ErrMalformed
	}
	if i := slices.IndexFunc(t.list, func(w *Watch) bool { return w.number == m.Number && !w.closed }); i >= 0 {
		t.list[i].handle(&m.Report)
	}
	return nil
}
