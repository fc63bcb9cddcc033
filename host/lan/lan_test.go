package lan

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
)

// onLoopback keeps a test off the machine's real networks, on a port of its own. That is below
// those that the system or testenv.FreePort hands out, so no socket takes it before Announce.
func onLoopback(game string) Config {
	for {
		addr := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), 10000+rand.N[uint16](2000))
		if probe, err := net.ListenPacket("udp4", addr.String()); err == nil && probe.Close() == nil {
			return Config{Game: game, Addr: addr.Addr(), Port: addr.Port(), Wait: 200 * time.Millisecond}
		}
	}
}

func Example() {
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	cfg := onLoopback("arena") // a game uses Config{Game: "arena"}

	go func() {
		_ = Announce(ctx, cfg, func() Listing { return Listing{Name: "Kitchen", Port: 7777, Players: 3} })
	}()

	var servers []Found
	for len(servers) == 0 && ctx.Err() == nil {
		servers, _ = Find(ctx, cfg)
	}
	fmt.Println(servers[0].Name, servers[0].Addr, servers[0].Players)
	// Output: Kitchen 127.0.0.1:7777 3
}

func TestOtherGamesStaySilent(t *testing.T) {
	cfg := onLoopback("arena")
	go func() { _ = Announce(t.Context(), cfg, func() Listing { return Listing{Name: "a\x1b[2Jb"} }) }()
	testenv.Eventually(t, "its own game is found once, with plain text", func() bool {
		found, _ := Find(t.Context(), cfg)
		return len(found) == 1 && found[0].Name == "a[2Jb"
	})
	other := cfg
	other.Game = "duel"
	if found, err := Find(t.Context(), other); len(found) != 0 || err != nil {
		t.Errorf("found %v, %v", found, err)
	}
}

func TestNoAnswerIsLargerThanItsQuestion(t *testing.T) {
	long := strings.Repeat("é", 500)
	encoded, question := answer{Listing: Listing{Name: long, Details: long}}.encode(), encodeQuestion(id{}, id{})
	if a, ok := parseAnswer(encoded); !ok || a.Details != long[:254] || len(encoded) > len(question) {
		t.Errorf("%d bytes answer %d", len(encoded), len(question))
	}
	if _, ok := parseQuestion(question[:len(question)-1], id{}); ok {
		t.Error("a short question is answered")
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(answer{Listing: Listing{Port: 1, Name: "a", Details: "b"}}.encode())
	f.Add(encodeQuestion(id{}, id{1}))
	f.Fuzz(func(t *testing.T, b []byte) {
		parseQuestion(b, id{})
		if a, ok := parseAnswer(b); ok {
			if again, _ := parseAnswer(a.encode()); again != a {
				t.Errorf("%+v became %+v", a, again)
			}
		}
	})
}
