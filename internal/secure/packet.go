package secure

import (
	"crypto/cipher"
	"math/bits"
	"reflect"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/ring"
)

// Kind is a packet's type.
type Kind uint8

// The kinds of packet, numbered as on the wire.
const (
	Request Kind = iota
	Denied
	Challenge
	Response
	KeepAlive
	Payload
	Disconnect
)

// KindOf returns the kind that a packet claims to be, or an invalid one.
func KindOf(packet []byte) Kind {
	if len(packet) == 0 {
		return Disconnect + 1
	}
	return Kind(packet[0] & 0x0F)
}

func (k Kind) allowsBody(size int) bool {
	switch k {
	case Denied, Disconnect:
		return size == 0
	case Challenge, Response:
		return size == challengeBytes
	case KeepAlive:
		return size == len(keepAliveBody)
	case Payload:
		return size >= 1 && size <= MaxPayload
	}
	return false
}

// Tickwire has no numbered slots, so a keep-alive says "client 0 of 1".
var keepAliveBody = [8]byte{4: 1}

// direction is one key's state. The nonce and the associated data live here
// because on the stack they would escape through the cipher's interface.
type direction struct {
	aead  cipher.AEAD
	nonce [chacha20poly1305.NonceSize]byte
	extra [len(version) + 8 + 1]byte
}

func newDirection(protocol uint64, key Key) direction {
	d := direction{aead: packetCipher(key)}
	le.PutUint64(d.extra[copy(d.extra[:], version):], protocol)
	return d
}

// Prefetch asks for the key, which the cipher keeps.
func (d *direction) Prefetch() {
	// A game may build with a later x/crypto, whose cipher need not be a pointer.
	if aead := reflect.ValueOf(d.aead); aead.Kind() == reflect.Pointer {
		prefetch.Bytes(aead.UnsafePointer(), chacha20poly1305.KeySize)
	}
}

func (d *direction) prepare(prefix byte, sequence uint64) {
	d.extra[len(d.extra)-1] = prefix
	le.PutUint64(d.nonce[4:], sequence)
}

// Sealer encrypts the packets of one direction. It shares nothing with the
// Opener of the other, so the two can run on different goroutines.
type Sealer struct {
	direction
	next uint64
}

// NewSealer returns a Sealer that counts from zero. A key must have only one.
func NewSealer(protocol uint64, key Key) *Sealer {
	return &Sealer{direction: newDirection(protocol, key)}
}

// Seal appends the next packet to dst. A keep-alive supplies its own body.
func (s *Sealer) Seal(dst []byte, kind Kind, body []byte) []byte {
	s.next++
	return s.sealAt(dst, s.next-1, kind, body)
}

func (s *Sealer) sealAt(dst []byte, sequence uint64, kind Kind, body []byte) []byte {
	if kind == KeepAlive {
		body = keepAliveBody[:]
	}
	width := max(1, (bits.Len64(sequence)+7)/8)
	prefix := byte(width)<<4 | byte(kind)
	s.prepare(prefix, sequence)
	dst = append(append(dst, prefix), s.nonce[4:4+width]...)
	return s.aead.Seal(dst, s.nonce[:], body, s.extra[:])
}

// Packet is a decrypted packet.
type Packet struct {
	Kind     Kind
	Sequence uint64
	Body     []byte
}

// Opener decrypts the packets of one direction, and refuses replays.
type Opener struct {
	handshake, connection direction
	seen                  ring.Window
}

// NewOpener returns an Opener that has seen nothing.
func NewOpener(protocol uint64, key Key) *Opener {
	d := newDirection(protocol, key)
	return &Opener{handshake: d, connection: d}
}

// Prefetch asks for the key of the connection.
func (o *Opener) Prefetch() { o.connection.Prefetch() }

// Open decrypts a packet in place, and may spoil it on failure.
func (o *Opener) Open(packet []byte) (Packet, error) {
	if len(packet) == 0 {
		return Packet{}, ErrMalformed
	}
	p := Packet{Kind: KindOf(packet)}
	width := int(packet[0] >> 4)
	if width < 1 || width > 8 || !p.Kind.allowsBody(len(packet)-1-width-tagBytes) {
		return Packet{}, ErrMalformed
	}
	for i := width; i > 0; i-- {
		p.Sequence = p.Sequence<<8 | uint64(packet[i])
	}
	guarded := p.Kind >= KeepAlive
	if guarded && o.seen.Has(p.Sequence) {
		return Packet{}, ErrReplayed
	}
	d := &o.handshake
	if guarded {
		d = &o.connection
	}
	d.prepare(packet[0], p.Sequence)
	sealed := packet[1+width:]
	body, err := d.aead.Open(sealed[:0], d.nonce[:], sealed, d.extra[:])
	if err != nil {
		return Packet{}, ErrForged
	}
	if guarded {
		o.seen.Add(p.Sequence)
	}
	p.Body = body
	return p, nil
}

// PayloadSize is the size of the payload in a sealed packet, or zero if it is of
// another kind.
func PayloadSize(packet []byte) int {
	if KindOf(packet) != Payload {
		return 0
	}
	return max(0, len(packet)-1-int(packet[0]>>4)-tagBytes)
}
