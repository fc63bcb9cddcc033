//go:build !js

package listen_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func (p *pipes) client(enable func(*http.Protocols, bool)) *http.Client {
	client := &http.Transport{
		Protocols: new(http.Protocols), HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10},
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			p.t.Cleanup(func() { _ = near.Close() })
			p.conns <- far
			return near, nil
		},
	}
	enable(client.Protocols, true)
	return &http.Client{Transport: client}
}

// onBothProtocols serves a handler, and gives the test its response with the body unread.
func onBothProtocols(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *pipes, io.Reader)) {
	for name, enable := range map[string]func(*http.Protocols, bool){
		"HTTP1": (*http.Protocols).SetHTTP1, "HTTP2": (*http.Protocols).SetUnencryptedHTTP2,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := servePipes(t, 0)
				p.routes.Handle("/test", handler)
				response, err := p.client(enable).Get("http://a/test")
				if err != nil {
					t.Fatal(err)
				}
				defer response.Body.Close()
				test(t, p, response.Body)
			})
		})
	}
}

const large = 1 << 20

func writeLarge(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, large)) }

func expectStallAfter(t *testing.T, p *pipes, wait time.Duration) {
	t.Helper()
	time.Sleep(wait - time.Second)
	early := p.counters.Stalled.Load()
	time.Sleep(2 * time.Second)
	if late := p.counters.Stalled.Load(); early != 0 || late != 1 {
		t.Errorf("%d answers had stalled just before %v, and %d just after", early, wait, late)
	}
}

func TestAnAnswerThatIsNotReadFreesItsHandler(t *testing.T) {
	onBothProtocols(t, writeLarge, func(t *testing.T, p *pipes, _ io.Reader) { expectStallAfter(t, p, 30*time.Second) })
}

func TestAHandlersOwnDeadlineHolds(t *testing.T) {
	onBothProtocols(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Hour))
		writeLarge(w, r)
	}, func(t *testing.T, p *pipes, _ io.Reader) { expectStallAfter(t, p, time.Hour) })
}

func TestASlowDownloadFinishes(t *testing.T) {
	onBothProtocols(t, writeLarge, func(t *testing.T, _ *pipes, body io.Reader) {
		for got := 0; got < large; got += 16 << 10 {
			time.Sleep(10 * time.Second)
			if _, err := io.CopyN(io.Discard, body, 16<<10); err != nil {
				t.Fatalf("after %d bytes: %v", got, err)
			}
		}
	})
}

func TestAStreamMayBeQuietForLong(t *testing.T) {
	onBothProtocols(t, func(w http.ResponseWriter, _ *http.Request) {
		for range 3 {
			time.Sleep(time.Hour)
			_, _ = io.WriteString(w, "x")
			time.Sleep(time.Hour)
			w.(http.Flusher).Flush()
		}
		time.Sleep(time.Hour)
	}, func(t *testing.T, p *pipes, body io.Reader) {
		if got, err := io.ReadAll(body); string(got) != "xxx" || err != nil || p.counters.Stalled.Load() != 0 {
			t.Errorf("got %q and %v", got, err)
		}
	})
}

// These are written after any handler has returned.
func TestAShortAnswerThatIsNotReadClosesItsConnection(t *testing.T) {
	for text, counted := range map[string]uint64{"GET / HTTP/1.1\r\nHost: a\r\n\r\n": 1, "GET / HTTP/1.1\r\n\r\n": 0} {
		synctest.Test(t, func(t *testing.T) {
			p := servePipes(t, 0)
			conn := p.send(text)
			time.Sleep(31 * time.Second)
			if got, stalled := status(conn), p.counters.Stalled.Load(); got != 0 || stalled != counted {
				t.Errorf("%q: the status %d was still waiting, and %d had stalled", text, got, stalled)
			}
		})
	}
}

func TestAHijackedConnectionHasNoDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, taken := servePipes(t, 0), make(chan net.Conn, 1)
		p.routes.HandleFunc("/take", func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			taken <- conn
		})
		near := p.send("GET /take HTTP/1.1\r\nHost: a\r\n\r\n")
		time.AfterFunc(time.Hour, func() { _ = near.Close() })
		if _, err := (<-taken).Write([]byte{1}); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error(err)
		}
	})
}

// The usual way to end a blocked write. The race detector is half of this test.
func TestAnotherGoroutineMayEndAWrite(t *testing.T) {
	onBothProtocols(t, func(w http.ResponseWriter, r *http.Request) {
		time.AfterFunc(5*time.Second, func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now()) })
		for _, err := w.Write(nil); err == nil; _, err = w.Write(make([]byte, large)) {
			continue
		}
	}, func(t *testing.T, p *pipes, body io.Reader) {
		for end := time.Now().Add(6 * time.Second); time.Now().Before(end); time.Sleep(time.Second) {
			_, _ = io.CopyN(io.Discard, body, large)
		}
		if p.counters.Stalled.Load() != 1 {
			t.Error("the write went on")
		}
	})
}

func TestACancelledStreamIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := servePipes(t, 0)
		p.routes.HandleFunc("/test", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		client := p.client((*http.Protocols).SetUnencryptedHTTP2)
		heap := func() int64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the first only ages the pools
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		const requests = 2000
		client.Timeout = time.Millisecond
		before := heap()
		for range requests {
			_, _ = client.Get("http://a/test")
			synctest.Wait()
		}
		if each := (heap() - before) / requests; each > 400 {
			t.Errorf("each holds %d bytes", each)
		}
	})
}
