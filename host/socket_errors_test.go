//go:build !js

package host_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
)

// mockSocket is a net.PacketConn over memory, whose calls fail on demand. A client's
// port is its number in that memory.
type mockSocket struct {
	net.PacketConn
	memory        transport.Memory
	end           *transport.MemoryEnd
	batch         []transport.Datagram
	reads, writes atomic.Int64
	// These return the error for a call, given how many there have been.
	readFault, writeFault atomic.Pointer[func(count int64) error]
}

func newMockSocket() *mockSocket {
	m := &mockSocket{batch: transport.NewBatch(1)}
	m.end = m.memory.Listen()
	return m
}

func fault(op string, rule *atomic.Pointer[func(int64) error], calls *atomic.Int64) error {
	count := calls.Add(1)
	if f := rule.Load(); f != nil {
		if err := (*f)(count); err != nil {
			return &net.OpError{Op: op, Net: "udp", Err: os.NewSyscallError(op, err)}
		}
	}
	return nil
}

func (m *mockSocket) ReadFrom(b []byte) (int, net.Addr, error) {
	if err := fault("read", &m.readFault, &m.reads); err != nil {
		return 0, nil, err
	}
	if _, err := m.end.Read(m.batch); err != nil {
		return 0, nil, err
	}
	return copy(b, m.batch[0].Data), &net.UDPAddr{IP: net.IPv4(192, 0, 2, 2), Port: int(m.batch[0].Addr.ID())}, nil
}

func (m *mockSocket) WriteTo(b []byte, to net.Addr) (int, error) {
	if err := fault("write", &m.writeFault, &m.writes); err != nil {
		return 0, err
	}
	// As with UDP, a send to nobody succeeds.
	_, _ = m.end.Write([]transport.Datagram{{Addr: transport.NumberedAddr(uint64(to.(*net.UDPAddr).Port), netip.AddrPort{}), Data: b}})
	return len(b), nil
}

func (m *mockSocket) Close() error { return m.end.Close() }

// unpluggable is a client's end that can fall silent with no goodbye.
type unpluggable struct {
	transport.Transport
	unplugged *atomic.Bool
}

func (u unpluggable) Write(batch []transport.Datagram) (int, error) {
	if u.unplugged.Load() {
		return len(batch), nil
	}
	return u.Transport.Write(batch)
}

func serveOnMock(t *testing.T) (r *rig, socket *mockSocket, join func(unplugged *atomic.Bool) *player) {
	socket = newMockSocket()
	r = newRig(t, host.NewServer, host.Config{
		Transports: []transport.Transport{udp.Wrap(socket)}, Advertise: []string{"192.0.2.1:7777"}, Timeout: 5 * time.Second,
	})
	return r, socket, func(unplugged *atomic.Bool) *player {
		d := &host.Dialer{Transports: map[string]func(context.Context, token.Endpoint) (transport.Transport, error){
			token.UDP: func(context.Context, token.Endpoint) (transport.Transport, error) {
				return unpluggable{socket.memory.Dial(socket.end.Addr()), unplugged}, nil
			},
		}}
		return r.join(d, host.SourceFunc(func(context.Context) (token.Grant, error) { return r.Grant(token.Claims{}) }))
	}
}

func TestScenarioReadErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, socket, join := serveOnMock(t)
		var vanished, never atomic.Bool
		join(&vanished)
		for range 7 {
			join(&never)
		}
		r.chatter(time.Second)

		vanished.Store(true)
		socket.readFault.Store(new(func(count int64) error {
			return map[int64]error{0: syscall.ECONNRESET, 3: syscall.ECONNREFUSED}[count%6]
		}))
		r.chatter(2 * time.Second)
		join(&never)
		r.chatter(3 * time.Second)
		socket.readFault.Store(nil)
		if lines := strings.Count(r.log.String(), "\n"); lines == 0 || lines >= 5 {
			t.Errorf("%d lines were logged in 5 s", lines)
		}

		r.until("the dead one's place is given up", func() bool { return r.leaves.Load() > 0 })
		r.chatter(2 * time.Second)
		r.expectAlive(r.players[1:]...)
		stats := r.Stats()
		if stats.Timeouts != 1 || r.aways.Load() != 1 || r.leaves.Load() != 1 || stats.Sessions != 8 || stats.Resumes != 0 {
			t.Errorf("%d went away and %d left: %+v", r.aways.Load(), r.leaves.Load(), stats)
		}
		if failed := r.transport("udp").ReadErrors; failed < 500 {
			t.Errorf("only %d read errors were counted", failed)
		}
	})
}

func TestScenarioWriteErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, socket, join := serveOnMock(t)
		p := join(new(atomic.Bool))
		r.chatter(time.Second)

		var failed atomic.Uint64
		socket.writeFault.Store(new(func(int64) error { failed.Add(1); return syscall.ENETUNREACH }))
		r.chatter(2 * time.Second)
		socket.writeFault.Store(nil)
		r.chatter(time.Second)
		unreachable, last := failed.Load(), socket.writes.Load()+50
		socket.writeFault.Store(new(func(count int64) error {
			if count > last {
				return nil
			}
			failed.Add(1)
			return syscall.ENOBUFS
		}))
		r.chatter(5 * time.Second)
		r.expectAlive(p)
		if counted := r.transport("udp").WriteErrors; unreachable == 0 || failed.Load() != unreachable+50 || counted != failed.Load() {
			t.Errorf("%d and then %d writes failed, and %d were counted", unreachable, failed.Load()-unreachable, counted)
		}
		if r.joins.Load() != 1 || r.leaves.Load() != 0 || p.sent < 500 {
			t.Errorf("%d joins, %d leaves, %d numbers", r.joins.Load(), r.leaves.Load(), p.sent)
		}

		socket.writeFault.Store(new(func(int64) error { return net.ErrClosed }))
		reads := socket.reads.Load()
		if err := r.result(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("Serve returned %v", err)
		}
		if more := socket.reads.Load() - reads; more > 10 {
			t.Errorf("%d reads followed the close", more)
		}
	})
}
