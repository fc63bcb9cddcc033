package udp

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/transport"
)

func TestARestFitsTheRateAndTheBuffer(t *testing.T) {
	const small, large = 400 << 10, 8 << 20
	for _, c := range []struct {
		perSecond, buffer int
		prompted          bool
		want              time.Duration
	}{
		{480, large, false, 0},
		{15_000, large, false, shortRest},
		{200_000, large, false, 0},
		{120, large, true, 0},
		{480, large, true, longRest},
		{64_000, large, true, 8 * time.Millisecond},
		{10_000, small, true, 5 * time.Millisecond},
		{90_000, small, true, shortRest},
		{200_000, large, true, 0},
	} {
		p := newPace(c.buffer)
		p.count = c.perSecond / 10
		if got := p.rest(100*time.Millisecond, c.prompted); got.Round(time.Microsecond) != c.want {
			t.Errorf("%+v: rests for %v", c, got)
		}
		if p.count++; p.rest(time.Second, c.prompted) != 0 {
			t.Errorf("%+v: it still rests after a lull", c)
		}
	}
}

func TestCatchUpEndsARestAndWaitsForTheReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const handling = time.Millisecond
		b, start := newBacklog(), time.Now()
		var reads atomic.Int32
		go func() {
			b.rest(start, longRest)
			readAt := time.Now()
			time.Sleep(handling)
			reads.Add(1)
			b.rest(readAt, longRest)
			reads.Add(1)
		}()
		time.Sleep(longRest / 2)
		due := time.Now()
		var rooms sync.WaitGroup
		for range 3 {
			rooms.Go(func() {
				if b.await(due, true); reads.Load() != 1 || time.Since(due) != handling {
					t.Errorf("a room went on after %v and %d reads", time.Since(due), reads.Load())
				}
			})
		}
		rooms.Wait()
		b.await(due, true)
		if synctest.Wait(); reads.Load() != 1 {
			t.Error("a room that had its packets woke the reader")
		}
		b.wakeReader()
	})
}

func TestAReaderThatIsHeldUpDelaysOneTickBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog()
		b.rest(time.Now(), longRest)
		start := time.Now()
		b.await(time.Now(), true)
		b.await(time.Now(), true)
		if waited := time.Since(start); waited != patience {
			t.Errorf("waited for %v", waited)
		}
	})
}

func TestLongRestsEndWithTheCallsThatAllowThem(t *testing.T) {
	b, now := newBacklog(), time.Now()
	b.await(now, true)
	if !b.isPrompted(now.Add(promptLife/2)) || b.isPrompted(now.Add(promptLife)) {
		t.Errorf("a call does not allow them for %v", promptLife)
	}
	b.await(now, false)
	if b.isPrompted(now) {
		t.Error("they go on after a call that forbids them")
	}
}

func TestADatagramThatWaitedHasItsAge(t *testing.T) {
	conn, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.Coalesce()
	const wait = 3 * time.Millisecond
	in, out := transport.NewBatch(4), []transport.Datagram{{Addr: transport.IPAddr(conn.LocalAddr()), Data: []byte{1}}}
	// The kernel takes a moment to start stamping.
	testenv.Eventually(t, "a datagram has an age", func() bool {
		sent := time.Now()
		_, _ = conn.Write(out)
		time.Sleep(wait)
		if n, err := conn.Read(in); n != 1 || err != nil || in[0].Age > time.Since(sent)+time.Millisecond {
			t.Fatalf("read %d, with error %v and age %v", n, err, in[0].Age)
		}
		return in[0].Age >= wait
	})
}

func TestABusyReaderIsWokenAfterALullAndByClose(t *testing.T) {
	conn, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.Coalesce()
	busy := conn.batch.(*mmsgConn).busy
	busy.pace = pace{rate: shortRestRate, since: time.Hour} // a window that outlasts the test
	in, out := transport.NewBatch(4), []transport.Datagram{{Addr: transport.IPAddr(conn.LocalAddr()), Data: []byte{1}}}
	send := func() { _, _ = conn.Write(out) }
	read := func() {
		if n, err := conn.Read(in); n != 1 || err != nil || busy.watched {
			t.Fatalf("read %d, with error %v; the bell still holds the socket: %v", n, err, busy.watched)
		}
	}
	defer time.AfterFunc(time.Minute, func() { _ = conn.Close() }).Stop()
	for range 3 {
		time.AfterFunc(10*shortRest, send)
		read()
	}
	if n := testing.AllocsPerRun(20, func() { send(); read() }); n != 0 {
		t.Errorf("%v allocations a datagram", n)
	}
	time.AfterFunc(10*shortRest, func() { _ = conn.Close() })
	if _, err := conn.Read(in); !errors.Is(err, transport.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}
