package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
)

// proxyToEcho runs the proxy in front of a plain UDP echo.
func proxyToEcho(t *testing.T, flags ...string) (addr string, log *testenv.Output, stop func() proxyTotals) {
	echo, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = echo.Close() })
	go func() {
		buf := make([]byte, proxyPacketBytes)
		for {
			n, from, err := echo.ReadFromUDP(buf)
			if err != nil {
				return
			}
			_, _ = echo.WriteToUDP(buf[:n], from)
		}
	}()
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	var stdout, stderr testenv.Output
	status := make(chan int, 1)
	args := append([]string{"proxy", "--json", "--listen", "127.0.0.1:0", "--to", echo.LocalAddr().String()}, flags...)
	go func() { status <- run(ctx, args, &stdout, &stderr) }()
	listening := regexp.MustCompile(`addr=(\S+)`)
	testenv.Eventually(t, "the proxy to listen", func() bool { return listening.MatchString(stderr.String()) })
	return listening.FindStringSubmatch(stderr.String())[1], &stderr, func() (totals proxyTotals) {
		cancel()
		if code := <-status; code != 0 || json.Unmarshal([]byte(stdout.String()), &totals) != nil {
			t.Fatalf("status %d: %s%s", code, stdout.String(), stderr.String())
		}
		return totals
	}
}

func dialProxy(t *testing.T, addr string) net.Conn {
	conn, err := net.Dial("udp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestProxyShowsTheDelayAndLossAskedFor(t *testing.T) {
	const clients, each = 50, 40
	addr, _, stop := proxyToEcho(t, "--net", "rtt=200ms,loss=10%")
	start := time.Now()
	var mu sync.Mutex
	var trips []time.Duration
	var senders sync.WaitGroup
	for id := range byte(clients) {
		conn := dialProxy(t, addr)
		go func() {
			buf := make([]byte, 100)
			for n, err := conn.Read(buf); err == nil; n, err = conn.Read(buf) {
				if n != 9 || buf[0] != id {
					t.Errorf("client %d got %x", id, buf[:n])
				}
				mu.Lock()
				trips = append(trips, time.Since(start)-time.Duration(binary.BigEndian.Uint64(buf[1:])))
				mu.Unlock()
			}
		}()
		senders.Go(func() {
			for range each {
				_, _ = conn.Write(binary.BigEndian.AppendUint64([]byte{id}, uint64(time.Since(start))))
				time.Sleep(25 * time.Millisecond)
			}
		})
	}
	senders.Wait()
	// A loaded machine can add delay and loss, but never take them away.
	testenv.Eventually(t, "the echoes", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(trips) > clients*each*6/10
	})
	time.Sleep(400 * time.Millisecond)
	totals := stop()
	mu.Lock()
	defer mu.Unlock()
	slices.Sort(trips)
	loss := float64(totals.Lost) / float64(totals.Lost+totals.PacketsUp+totals.PacketsDown)
	t.Logf("%d of %d came back; least %v, median %v; %.1f%% lost each way", len(trips), clients*each, trips[0], trips[len(trips)/2], 100*loss)
	if trips[0] < 200*time.Millisecond || len(trips) > clients*each*85/100 || loss < 0.08 || loss > 0.13 || totals.Clients != clients {
		t.Errorf("%+v", totals)
	}
}

func TestProxyLimitsAndForgetsClients(t *testing.T) {
	t.Parallel()
	addr, log, stop := proxyToEcho(t, "--net", "lan", "--max-clients", "1", "--idle", "300ms")
	first, second := dialProxy(t, addr), dialProxy(t, addr)
	echoes := func(conn net.Conn) bool {
		_, _ = conn.Write(make([]byte, 9000))
		_ = conn.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
		n, _ := conn.Read(make([]byte, proxyPacketBytes))
		return n == 9000
	}
	testenv.Eventually(t, "the first echo", func() bool { return echoes(first) })
	testenv.Eventually(t, "a refusal", func() bool {
		_, _ = first.Write(nil)
		_, _ = second.Write(nil)
		return strings.Contains(log.String(), "--max-clients")
	})
	testenv.Eventually(t, "the idle client's place", func() bool { return echoes(second) })
	if totals := stop(); totals.OverLimit == 0 || totals.Clients < 2 {
		t.Errorf("%+v", totals)
	}
}

func TestProxyUsage(t *testing.T) {
	for args, want := range map[string]string{
		"proxy":                               "missing --to",
		"proxy --to 127.0.0.1:1 --net loss=5": "% sign",
		"proxy --to 127.0.0.1":                "missing port",
		"proxy --to 127.0.0.1:1 --listen :1":  "same address",
	} {
		var out strings.Builder
		if code := run(t.Context(), strings.Fields(args), &out, &out); code != exitUsage || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d: %s", args, code, out.String())
		}
	}
}
