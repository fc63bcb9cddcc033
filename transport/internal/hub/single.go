package hub

import (
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/transport"
)

const (
	singleInboxLimit = 256
	// linger is how long a closed connection has to deliver its goodbyes.
	linger = 500 * time.Millisecond
)

type single struct {
	name          string
	conn          Conn
	inbox, outbox *transport.Queue
	flushed       chan struct{}
}

// Single makes a transport of one dialled connection.
func Single(name string, conn Conn) transport.Transport {
	s := &single{name, conn, transport.NewQueue(singleInboxLimit), transport.NewQueue(outboxLimit), make(chan struct{})}
	go func() {
		defer close(s.flushed)
		send(conn, s.outbox, new(atomic.Uint64))
	}()
	go s.receive()
	return s
}

func (s *single) receive() {
	buffer := make([]byte, transport.MaxDatagram)
	for {
		data, err := s.conn.Receive(buffer)
		if err != nil {
			s.inbox.Close(err)
			s.outbox.Close(err)
			return
		}
		_ = s.inbox.Push(transport.Addr{}, data) // a full inbox is loss
	}
}

func (s *single) Name() string { return s.name }

func (s *single) Read(batch []transport.Datagram) (int, error) { return s.inbox.Read(batch) }

func (s *single) Write(batch []transport.Datagram) (sent int, first error) {
	for _, d := range batch {
		if err := s.outbox.Push(d.Addr, d.Data); err == nil {
			sent++
		} else if first == nil {
			first = err
		}
	}
	return sent, first
}

func (s *single) Close() error {
	s.inbox.Close(nil)
	s.outbox.Close(nil)
	select {
	case <-s.flushed:
	case <-time.After(linger):
		s.conn.Close()
	}
	return nil
}
