package udp

import (
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire/transport"
)

func TestOnlyABusyAndEmptySocketRests(t *testing.T) {
	for _, c := range []struct {
		perSecond     int
		drained, want bool
	}{{480, true, false}, {15_000, true, true}, {15_000, false, false}, {200_000, true, false}} {
		var p pace
		p.note(c.perSecond/10, c.drained)
		if got := p.shouldRest(100 * time.Millisecond); got != c.want {
			t.Errorf("%+v: rests %v", c, got)
		}
		if p.note(1, true); p.shouldRest(time.Second) {
			t.Errorf("%+v: it still rests after a lull", c)
		}
	}
}

func TestABusyReaderIsWokenAfterALullAndByClose(t *testing.T) {
	conn, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.Coalesce()
	busy := conn.batch.(*mmsgConn).busy
	busy.pace = pace{busy: true, since: time.Hour} // a window that outlasts the test
	in, out := transport.NewBatch(4), []transport.Datagram{{Addr: transport.IPAddr(conn.LocalAddr()), Data: []byte{1}}}
	send := func() { _, _ = conn.Write(out) }
	read := func() {
		if n, err := conn.Read(in); n != 1 || err != nil || busy.watched {
			t.Fatalf("read %d, with error %v; the bell still holds the socket: %v", n, err, busy.watched)
		}
	}
	defer time.AfterFunc(time.Minute, func() { _ = conn.Close() }).Stop()
	for range 3 {
		time.AfterFunc(10*restTime, send)
		read()
	}
	if n := testing.AllocsPerRun(20, func() { send(); read() }); n != 0 {
		t.Errorf("%v allocations a datagram", n)
	}
	time.AfterFunc(10*restTime, func() { _ = conn.Close() })
	if _, err := conn.Read(in); !errors.Is(err, transport.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}
