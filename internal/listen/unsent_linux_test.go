package listen_test

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/internal/testenv"
)

// Linux wakes a writer only once a third of its buffer is free, and that buffer grows to
// megabytes. Pipes have none, so this needs a socket.
func TestAWriteEndsSoonAfterTheClientReads(t *testing.T) {
	var written atomic.Int64
	server := listen.HTTP(listen.HTTPConfig{Log: slog.New(slog.DiscardHandler), Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for piece, err := make([]byte, 32<<10), error(nil); err == nil; written.Add(1) {
			_, err = w.Write(piece)
		}
	})})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	var blocked int64
	for blocked == 0 || blocked != written.Load() {
		blocked = written.Load()
		time.Sleep(200 * time.Millisecond)
	}
	if _, err := io.CopyN(io.Discard, conn, 256<<10); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "another write", func() bool { return written.Load() > blocked })
}
