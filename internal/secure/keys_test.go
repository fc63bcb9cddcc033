package secure

import (
	"bytes"
	"testing"
)

// nonces fails a test when two different packets were sealed with one key and number. It
// tells by their key streams, so it does not depend on how keys are chosen.
type nonces map[[8]byte][]byte

func (n nonces) note(t *testing.T, packet, body []byte) []byte {
	t.Helper()
	var stream [8]byte
	for i := range stream {
		stream[i] = packet[1+int(packet[0]>>4)+i] ^ body[i]
	}
	if earlier, ok := n[stream]; ok && !bytes.Equal(earlier, packet) {
		t.Errorf("a packet of kind %d repeats the nonce of one of kind %d", KindOf(packet), KindOf(earlier))
	}
	n[stream] = bytes.Clone(packet)
	return packet
}

func (n nonces) pass(t *testing.T, from *Sealer, to func([]byte) (Packet, error), text string) {
	t.Helper()
	p, err := to(n.note(t, from.Seal(nil, Payload, []byte(text)), []byte(text)))
	if err != nil || string(p.Body) != text {
		t.Errorf("%q arrived as %q, %v", text, p.Body, err)
	}
}

func TestATokenRepeatsNoNonceOnASecondServer(t *testing.T) {
	token, seen := newToken(), nonces{}
	for _, text := range []string{"to the first server", "after its restart"} {
		s, c := newServer(), NewClient(token)
		challenge, _ := s.answer("a", c.Prompt(nil))
		p, _ := c.Receive(challenge)
		accepted, err := s.Accept("a", seen.note(t, c.Prompt(nil), p.Body))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := accepted.Opener.Open(c.Prompt(nil)); err != nil {
			t.Errorf("a repeated response gave %v", err)
		}
		_, _ = c.Receive(seen.note(t, accepted.Sealer.Seal(nil, KeepAlive, nil), keepAliveBody[:]))
		seen.pass(t, c.Sealer, accepted.Opener.Open, text)
		seen.pass(t, accepted.Sealer, c.Receive, text)
		if size := len(c.Seal(nil, Payload, []byte{1})); size != 19 {
			t.Errorf("one byte takes %d", size)
		}
	}
}

func TestAStandardClientConnectsAndHearsNoNonceTwice(t *testing.T) {
	token, seen := newToken(), nonces{}
	for _, text := range []string{"to the first server", "after its restart"} {
		s, up, down := newServer(), NewSealer(testProtocol, token.Up), NewOpener(testProtocol, token.Down)
		challenge, _ := s.answer("a", NewClient(token).Prompt(nil))
		p, _ := down.Open(challenge)
		accepted, err := s.Accept("a", up.Seal(nil, Response, p.Body))
		if err != nil {
			t.Fatal(err)
		}
		seen.pass(t, accepted.Sealer, down.Open, text)
		nonces{}.pass(t, up, accepted.Opener.Open, text)
	}
}

func TestAStandardServerIsJoinedAndHearsNoNonceTwice(t *testing.T) {
	token, seen := newToken(), nonces{}
	for i, text := range []string{"to the first server", "after its restart"} {
		c, up, down := NewClient(token), NewOpener(testProtocol, token.Up), NewSealer(testProtocol, token.Down)
		challenge := bytes.Repeat([]byte{byte(i)}, challengeBytes)
		_, _ = c.Receive(down.sealAt(nil, 1<<63, Challenge, challenge))
		if p, err := up.Open(seen.note(t, c.Prompt(nil), challenge)); err != nil || !bytes.Equal(p.Body, challenge) {
			t.Fatalf("the response gave %v", err)
		}
		_, _ = c.Receive(down.Seal(nil, KeepAlive, nil))
		seen.pass(t, c.Sealer, up.Open, text)
		nonces{}.pass(t, down, c.Receive, text)
	}
}
