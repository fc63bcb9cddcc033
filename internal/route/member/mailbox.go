package member

import (
	"sync"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inbox"
)

const (
	// inboxPackets is how many packets wait for a core, from all of its peers.
	inboxPackets = 2048
	// inboxNotices is how many other events may wait before the mesh gives up on its core.
	inboxNotices = 16384
)

// mailbox is an inbox for many writers and one reader.
type mailbox struct {
	mu      sync.Mutex
	queue   inbox.Queue
	dropped uint64
}

func (m *mailbox) push(ev drive.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ev.Kind != drive.Packet {
		m.queue.PushNotice(ev)
	} else if m.queue.PushPacket(ev.From, ev.At, ev.Payload, inboxPackets) {
		m.dropped++
	}
}

func (m *mailbox) pop() (drive.Event, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.queue.Pop()
}

func (m *mailbox) neglected() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.queue.Notices() > inboxNotices
}

func (m *mailbox) lost() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.dropped
}
