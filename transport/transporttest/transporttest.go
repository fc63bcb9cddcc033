// Package transporttest checks that a transport keeps the contract of
// transport.Transport. It is for the tests of anyone who writes one.
package transporttest

import (
	"bytes"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/transport"
)

const (
	patience = time.Minute
	// largest is the largest datagram that Tickwire sends.
	largest = 1200
)

// Network is a server, and a way to make its clients.
type Network struct {
	Server transport.Transport
	// Dial returns a new client, and the address that it writes to.
	Dial func() (client transport.Transport, server transport.Addr)
}

// Run checks a transport on a network that loses little, and closes all that it opened.
func Run(t *testing.T, n Network) {
	t.Helper()
	stopped := make(chan error, 1)
	go func() { stopped <- Echo(n.Server) }()

	// Each client sends its own bytes, so an answer to the wrong address shows.
	var clients sync.WaitGroup
	for id := range byte(4) {
		client, server := n.Dial()
		clients.Go(func() { checkClient(t, client, server, id) })
	}
	clients.Wait()
	checkClose(t, n.Server, transport.Addr{}, stopped)
}

// Echo sends each datagram back until t closes.
func Echo(t transport.Transport) error {
	return transport.Pump(t, 8, func(batch []transport.Datagram) { _, _ = t.Write(batch) }, nil)
}

func checkClient(t *testing.T, client transport.Transport, server transport.Addr, id byte) {
	echoes, stopped := make(chan []byte, 1024), make(chan error, 1)
	go func() {
		stopped <- transport.Pump(client, 2, func(batch []transport.Datagram) {
			for _, d := range batch {
				select {
				case echoes <- bytes.Clone(d.Data):
				default:
				}
			}
		}, nil)
	}()
	defer checkClose(t, client, server, stopped)

	missing := map[int]bool{1: true, 2: true, 125: true, 126: true, 600: true, largest: true}
	resend, giveUp := time.NewTimer(0), time.After(patience)
	for len(missing) > 0 {
		select {
		case <-resend.C:
			var batch []transport.Datagram
			for size := range missing {
				batch = append(batch, transport.Datagram{Addr: server, Data: bytes.Repeat([]byte{id}, size)})
			}
			if sent, err := client.Write(batch); err == nil && sent != len(batch) {
				t.Errorf("Write sent %d of %d with no error", sent, len(batch))
			}
			for _, d := range batch {
				for i := range d.Data {
					d.Data[i] = ^id // the transport must have its own copy
				}
			}
			resend.Reset(250 * time.Millisecond)
		case echo := <-echoes:
			if bytes.Count(echo, []byte{id}) != len(echo) {
				t.Errorf("client %d got another's bytes, or changed ones: %.8x", id, echo)
				return
			}
			delete(missing, len(echo))
		case <-giveUp:
			t.Errorf("client %d never got back datagrams of the sizes %v", id, missing)
			return
		}
	}
}

func checkClose(t *testing.T, end transport.Transport, to transport.Addr, stopped <-chan error) {
	for range 2 {
		if err := end.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	}
	select {
	case err := <-stopped:
		if !errors.Is(err, transport.ErrClosed) {
			t.Errorf("reading ended with %v", err)
		}
	case <-time.After(patience):
		t.Error("Close did not make Read return ErrClosed")
	}
	if _, err := end.Write([]transport.Datagram{{Addr: to, Data: []byte{1}}}); !errors.Is(err, transport.ErrClosed) {
		t.Errorf("Write after Close returned %v, want ErrClosed", err)
	}
}
