package secure

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	testProtocol = 0x1122334455667788
	testTime     = 1_000_000
)

var (
	testKey     = Key{1, 2, 3}
	testServers = []netip.AddrPort{netip.MustParseAddrPort("192.0.2.1:40000"), netip.MustParseAddrPort("[2001:db8::1]:258")}
	entropy     = rand.NewChaCha8([32]byte{})
)

func always() bool { return true }

func newToken() *Token {
	private := Private{Terms: Terms{TimeoutSeconds: 5, Servers: testServers}, User: [UserBytes]byte{0: 'u', 255: 'z'}}
	private.Randomize(entropy)
	t := &Token{Protocol: testProtocol, Created: testTime, Expires: testTime + 30}
	Fill(entropy, t.Nonce[:])
	t.Seal(testKey, &private)
	return t
}

type testServer struct {
	*Verifier
	*Listener[string]
}

func newServer() testServer {
	s := testServer{NewVerifier(testProtocol, entropy), NewListener[string](testProtocol, entropy)}
	s.SetKeys(Key{9}, testKey)
	return s
}

func (s testServer) answer(from string, request []byte) ([]byte, error) {
	pass, err := s.Verify(testTime, request)
	if err != nil {
		return nil, err
	}
	return s.Challenge(nil, 0, from, pass, always)
}

func Example() {
	server, client := newServer(), NewClient(newToken())
	challenge, _ := server.answer("client", client.Prompt(nil))
	_, _ = client.Receive(challenge)
	accepted, _ := server.Accept("client", client.Prompt(nil))
	_, _ = client.Receive(accepted.Sealer.Seal(nil, KeepAlive, nil))

	packet, err := accepted.Opener.Open(client.Seal(nil, Payload, []byte("hello")))
	fmt.Println(client.Stage() == Connected, string(packet.Body), err)
	// Output: true hello <nil>
}

func TestTokenLayout(t *testing.T) {
	token := newToken()
	b := token.Bytes()
	head := "NETCODE 1.02\x00\x88\x77\x66\x55\x44\x33\x22\x11\x40\x42\x0f\x00\x00\x00\x00\x00\x5e\x42\x0f\x00\x00\x00\x00\x00"
	terms := "\x05\x00\x00\x00\x02\x00\x00\x00" + "\x01\xc0\x00\x02\x01\x40\x9c" +
		"\x02\x01\x20\xb8\x0d\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x02\x01" + string(token.Up[:]) + string(token.Down[:])
	if len(b) != 2048 || !bytes.HasPrefix(b, []byte(head)) || !bytes.HasPrefix(b[len(head)+24+1024:], []byte(terms)) {
		t.Errorf("the token is %x", b)
	}
	if parsed, err := ParseToken(b); err != nil || !reflect.DeepEqual(parsed, token) {
		t.Errorf("it reads back as %+v, %v", parsed, err)
	}
}

func TestPacketLayout(t *testing.T) {
	aead, _ := chacha20poly1305.New(testKey[:])
	want := aead.Seal([]byte("\x25\xe8\x03"), []byte("\x00\x00\x00\x00\xe8\x03\x00\x00\x00\x00\x00\x00"),
		[]byte("body"), []byte("NETCODE 1.02\x00\x88\x77\x66\x55\x44\x33\x22\x11\x25"))
	sealer := NewSealer(testProtocol, testKey)
	sealer.next = 1000
	if got := sealer.Seal(nil, Payload, []byte("body")); !bytes.Equal(got, want) || PayloadSize(got) != 4 {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestEveryWidthOfSequenceOpens(t *testing.T) {
	sealer, opener := NewSealer(testProtocol, testKey), NewOpener(testProtocol, testKey)
	for width := 1; width <= 8; width++ {
		largest := uint64(math.MaxUint64) >> (64 - 8*width)
		packet := sealer.sealAt(nil, largest, Payload, []byte{1})
		if p, err := opener.Open(packet); err != nil || p.Sequence != largest || len(packet) != 18+width {
			t.Errorf("width %d: %d bytes gave %+v, %v", width, len(packet), p, err)
		}
	}
}

func TestAnyChangedBitIsRefusedAndLeavesNoMark(t *testing.T) {
	packet, opener := NewSealer(testProtocol, testKey).sealAt(nil, 70000, Payload, make([]byte, 8)), NewOpener(testProtocol, testKey)
	for bit := range 8 * len(packet) {
		changed := bytes.Clone(packet)
		changed[bit/8] ^= 1 << (bit % 8)
		if _, err := opener.Open(changed); err == nil {
			t.Fatalf("bit %d can be flipped", bit)
		}
	}
	if _, err := opener.Open(packet); err != nil {
		t.Errorf("the real packet then gave %v", err)
	}
}

func TestRequestsThatAreIgnored(t *testing.T) {
	flip := func(i int) []byte {
		request := NewClient(newToken()).Prompt(nil)
		request[i] ^= 0x40
		return request
	}
	good := NewClient(newToken()).Prompt(nil)
	for name, c := range map[string]struct {
		request  []byte
		unix     uint64
		audience string
		want     error
	}{
		"last second":     {good, testTime + 29, "[::ffff:192.0.2.1]:40000", nil},
		"expired":         {good, testTime + 30, "192.0.2.1:40000", ErrExpired},
		"another server":  {good, testTime, "192.0.2.1:40001", ErrElsewhere},
		"short":           {good[:1077], testTime, "192.0.2.1:40000", ErrMalformed},
		"version":         {flip(9), testTime, "192.0.2.1:40000", ErrMalformed},
		"protocol":        {flip(14), testTime, "192.0.2.1:40000", ErrElsewhere},
		"extended expiry": {flip(28), testTime, "192.0.2.1:40000", ErrForged},
		"changed body":    {flip(500), testTime, "192.0.2.1:40000", ErrForged},
	} {
		s := newServer()
		s.Audience = []netip.AddrPort{netip.MustParseAddrPort(c.audience)}
		if pass, err := s.Verify(c.unix, c.request); !errors.Is(err, c.want) || err == nil && pass.User[255] != 'z' {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestATokenIsSpentOnItsFirstAddressAndConnection(t *testing.T) {
	s, c := newServer(), NewClient(newToken())
	request := c.Prompt(nil)
	first, _ := s.answer("a", request)
	if again, err := s.answer("a", request); err != nil || bytes.Equal(first[:9], again[:9]) || len(again) >= len(request) || first[8] < 0x80 {
		t.Fatalf("a repeated request gave %v; the challenges start %x and %x", err, first[:9], again)
	}
	if _, err := s.answer("b", request); !errors.Is(err, ErrSpent) {
		t.Errorf("another address got %v", err)
	}
	_, _ = c.Receive(first)
	if _, err := s.Accept("b", c.Prompt(nil)); err == nil {
		t.Error("a response was accepted from another address")
	}
	if _, err := s.Accept("a", c.Prompt(nil)); err != nil {
		t.Fatal(err)
	}
	if _, err := s.answer("a", request); !errors.Is(err, ErrSpent) {
		t.Errorf("a second connection got %v", err)
	}
}

func TestAnOldResponseFailsOnceItsTokenIsForgotten(t *testing.T) {
	s := newServer()
	c := NewClient(s.Ticket(7).Token(testProtocol, entropy))
	request := c.Prompt(nil)
	challenge, _ := s.answer("a", request)
	_, _ = c.Receive(challenge)
	if accepted, err := s.Accept("a", c.Prompt(nil)); err != nil || accepted.Resumes != 7 {
		t.Fatalf("got %+v, %v", accepted, err)
	}
	s.Expire(HandshakeTimeout, testTime+60)
	if _, err := s.answer("a", request); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Accept("a", c.Prompt(nil)); !errors.Is(err, ErrReplayed) {
		t.Errorf("got %v", err)
	}
}

func TestPendingHandshakesAreBounded(t *testing.T) {
	l := NewListener[int](testProtocol, entropy)
	for from := range MaxPending + 1 {
		pass := &Pass{expires: testTime}
		Fill(entropy, pass.tag[:])
		if _, err := l.Challenge(nil, 0, from, pass, always); errors.Is(err, ErrLimited) != (from == MaxPending) {
			t.Fatalf("handshake %d got %v", from, err)
		}
	}
	l.Expire(HandshakeTimeout, testTime)
	if left := len(l.pending) + len(l.used) + len(l.history); left != 0 {
		t.Errorf("%d records are left", left)
	}
}

func TestTheRecordOfUsedTokensIsBounded(t *testing.T) {
	l := NewListener[int](testProtocol, entropy)
	for n := range uint64(MaxRemembered + 2) {
		pass := &Pass{expires: testTime}
		le.PutUint64(pass.tag[:], n)
		l.remember(0, pass)
	}
	if l.Expire(0, testTime); l.Forgotten != 2 {
		t.Errorf("%d were forgotten early", l.Forgotten)
	}
}

func TestPayloadsAllocateNothing(t *testing.T) {
	sealer, opener := NewSealer(testProtocol, testKey), NewOpener(testProtocol, testKey)
	buffer, payload := make([]byte, 0, MaxPacket), make([]byte, MaxPayload)
	if allocs := testing.AllocsPerRun(100, func() {
		if _, err := opener.Open(sealer.Seal(buffer, Payload, payload)); err != nil {
			t.Fatal(err)
		}
	}); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// FuzzToken also seals the input as a private part, as a ticket's holder can.
func FuzzToken(f *testing.F) {
	valid := newToken().Bytes()
	f.Add(valid)
	f.Add(append(make([]byte, 8), valid[1085:1200]...))
	f.Fuzz(func(t *testing.T, b []byte) {
		if token, err := ParseToken(b); err == nil {
			if again, err := ParseToken(token.Bytes()); err != nil || !reflect.DeepEqual(again, token) {
				t.Errorf("%+v reads back as %+v, %v", token, again, err)
			}
		}
		token := &Token{Protocol: testProtocol, Expires: testTime + 1}
		plain := make([]byte, privateBytes-tagBytes)
		copy(plain, b)
		tokenCipher(testKey).Seal(token.Sealed[:0], token.Nonce[:], plain, token.appendHeader(nil))
		if _, err := newServer().answer("a", NewClient(token).Prompt(nil)); err != nil && !errors.Is(err, ErrMalformed) {
			t.Error(err)
		}
	})
}

func FuzzPacket(f *testing.F) {
	f.Add(NewClient(newToken()).Prompt(nil))
	f.Add(NewSealer(testProtocol, Key{}).Seal(nil, Payload, []byte{1}))
	f.Fuzz(func(t *testing.T, b []byte) {
		_, _ = newServer().answer("a", b)
		if p, err := NewClient(newToken()).Receive(b); err == nil {
			t.Errorf("a packet without the key opened as %+v", p)
		}
	})
}
