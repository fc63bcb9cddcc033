package transport_test

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/transporttest"
)

func Example() {
	var network transport.Memory
	server := network.Listen()
	client := network.Dial(server.Addr())

	_, _ = client.Write([]transport.Datagram{{Data: []byte("hello")}, {Data: []byte("again")}})
	batch := transport.NewBatch(8)
	n, _ := server.Read(batch)
	for _, d := range batch[:n] {
		fmt.Println(d.Addr == client.Addr(), string(d.Data))
	}
	// Output:
	// true hello
	// true again
}

func TestMemory(t *testing.T) {
	var network transport.Memory
	server := network.Listen()
	transporttest.Run(t, transporttest.Network{Server: server, Dial: func() (transport.Transport, transport.Addr) {
		return network.Listen(), server.Addr()
	}})
}

func TestMappedAddressEqualsItsIPv4Form(t *testing.T) {
	plain, mapped := netip.MustParseAddrPort("192.0.2.1:7"), netip.MustParseAddrPort("[::ffff:192.0.2.1]:7")
	if transport.IPAddr(plain) != transport.IPAddr(mapped) {
		t.Error("the two forms differ")
	}
	if a := transport.NumberedAddr(3, mapped); a == transport.IPAddr(plain) || a.String() != "192.0.2.1:7#3" {
		t.Errorf("a numbered address is %v", a)
	}
}

func TestQueueDropsTheOldestAndDrainsAfterClose(t *testing.T) {
	q, batch := transport.NewQueue(6), transport.NewBatch(8)
	push := func(from, to byte) {
		for b := from; b < to; b++ {
			if err := q.Push(transport.Addr{}, []byte{b}); err != nil {
				t.Fatal(err)
			}
		}
	}
	push(0, 3)
	_, _ = q.Read(batch[:2]) // so that it grows while wrapped
	push(3, 10)
	if err := q.Push(transport.Addr{}, make([]byte, transport.MaxDatagram+1)); !errors.Is(err, transport.ErrDropped) {
		t.Errorf("an oversized datagram gave %v", err)
	}
	q.Close(io.ErrUnexpectedEOF)

	n, _ := q.Read(batch)
	var got []byte
	for _, d := range batch[:n] {
		got = append(got, d.Data...)
	}
	if !slices.Equal(got, []byte{4, 5, 6, 7, 8, 9}) || q.Dropped() != 3 {
		t.Errorf("got %v with %d dropped", got, q.Dropped())
	}
	if _, err := q.Read(batch); !errors.Is(err, transport.ErrClosed) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("the end is %v", err)
	}
}

func TestQueueAllocatesNothingWhenSteady(t *testing.T) {
	q, batch, data := transport.NewQueue(64), transport.NewBatch(2), make([]byte, 100)
	if n := testing.AllocsPerRun(200, func() {
		_ = q.Push(transport.Addr{}, data)
		_, _ = q.Read(batch)
	}); n != 0 {
		t.Errorf("%v allocations a datagram", n)
	}
}

type failing struct {
	transport.Transport
	until time.Time
}

func (f failing) Read([]transport.Datagram) (int, error) {
	if time.Now().Before(f.until) {
		return 0, io.ErrNoProgress
	}
	return 0, transport.ErrClosed
}

func TestPumpDoesNotSpinOnErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failures := 0
		err := transport.Pump(failing{until: time.Now().Add(time.Second)}, 1, nil, func(error) {
			if failures++; failures > 300 {
				t.Fatal("more than 300 reads in a second")
			}
		})
		if !errors.Is(err, transport.ErrClosed) || failures < 100 {
			t.Errorf("ended with %v after %d failures", err, failures)
		}
	})
}
