//go:build !js

package listen_test

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/internal/testenv"
)

// pipes is a listener in memory, so that timeouts pass in virtual time.
type pipes struct {
	conns    chan net.Conn
	routes   *http.ServeMux
	counters listen.HTTPCounters
	t        *testing.T
}

func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p *pipes) Close() error   { close(p.conns); return nil }

func (p *pipes) Accept() (net.Conn, error) {
	if conn := <-p.conns; conn != nil {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func servePipes(t *testing.T, connections int) *pipes {
	routes := http.NewServeMux()
	p := &pipes{conns: make(chan net.Conn), routes: routes, t: t}
	routes.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		if time.Sleep(time.Hour); r.Context().Err() != nil {
			w.WriteHeader(http.StatusGone)
		}
	})
	server := listen.HTTP(listen.HTTPConfig{
		Handler: routes, Log: slog.New(slog.DiscardHandler), Connections: connections, Counters: &p.counters,
	})
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(p) }()
	t.Cleanup(func() { _ = server.Close(); time.Sleep(time.Second) })
	synctest.Wait()
	return p
}

func (p *pipes) send(text string) net.Conn {
	near, far := net.Pipe()
	p.t.Cleanup(func() { _ = near.Close() })
	p.conns <- far
	go func() { _, _ = io.CopyN(near, strings.NewReader(text), int64(len(text))) }()
	synctest.Wait()
	return near
}

func closedWithin(conn net.Conn, d time.Duration) bool {
	_ = conn.SetReadDeadline(time.Now().Add(d))
	_, err := io.Copy(io.Discard, conn)
	return err == nil
}

func status(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestAStalledRequestIsClosedAndASlowAnswerIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := servePipes(t, 0)
		for _, text := range []string{
			"", "GET / HTTP/1.1\r\nHost", "GET / HTTP/1.1\r\nHost: a\r\n\r\n",
			"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nslow",
			"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nslow",
		} {
			if !closedWithin(p.send(text), 61*time.Second) {
				t.Errorf("the server still waits after %q", text)
			}
		}
		if got := status(p.send("GET /slow HTTP/1.1\r\nHost: a\r\n\r\n")); got != http.StatusOK {
			t.Errorf("an answer that took an hour has the status %d", got)
		}
	})
}

func TestStalledConnectionsGiveWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := servePipes(t, 2)
		first, second := p.send("GET"), p.send("GET")
		if got := status(p.send("GET / HTTP/1.1\r\nHost: a\r\n\r\n")); got != http.StatusOK {
			t.Errorf("the newcomer got %d", got)
		}
		if !closedWithin(first, time.Second) || closedWithin(second, time.Second) || p.counters.Evicted.Load() != 1 {
			t.Errorf("%d were evicted, and it should be the first alone", p.counters.Evicted.Load())
		}
	})
}

func TestGiantRequestsCostLittle(t *testing.T) {
	filler := strings.Repeat("a", 8<<20)
	synctest.Test(t, func(t *testing.T) {
		p := servePipes(t, 0)
		for _, text := range []string{
			"GET / HTTP/1.1\r\nHost: a\r\nX: " + filler,
			"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999999\r\n\r\n" + filler,
		} {
			testenv.AllocatesAtMost(t, text[:4], 1<<20, func() {
				if !closedWithin(p.send(text), 5*time.Second) {
					t.Errorf("a giant %s is still being read", text[:4])
				}
			})
		}
	})
}
