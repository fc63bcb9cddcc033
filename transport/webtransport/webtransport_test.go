//go:build !js

package webtransport

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/transporttest"
)

func Example() {
	ctx := context.Background()
	listener, _ := Listen(ctx, "localhost:0", Config{})
	defer listener.Close()

	endpoint := listener.Endpoint("127.0.0.1")
	client, _ := Dial(ctx, endpoint.Address, endpoint.CertHashes...)
	defer client.Close()
	_, _ = client.Write([]transport.Datagram{{Data: []byte("hello")}})

	batch := transport.NewBatch(1)
	_, err := listener.Read(batch)
	fmt.Println(string(batch[0].Data), err)
	// Output: hello <nil>
}

func listen(t *testing.T, cfg Config) *Listener {
	l, err := Listen(t.Context(), "127.0.0.1:0", cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func TestContract(t *testing.T) {
	l := listen(t, Config{})
	transporttest.Run(t, transporttest.Network{Server: l, Dial: func() (transport.Transport, transport.Addr) {
		client, err := Dial(t.Context(), l.Endpoint("127.0.0.1").Address, l.Endpoint("").CertHashes...)
		if err != nil {
			t.Fatal(err)
		}
		return client, transport.Addr{}
	}})
}

func TestOnlyThePinnedCertificateIsAccepted(t *testing.T) {
	l := listen(t, Config{})
	if _, err := Dial(t.Context(), l.Endpoint("127.0.0.1").Address, make([]byte, sha256.Size)); err == nil || !strings.Contains(err.Error(), "pinned") {
		t.Errorf("a wrong pin gave %v", err)
	}
	if _, err := Dial(t.Context(), l.Endpoint("127.0.0.1").Address); err == nil {
		t.Error("a self-signed certificate passed with no pin")
	}
}

func TestOwnCertificateIsAskedForAtEachHandshake(t *testing.T) {
	serving := make(chan *tls.Certificate, 1)
	l := listen(t, Config{TLS: &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return <-serving, nil }}})
	for range 2 {
		certificate, _ := selfSigned(time.Now())
		serving <- certificate
		sum := sha256.Sum256(certificate.Certificate[0])
		client, err := Dial(t.Context(), l.Endpoint("127.0.0.1").Address, sum[:])
		if err != nil {
			t.Fatal(err)
		}
		_ = client.Close()
	}
	if l.Endpoint("").CertHashes != nil {
		t.Error("a certificate of the user's is pinned")
	}
}

func TestOnlyListedPagesConnect(t *testing.T) {
	l := listen(t, Config{Origins: []string{"game.example"}})
	for page, want := range map[string]int{"https://game.example": 200, "http://localhost:7777": 200, "https://other.example": 403} {
		dialer := &wt.Transport{QUICConfig: quicConfig(), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
		response, _, err := dialer.Dial(t.Context(), l.Endpoint("127.0.0.1").Address, http.Header{"Origin": {page}})
		if response == nil || response.StatusCode != want {
			t.Errorf("%s: got %v, %v", page, response, err)
		}
		_ = dialer.Close()
	}
}

func TestAURLWithNoPortMeans443(t *testing.T) {
	for host, want := range map[string]string{"game.example": "game.example:443", "[::1]": "[::1]:443", "[::1]:7778": "[::1]:7778"} {
		if got := withPort(host); got != want {
			t.Errorf("%s became %s", host, got)
		}
	}
}

func TestARefusedClientCostsNoHandshake(t *testing.T) {
	var handshakes atomic.Int32
	certificate, _ := selfSigned(time.Now())
	sum := sha256.Sum256(certificate.Certificate[0])
	l := listen(t, Config{Limits: transport.Limits{Strangers: 1}, TLS: &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		handshakes.Add(1)
		return certificate, nil
	}}})
	if _, err := Dial(t.Context(), l.Endpoint("127.0.0.1").Address); err == nil {
		t.Fatal("a self-signed certificate passed with no pin")
	}
	var client transport.Transport
	testenv.Eventually(t, "a failed handshake to free its slot", func() bool {
		var err error
		client, err = Dial(t.Context(), l.Endpoint("127.0.0.1").Address, sum[:])
		return err == nil
	})
	defer client.Close()
	before, refused := handshakes.Load(), l.Counters().Refused
	if _, err := Dial(t.Context(), l.Endpoint("127.0.0.1").Address, sum[:]); err == nil || handshakes.Load() != before || l.Counters().Refused == refused {
		t.Errorf("got %v after %d handshakes, with %+v", err, handshakes.Load(), l.Counters())
	}
}

func TestAConnectionThatOpensNoSessionExpires(t *testing.T) {
	l := listen(t, Config{Limits: transport.Limits{Idle: 50 * time.Millisecond}})
	secure := &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}
	// On a busy machine it may be closed before the dial returns.
	_, _ = quic.DialAddr(t.Context(), fmt.Sprint("127.0.0.1:", l.Port()), secure, quicConfig())
	testenv.Eventually(t, "it is closed", func() bool { // a repeated first packet may have opened another
		counters := l.Counters()
		return counters.Expired > 0 && counters == transport.Counters{Expired: counters.Expired}
	})
}

// greet opens a bare session, and returns its address on the listener.
func greet(t *testing.T, l *Listener) (*wt.Session, transport.Addr) {
	dialer := &wt.Transport{QUICConfig: quicConfig(), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	_, session, err := dialer.Dial(t.Context(), l.Endpoint("127.0.0.1").Address, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.CloseWithError(0, "") })
	batch := transport.NewBatch(1)
	if err := session.SendDatagram([]byte{1}); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Read(batch); err != nil {
		t.Fatal(err)
	}
	return session, batch[0].Addr
}

func TestAHangupClosesTheSessionCleanly(t *testing.T) {
	l, clean := listen(t, Config{}), 0
	// A busy machine may lose one, but closing QUIC at once loses nearly all.
	testenv.Eventually(t, "five clean closes in a row", func() bool {
		session, addr := greet(t, l)
		l.Hangup(addr)
		_, err := session.AcceptStream(t.Context())
		if ended, ok := errors.AsType[*wt.SessionError](err); ok && ended.Remote {
			clean++
		} else {
			clean = 0
		}
		return clean == 5
	})
	testenv.Eventually(t, "the slots to be freed", func() bool { return l.Counters().Connections == 0 })
}

func TestSettingsHaveTheLimitsThatSafariWants(t *testing.T) {
	l := listen(t, Config{})
	secure := &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}
	c, err := quic.DialAddr(t.Context(), fmt.Sprint("127.0.0.1:", l.Port()), secure, quicConfig())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = c.CloseWithError(0, "") }()
	client := (&http3.Transport{EnableDatagrams: true}).NewClientConn(c)
	select {
	case <-client.ReceivedSettings():
	case <-c.Context().Done():
		t.Fatal(context.Cause(c.Context()))
	}
	for name, id := range map[string]uint64{
		"WT_MAX_SESSIONS": 0x14e9cd29, "WT_INITIAL_MAX_DATA": 0x2b61, "WT_INITIAL_MAX_STREAMS_UNI": 0x2b64, "WT_INITIAL_MAX_STREAMS_BIDI": 0x2b65,
	} {
		if client.Settings().Other[id] == 0 {
			t.Errorf("the settings lack %s", name)
		}
	}
}

func TestAFullDatagramCrossesTheNarrowestPath(t *testing.T) {
	l := listen(t, Config{})
	narrow := quicConfig()
	narrow.InitialPacketSize, narrow.DisablePathMTUDiscovery = 1200, true
	dialer := &wt.Transport{QUICConfig: narrow, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	_, session, err := dialer.Dial(t.Context(), l.Endpoint("127.0.0.1").Address, nil)
	if err != nil {
		t.Fatal(err)
	}
	client := newConn(session, func() {})
	defer client.Close()
	full := bytes.Repeat([]byte("abcde"), maxDatagram/5)
	if session.SendDatagram(full) == nil {
		t.Fatal("the path is not narrow")
	}
	if err := client.Send(full); err != nil {
		t.Fatal(err)
	}
	batch := transport.NewBatch(1)
	if _, err := l.Read(batch); err != nil || !bytes.Equal(batch[0].Data, full) {
		t.Errorf("got %d bytes and %v", len(batch[0].Data), err)
	}
}

func TestADatagramTooLargeForQUICIsCounted(t *testing.T) {
	l := listen(t, Config{})
	session, addr := greet(t, l)
	_, _ = l.Write([]transport.Datagram{{Addr: addr, Data: make([]byte, maxDatagram+1)}, {Addr: addr, Data: make([]byte, maxDatagram)}})
	if got, err := session.ReceiveDatagram(t.Context()); len(got) != maxDatagram || l.Counters().Dropped != 1 {
		t.Errorf("got %d bytes and %v, with %+v", len(got), err, l.Counters())
	}
}

func TestPinnedCertificateRenews(t *testing.T) {
	clock := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	p := &pinned{now: func() time.Time { return clock }}
	handedOut := map[time.Time][][]byte{}
	steps := append(slices.Repeat([]time.Duration{17 * time.Hour}, 50), 9*day, 40*day, time.Hour, -90*day)
	for _, step := range steps {
		clock = clock.Add(step)
		served, err := p.get(nil)
		if err != nil {
			t.Fatal(err)
		}
		leaf, _ := x509.ParseCertificate(served.Certificate[0])
		if _, ok := leaf.PublicKey.(*ecdsa.PublicKey); !ok || len(leaf.Extensions) == 0 || leaf.NotAfter.Sub(leaf.NotBefore) > 14*day {
			t.Fatal("a browser would not take this certificate by its hash")
		}
		if clock.Add(-day).Before(leaf.NotBefore) || clock.Add(day).After(leaf.NotAfter) {
			t.Fatalf("at %v it is valid from %v to %v, which fails a clock that is a day off", clock, leaf.NotBefore, leaf.NotAfter)
		}
		handedOut[clock] = p.hashes()
		sum := sha256.Sum256(leaf.Raw)
		for when, hashes := range handedOut {
			if age := clock.Sub(when); age >= 0 && age <= term && !slices.ContainsFunc(hashes, func(h []byte) bool { return bytes.Equal(h, sum[:]) }) {
				t.Fatalf("hashes from %v ago no longer match", age)
			}
		}
	}
}

func TestPinnedCertificatesOutliveARestart(t *testing.T) {
	clock, file := time.Now(), filepath.Join(t.TempDir(), "state", "pinned.pem")
	var last [][]byte
	for _, step := range []time.Duration{0, 3 * day, 3 * day, 3 * day, 3 * day} {
		clock = clock.Add(step)
		p := &pinned{now: func() time.Time { return clock }, file: file}
		if err := p.load(); err != nil {
			t.Fatal(err)
		}
		hashes := p.hashes()
		if last != nil && !slices.ContainsFunc(last, func(h []byte) bool { return slices.Equal(h, hashes[0]) }) {
			t.Fatalf("at %v a browser that had the last process's hashes is shut out", clock)
		}
		if leaf, _ := x509.ParseCertificate(p.pair[0].Certificate[0]); clock.Add(day).After(leaf.NotAfter) {
			t.Fatalf("at %v the certificate ends at %v", clock, leaf.NotAfter)
		}
		last = hashes
	}
	if err := os.WriteFile(file, []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(t.Context(), "localhost:0", Config{PinnedFile: file}); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("a damaged file gave %v", err)
	}
}
