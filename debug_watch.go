package tickwire

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
)

// maxWatches is how many watches one tool may have open.
const maxWatches = 8

// Watch is a subscription to a room's [DebugReport]. While a room has one, it logs
// events and asks its clients for their claims. That changes nothing in the game or in
// its recording. Use a Watch on the goroutine of the room or client that made it.
type Watch struct {
	handle func(*DebugReport)
	query  DebugQuery
	number uint32
	closed bool
	// unsent marks a change that a tool has yet to tell the room.
	unsent bool
}

// SetQuery changes what later reports hold.
func (w *Watch) SetQuery(query DebugQuery) { w.query, w.unsent = query, true }

// Close ends the reports.
func (w *Watch) Close() { w.closed, w.unsent = true, true }

// Watch calls handle, between ticks, with reports that it may keep. They depend on the
// network, so keep them out of the game's rules.
func (r *Room) Watch(handle func(*DebugReport)) *Watch {
	r.fence.Check()
	w := &Watch{handle: handle}
	r.addWatcher(&watcher{Watch: w})
	return w
}

// Watch is [Room.Watch] from afar, for a client made with ClientConfig.Tool. Update
// calls handle. A tool that falls behind is sent fewer reports.
func (c *Client) Watch(handle func(*DebugReport)) (*Watch, error) {
	if !c.config.Tool {
		return nil, fmt.Errorf("tickwire: only a client with ClientConfig.Tool may watch: %w", ErrForbidden)
	}
	if c.watching == nil {
		c.watching = &toolWatches{}
	}
	t := c.watching.(*toolWatches)
	if t.update(c); len(t.list) == maxWatches {
		return nil, fmt.Errorf("tickwire: a tool has at most %d watches; close one", maxWatches)
	}
	t.last++
	w := &Watch{handle: handle, number: t.last, unsent: true}
	t.list = append(t.list, w)
	return w, nil
}

// Debug asks the room to bend its network or its time, for a client made with
// ClientConfig.Tool. All of it is undone when the last tool has left.
func (c *Client) Debug(control DebugControl) error {
	switch {
	case !c.config.Tool:
		return fmt.Errorf("tickwire: only a client with ClientConfig.Tool has controls: %w", ErrForbidden)
	case !c.admitted || c.err != nil:
		return ErrNotConnected
	case len(control.Up) > maxSpecBytes || len(control.Down) > maxSpecBytes:
		return fmt.Errorf("tickwire: a spec takes at most %d bytes: %w", maxSpecBytes, ErrTooLarge)
	}
	return c.postDebug(appendDebug(nil, debugControl, &control))
}

func (c *Client) postDebug(body []byte) error {
	return postMessage(c.link, channelDebug, messageDebug, body, &c.message)
}

// toolSide is an interface so that a game's client does not link what is behind it.
type toolSide interface {
	update(c *Client)
	take(c *Client, op byte, body []byte) error
}

type toolWatches struct {
	list []*Watch
	last uint32
}

func (t *toolWatches) update(c *Client) {
	for _, w := range t.list {
		if w.unsent && c.admitted && c.err == nil {
			w.unsent = c.postDebug(appendDebug(nil, debugWatch, &watchRequest{w.number, w.closed, w.query})) != nil
		}
	}
	t.list = slices.DeleteFunc(t.list, func(w *Watch) bool { return w.closed && !w.unsent })
}

func (t *toolWatches) take(c *Client, op byte, body []byte) error {
	if op == debugLayout {
		if layout, _ := parseDebug[string](body); layout != toolLayout() {
			c.fail(drive.Goodbye{Reason: drive.VersionMismatch, Text: "the server's reports have another layout; build the debugger with the server's release of Tickwire"})
		}
		return nil
	}
	m, ok := parseDebug[watchReport](body)
	if op != debugReport || !ok {
		return errMalformed
	}
	if i := slices.IndexFunc(t.list, func(w *Watch) bool { return w.number == m.Number && !w.closed }); i >= 0 {
		t.list[i].handle(&m.Report)
	}
	return nil
}
