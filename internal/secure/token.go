package secure

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/netip"
)

var le = binary.LittleEndian

const (
	maxServers = 32
	kindIPv4   = 1
	kindIPv6   = 2
)

// Terms is the part of a token that both the client and the server can read.
type Terms struct {
	TimeoutSeconds int32
	Servers        []netip.AddrPort
	// Up seals what the client sends, and Down what the server sends.
	Up, Down Key
}

// Private is the part of a token that only the server can read.
type Private struct {
	ClientID uint64
	Terms
	User [UserBytes]byte
}

// Token is a connect token as its client sees it. Times are Unix seconds.
type Token struct {
	Protocol         uint64
	Created, Expires uint64
	Nonce            [nonceBytes]byte
	Sealed           [privateBytes]byte
	Terms
}

// Randomize draws the client id and both packet keys.
func (p *Private) Randomize(entropy io.Reader) {
	var id [8]byte
	Fill(entropy, id[:])
	p.ClientID = le.Uint64(id[:])
	Fill(entropy, p.Up[:])
	Fill(entropy, p.Down[:])
}

// Seal completes a token whose protocol, times and nonce are set. The private
// part must list from 1 to 32 valid servers.
func (t *Token) Seal(key Key, p *Private) {
	plain := le.AppendUint64(make([]byte, 0, privateBytes), p.ClientID)
	plain = append(p.appendTerms(plain), p.User[:]...)
	tokenCipher(key).Seal(t.Sealed[:0], t.Nonce[:], plain[:privateBytes-tagBytes], t.appendHeader(nil))
	t.Terms = p.Terms
}

// appendHeader writes the fields that the seal covers without hiding them.
func (t *Token) appendHeader(b []byte) []byte {
	return le.AppendUint64(le.AppendUint64(append(b, version...), t.Protocol), t.Expires)
}

// Bytes returns the standard's 2,048-byte form.
func (t *Token) Bytes() []byte {
	b := append(make([]byte, 0, TokenBytes), version...)
	for _, v := range [...]uint64{t.Protocol, t.Created, t.Expires} {
		b = le.AppendUint64(b, v)
	}
	b = append(append(b, t.Nonce[:]...), t.Sealed[:]...)
	return t.appendTerms(b)[:TokenBytes]
}

// ParseToken reads what Bytes wrote.
func ParseToken(b []byte) (*Token, error) {
	if len(b) != TokenBytes {
		return nil, fmt.Errorf("%w connect token: it has %d bytes, not %d", ErrMalformed, len(b), TokenBytes)
	}
	if string(b[:len(version)]) != version {
		return nil, fmt.Errorf("%w connect token: it is not netcode 1.02", ErrMalformed)
	}
	b = b[len(version):]
	t := &Token{Protocol: le.Uint64(b), Created: le.Uint64(b[8:]), Expires: le.Uint64(b[16:])}
	if t.Created > t.Expires {
		return nil, fmt.Errorf("%w connect token: it expires before it was made", ErrMalformed)
	}
	b = b[24:]
	b = b[copy(t.Nonce[:], b):]
	b = b[copy(t.Sealed[:], b):]
	if _, ok := t.readTerms(b); !ok {
		return nil, fmt.Errorf("%w connect token: bad list of servers", ErrMalformed)
	}
	return t, nil
}

func (t *Terms) appendTerms(b []byte) []byte {
	b = le.AppendUint32(b, uint32(t.TimeoutSeconds))
	b = le.AppendUint32(b, uint32(len(t.Servers)))
	for _, server := range t.Servers {
		if ip := server.Addr().Unmap(); ip.Is4() {
			b = append(append(b, kindIPv4), ip.AsSlice()...)
		} else {
			groups := ip.As16()
			swapPairs(&groups)
			b = append(append(b, kindIPv6), groups[:]...)
		}
		b = le.AppendUint16(b, server.Port())
	}
	return append(append(b, t.Up[:]...), t.Down[:]...)
}

// readTerms needs no length checks: both fixed-size buffers that hold terms have
// room for the longest list.
func (t *Terms) readTerms(b []byte) (rest []byte, ok bool) {
	t.TimeoutSeconds = int32(le.Uint32(b))
	count := le.Uint32(b[4:])
	if count == 0 || count > maxServers {
		return nil, false
	}
	b = b[8:]
	for range count {
		var ip netip.Addr
		switch b[0] {
		case kindIPv4:
			ip, b = netip.AddrFrom4([4]byte(b[1:])), b[5:]
		case kindIPv6:
			groups := [16]byte(b[1:])
			swapPairs(&groups)
			ip, b = netip.AddrFrom16(groups).Unmap(), b[17:]
		default:
			return nil, false
		}
		t.Servers, b = append(t.Servers, netip.AddrPortFrom(ip, le.Uint16(b))), b[2:]
	}
	b = b[copy(t.Up[:], b):]
	return b[copy(t.Down[:], b):], true
}

// swapPairs turns an IPv6 address into eight little-endian groups, and back.
func swapPairs(b *[16]byte) {
	for i := 0; i < len(b); i += 2 {
		b[i], b[i+1] = b[i+1], b[i]
	}
}

func (p *Private) read(plain []byte) bool {
	p.ClientID = le.Uint64(plain)
	rest, ok := p.readTerms(plain[8:])
	copy(p.User[:], rest)
	return ok
}
