package host

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/transport"
)

const (
	batchSize = 64
	// maxHold is how long a step keeps packets back. Going between coding and sending costs
	// each its caches, so a large room does that seldom.
	maxHold = time.Millisecond
	// complainEvery spaces out the log lines about one socket's errors.
	complainEvery = 5 * time.Second
)

// socket is one of a server's transports, as the gate sees it.
type socket struct {
	carrier transport.Transport // behind the simulated network
	bare    transport.Transport
	log     *slog.Logger

	packetsIn, bytesIn, readErrors    atomic.Uint64
	packetsOut, bytesOut, writeErrors atomic.Uint64
	quietUntil                        atomic.Int64
	broken                            atomic.Bool

	mu     sync.Mutex
	single [1]transport.Datagram
}

func (s *Server) addSocket(t transport.Transport) *socket {
	k := &socket{carrier: s.network.Wrap(t), bare: t, log: s.log}
	s.sockets.Store(new(append(slices.Clone(*s.sockets.Load()), k)))
	return k
}

func (s *Server) closeSockets() {
	var carriers []transport.Transport
	for _, k := range *s.sockets.Load() {
		carriers = append(carriers, k.carrier)
	}
	closeAll(carriers)
}

// startSockets reads each transport on a goroutine of its own. The server fails when
// the last one that leads out of the process has closed under it.
func (s *Server) startSockets(pumps *sync.WaitGroup, sockets []*socket) {
	for _, k := range sockets {
		pumps.Go(func() {
			err := k.pump(s.gate)
			if s.hurry.Err() != nil {
				return
			}
			s.log.Error("transport closed", "transport", k.Transport(), "error", err)
			if int(s.lostSockets.Add(1)) == len(*s.sockets.Load())-1 {
				s.stop(fmt.Errorf("host: %s: %w", k.Transport(), err))
			}
		})
	}
}

func (k *socket) pump(gate *session.Gate) error {
	senders := make([]session.Remote, 0, batchSize)
	return transport.Pump(k.carrier, batchSize, func(batch []transport.Datagram) {
		at, bytes := platform.Now(), 0
		senders = senders[:0]
		for _, d := range batch {
			senders = append(senders, session.Remote{Socket: k, Addr: d.Addr.AddrPort(), Peer: d.Addr.ID()})
		}
		gate.Expect(senders)
		for i, d := range batch {
			bytes += len(d.Data)
			gate.Receive(at-d.Age, senders[i], d.Data)
		}
		k.packetsIn.Add(uint64(len(batch)))
		k.bytesIn.Add(uint64(bytes))
	}, func(err error) {
		k.readErrors.Add(1)
		k.complain(err)
	})
}

// gatherer is a transport that lets datagrams gather until they are needed.
type gatherer interface {
	CatchUp(before time.Time, gather bool)
}

// catchUp waits until the rooms have the packets that came before a step was due.
func (s *Server) catchUp(due time.Duration) {
	// A simulated network takes each packet as it comes.
	gather := !s.simulated.Load() && !s.gate.Shaping()
	// Rooms that were due together share one read, unless they are running well behind.
	const maxShared = 2 * time.Millisecond
	before := time.Now().Add(-min(max(platform.Now()-due, 0), maxShared))
	for _, k := range *s.sockets.Load() {
		if g, ok := k.bare.(gatherer); ok {
			g.CatchUp(before, gather)
		}
	}
}

func (k *socket) complain(err error) {
	at, quiet := platform.Now(), k.quietUntil.Load()
	if int64(at) >= quiet && k.quietUntil.CompareAndSwap(quiet, int64(at+complainEvery)) {
		k.log.Warn("transport errors, treated as loss", "transport", k.Transport(), "error", err,
			"reads", k.readErrors.Load(), "writes", k.writeErrors.Load())
	}
}

func addrOf(r session.Remote) transport.Addr { return transport.NumberedAddr(r.Peer, r.Addr) }

func (k *socket) Transport() string { return k.bare.Name() }

// WriteTo carries handshakes and keep-alives. Rooms send through their outbox.
func (k *socket) WriteTo(packet []byte, to session.Remote) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.single[0] = transport.Datagram{Addr: addrOf(to), Data: packet}
	k.write(k.single[:])
}

func (k *socket) Hangup(to session.Remote) {
	if connected, ok := k.carrier.(transport.Hanger); ok {
		connected.Hangup(addrOf(to))
	}
}

func (k *socket) write(batch []transport.Datagram) {
	bytes := 0
	for _, d := range batch {
		bytes += len(d.Data)
	}
	k.packetsOut.Add(uint64(len(batch)))
	k.bytesOut.Add(uint64(bytes))
	sent, err := k.carrier.Write(batch)
	if err == nil {
		return
	}
	k.writeErrors.Add(uint64(len(batch) - sent))
	switch {
	case errors.Is(err, transport.ErrClosed):
		if !k.broken.Swap(true) {
			go k.carrier.Close() // which ends its reader too
		}
	case !errors.Is(err, transport.ErrUnreachable): // routine, for a connection that just ended
		k.complain(err)
	}
}

// outbox gathers what one room sends in a step, to write it in few system calls.
type outbox struct {
	batches []socketBatch
	memory  []byte
	count   int
	since   time.Duration // when the first was added
}

type socketBatch struct {
	socket    *socket
	datagrams []transport.Datagram
}

func (o *outbox) add(packet []byte, to session.Remote) {
	k, i := to.Socket.(*socket), 0
	for i < len(o.batches) && o.batches[i].socket != k {
		i++
	}
	if i == len(o.batches) {
		o.batches = append(o.batches, socketBatch{socket: k})
	}
	// If this moves the memory, earlier datagrams still point at the old copy.
	o.memory = append(o.memory, packet...)
	b := &o.batches[i]
	b.datagrams = append(b.datagrams, transport.Datagram{Addr: addrOf(to), Data: o.memory[len(o.memory)-len(packet):]})
	if o.count == 0 {
		o.since = platform.Now()
	}
	o.count++
	if o.count%batchSize == 0 && platform.Now()-o.since >= maxHold {
		o.flush()
	}
}

func (o *outbox) flush() {
	for i := range o.batches {
		if b := &o.batches[i]; len(b.datagrams) > 0 {
			b.socket.write(b.datagrams)
			b.datagrams = b.datagrams[:0]
		}
	}
	o.memory, o.count = o.memory[:0], 0
}
