//go:build !js

package websocket_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/netip"
	"strings"
	"testing"
	"time"

	ws "github.com/coder/websocket"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/transporttest"
	"github.com/tickwire/tickwire/transport/websocket"
)

func Example() {
	listener := websocket.NewListener(websocket.Config{})
	defer listener.Close()
	server := httptest.NewServer(listener)
	defer server.Close()

	client, _ := websocket.Dial(context.Background(), "ws://"+server.Listener.Addr().String())
	defer client.Close()
	_, _ = client.Write([]transport.Datagram{{Data: []byte("hello")}})

	batch := transport.NewBatch(1)
	_, err := listener.Read(batch)
	fmt.Println(string(batch[0].Data), err)
	// Output: hello <nil>
}

func serve(t *testing.T, cfg websocket.Config) (*websocket.Listener, string) {
	listener := websocket.NewListener(cfg)
	server := httptest.NewServer(listener)
	t.Cleanup(func() { _ = listener.Close(); server.Close() })
	return listener, "ws" + strings.TrimPrefix(server.URL, "http")
}

func TestAPageMayProbeWithHEAD(t *testing.T) {
	l := websocket.NewListener(websocket.Config{Origins: []string{"game.example"}})
	defer l.Close()
	for page, want := range map[string]string{"https://game.example": "204 *", "https://other.example": "403 "} {
		request, response := httptest.NewRequest("HEAD", "/", nil), httptest.NewRecorder()
		request.Header.Set("Origin", page)
		l.ServeHTTP(response, request)
		if got := fmt.Sprint(response.Code, " ", response.Header().Get("Access-Control-Allow-Origin")); got != want {
			t.Errorf("%s got %q, want %q", page, got, want)
		}
	}
}

// greet connects with a bare WebSocket, and returns its address on the listener.
func greet(t *testing.T, l *websocket.Listener, url string, header http.Header) (*ws.Conn, transport.Addr) {
	t.Helper()
	socket, _, err := ws.Dial(t.Context(), url, &ws.DialOptions{HTTPHeader: header})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	batch := transport.NewBatch(1)
	if err := socket.Write(t.Context(), ws.MessageBinary, []byte{1}); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Read(batch); err != nil {
		t.Fatal(err)
	}
	return socket, batch[0].Addr
}

func refusal(t *testing.T, url string, header http.Header) int {
	socket, response, err := ws.Dial(t.Context(), url, &ws.DialOptions{HTTPHeader: header})
	if err == nil {
		_ = socket.CloseNow()
	}
	return response.StatusCode
}

func TestContract(t *testing.T) {
	for name, start := range map[string]func(http.Handler) *httptest.Server{"ws": httptest.NewServer, "wss": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			listener := websocket.NewListener(websocket.Config{})
			server := start(listener)
			defer server.Close()
			transporttest.Run(t, transporttest.Network{Server: listener, Dial: func() (transport.Transport, transport.Addr) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel() // which must not end the connection
				client, err := websocket.DialWith(ctx, name+"://"+server.Listener.Addr().String(), server.Client())
				if err != nil {
					t.Fatal(err)
				}
				return client, transport.Addr{}
			}})
		})
	}
}

func TestOnlyListedPagesConnect(t *testing.T) {
	l, url := serve(t, websocket.Config{Origins: []string{"*.game.example"}})
	greet(t, l, url, http.Header{"Origin": {"https://play.game.example"}})
	if status := refusal(t, url, http.Header{"Origin": {"https://other.example"}}); status != http.StatusForbidden || l.Counters().Refused != 1 {
		t.Errorf("status %d, counters %+v", status, l.Counters())
	}
}

func TestStrangersAreLimitedButPlayersAreNot(t *testing.T) {
	l, url := serve(t, websocket.Config{Limits: transport.Limits{Strangers: 1, Connections: 2}})
	for range 2 {
		_, addr := greet(t, l, url, nil)
		if status := refusal(t, url, nil); status != http.StatusServiceUnavailable {
			t.Fatalf("a second stranger got %d", status)
		}
		_, _ = l.Write([]transport.Datagram{{Addr: addr, Data: []byte{1}}})
	}
	if status := refusal(t, url, nil); status != http.StatusServiceUnavailable {
		t.Errorf("a connection past the limit got %d", status)
	}
}

func TestForwardedAddressNeedsATrustedProxy(t *testing.T) {
	header := http.Header{"X-Forwarded-For": {"203.0.113.9, 198.51.100.7:4711, 127.0.0.9"}}
	for want, proxies := range map[string][]netip.Prefix{"127.0.0.1": nil, "198.51.100.7": {netip.MustParsePrefix("127.0.0.0/8")}} {
		l, url := serve(t, websocket.Config{TrustedProxies: proxies})
		if _, addr := greet(t, l, url, header); addr.AddrPort().Addr().String() != want {
			t.Errorf("got %v, want %s", addr, want)
		}
	}
}

func TestUnansweredConnectionIsClosed(t *testing.T) {
	l, url := serve(t, websocket.Config{Limits: transport.Limits{Idle: 200 * time.Millisecond}})
	client, err := websocket.Dial(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	testenv.Eventually(t, "it is closed, however much it sends", func() bool {
		_, err := client.Write([]transport.Datagram{{Data: []byte{1}}})
		return errors.Is(err, transport.ErrClosed) && l.Counters() == transport.Counters{Expired: 1}
	})
}

func TestTheLargestDatagramPasses(t *testing.T) {
	l, url := serve(t, websocket.Config{})
	socket, _ := greet(t, l, url, nil)
	_ = socket.Write(t.Context(), ws.MessageBinary, make([]byte, transport.MaxDatagram))
	defer time.AfterFunc(testenv.Patience, func() { _ = l.Close() }).Stop()
	batch := transport.NewBatch(1)
	if _, err := l.Read(batch); err != nil || len(batch[0].Data) != transport.MaxDatagram {
		t.Errorf("got %d bytes, %v", len(batch[0].Data), err)
	}
}

func TestEachEndingHasItsCloseCode(t *testing.T) {
	l, url := serve(t, websocket.Config{})
	for want, provoke := range map[ws.StatusCode]func(*ws.Conn, transport.Addr){
		ws.StatusNormalClosure:   func(_ *ws.Conn, addr transport.Addr) { l.Hangup(addr) },
		ws.StatusUnsupportedData: func(c *ws.Conn, _ transport.Addr) { _ = c.Write(t.Context(), ws.MessageText, []byte("hi")) },
		ws.StatusMessageTooBig: func(c *ws.Conn, _ transport.Addr) {
			_ = c.Write(t.Context(), ws.MessageBinary, make([]byte, transport.MaxDatagram+1))
		},
	} {
		// A busy machine may cut a handshake short, and then it is tried again.
		testenv.Eventually(t, want.String(), func() bool {
			socket, addr := greet(t, l, url, nil)
			provoke(socket, addr)
			ctx, stop := context.WithTimeout(t.Context(), time.Second)
			defer stop()
			_, _, err := socket.Read(ctx)
			return ws.CloseStatus(err) == want
		})
	}
}

// The library's own handshake has no deadline while it skips a frame's payload.
func TestAHalfSentFrameDoesNotHoldItsConnection(t *testing.T) {
	l, url := serve(t, websocket.Config{})
	var raw net.Conn
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { raw = got.Conn }})
	socket, _, err := ws.Dial(ctx, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.CloseNow() }()
	_, _ = raw.Write([]byte{0x81, 0x80 | 100, 0, 0, 0, 0}) // promises 100 bytes of text
	testenv.Eventually(t, "it is closed", func() bool { return l.Counters() == transport.Counters{Malformed: 1} })
}

func TestAGiantMessageCostsLittle(t *testing.T) {
	l, url := serve(t, websocket.Config{})
	socket, _ := greet(t, l, url, nil)
	giant := make([]byte, 16<<20)
	testenv.AllocatesAtMost(t, "a giant message", 1<<20, func() {
		_ = socket.Write(t.Context(), ws.MessageBinary, giant)
		testenv.Eventually(t, "it is closed", func() bool { return l.Counters() == transport.Counters{Malformed: 1} })
	})
}

func TestHangupDeliversWhatWasQueued(t *testing.T) {
	l, url := serve(t, websocket.Config{})
	socket, addr := greet(t, l, url, nil)
	_, _ = l.Write([]transport.Datagram{{Addr: addr, Data: []byte("goodbye")}})
	l.Hangup(addr)
	if _, last, err := socket.Read(t.Context()); string(last) != "goodbye" {
		t.Errorf("got %q, %v", last, err)
	}
	if _, _, err := socket.Read(t.Context()); err == nil {
		t.Error("the connection is still open")
	}
}

func TestAStalledReaderGetsTheNewestAndBlocksNobody(t *testing.T) {
	const offered = 5000
	l, url := serve(t, websocket.Config{})
	socket, addr := greet(t, l, url, nil)
	data := make([]byte, 1000)
	for i := range uint32(offered) {
		binary.BigEndian.PutUint32(data, i+1)
		if _, err := l.Write([]transport.Datagram{{Addr: addr, Data: data}}); err != nil {
			t.Fatal(err)
		}
		if i%16 == 0 {
			time.Sleep(200 * time.Microsecond) // so that the kernel gets all that it will take
		}
	}
	stale := 0
	for last := uint32(0); last != offered; stale++ {
		_, message, err := socket.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		last = binary.BigEndian.Uint32(message)
	}
	// Most of these wait in the reader's own kernel buffer. The sender's would hold thousands.
	if stale > 500 || l.Counters().Dropped != uint64(offered-stale) {
		t.Errorf("%d were kept, and %d counted as dropped", stale, l.Counters().Dropped)
	}
}
