package transport

import (
	"cmp"
	"net/netip"
	"sync"
)

// memoryQueue is the most datagrams that wait at one end of a Memory.
const memoryQueue = 1024

// Memory is a network inside one process, with no socket. The zero value is ready.
type Memory struct {
	mu   sync.RWMutex
	ends map[Addr]*MemoryEnd
	last uint64
}

// MemoryEnd is one Transport on a Memory.
type MemoryEnd struct {
	network    *Memory
	addr, peer Addr
	inbox      *Queue
}

// Listen returns a new end, which can write to every other.
func (m *Memory) Listen() *MemoryEnd { return m.Dial(Addr{}) }

// Dial returns a new end whose datagrams all go to one address.
func (m *Memory) Dial(to Addr) *MemoryEnd {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last++
	end := &MemoryEnd{m, NumberedAddr(m.last, netip.AddrPort{}), to, NewQueue(memoryQueue)}
	if m.ends == nil {
		m.ends = make(map[Addr]*MemoryEnd)
	}
	m.ends[end.addr] = end
	return end
}

// Addr is where other ends reach this one.
func (e *MemoryEnd) Addr() Addr { return e.addr }

// Name returns "memory".
func (e *MemoryEnd) Name() string { return "memory" }

// Read implements Transport.
func (e *MemoryEnd) Read(batch []Datagram) (int, error) { return e.inbox.Read(batch) }

// Write implements Transport.
func (e *MemoryEnd) Write(batch []Datagram) (sent int, err error) {
	e.network.mu.RLock()
	defer e.network.mu.RUnlock()
	if e.network.ends[e.addr] == nil {
		return 0, ErrClosed
	}
	for _, d := range batch {
		failure := ErrUnreachable
		if to := e.network.ends[cmp.Or(e.peer, d.Addr)]; to != nil {
			failure = to.inbox.Push(e.addr, d.Data)
		}
		if failure == nil {
			sent++
		} else if err == nil {
			err = failure
		}
	}
	return sent, err
}

// Close implements Transport.
func (e *MemoryEnd) Close() error {
	e.network.mu.Lock()
	defer e.network.mu.Unlock()
	delete(e.network.ends, e.addr)
	e.inbox.Close(nil)
	return nil
}
