package secure

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"io"
	"math"
	"net/netip"
	"slices"
)

// resumeExpiry marks a resume token, which is good for as long as its session.
const resumeExpiry = math.MaxUint64

// Ticket is what a server mints for one session so that its client can return.
// A connect token works from one address, so a stock of them would run out in a
// long outage. A ticket yields any number, each valid for that session alone.
type Ticket struct {
	Handle uint64
	Key    Key
}

// Token derives a fresh connect token. The nonce starts with the handle, from
// which the server recomputes the key.
func (k Ticket) Token(protocol uint64, entropy io.Reader) *Token {
	var private Private
	private.Servers = []netip.AddrPort{netip.AddrPortFrom(netip.IPv4Unspecified(), 0)}
	private.Randomize(entropy)
	t := &Token{Protocol: protocol, Expires: resumeExpiry}
	le.PutUint64(t.Nonce[:], k.Handle)
	Fill(entropy, t.Nonce[8:])
	t.Seal(k.Key, &private)
	return t
}

// Pass is what an authentic connection request proved.
type Pass struct {
	Private
	// Resumes is the handle of a resume token's session, and otherwise zero. The
	// client wrote such a token itself, so its id and user data mean nothing.
	Resumes uint64

	tag     [tagBytes]byte
	expires uint64
}

// Verifier checks connection requests. It keeps nothing about the clients that it minted tickets for.
type Verifier struct {
	// Audience holds the server's public addresses. If it has any, a token must
	// list one of them.
	Audience []netip.AddrPort

	protocol uint64
	ciphers  []cipher.AEAD
	own      []cipher.AEAD
	secret   Key
	// adopted has the keys of tickets that another process minted.
	adopted map[uint64]Key
	plain   [privateBytes]byte
}

// NewVerifier returns a Verifier with no keys yet.
func NewVerifier(protocol uint64, entropy io.Reader) *Verifier {
	v := &Verifier{protocol: protocol, adopted: map[uint64]Key{}}
	Fill(entropy, v.secret[:])
	return v
}

// SetKeys replaces the keys that tokens may be sealed with. Tickets outlive it.
func (v *Verifier) SetKeys(keys ...Key) { v.ciphers = tokenCiphers(keys) }

// SetOwnKeys replaces the keys that no other server has, whose tokens may list any address.
func (v *Verifier) SetOwnKeys(keys ...Key) { v.own = tokenCiphers(keys) }

func tokenCiphers(keys []Key) (ciphers []cipher.AEAD) {
	for _, key := range keys {
		ciphers = append(ciphers, tokenCipher(key))
	}
	return ciphers
}

// Ticket mints the ticket for a handle, which must not be zero.
func (v *Verifier) Ticket(handle uint64) Ticket {
	if key, ok := v.adopted[handle]; ok {
		return Ticket{handle, key}
	}
	mac := hmac.New(sha256.New, v.secret[:])
	mac.Write(le.AppendUint64(nil, handle))
	return Ticket{Handle: handle, Key: Key(mac.Sum(nil))}
}

// Adopt honours a ticket that another process minted, until Disown.
func (v *Verifier) Adopt(t Ticket) { v.adopted[t.Handle] = t.Key }

// Disown forgets such a ticket.
func (v *Verifier) Disown(handle uint64) { delete(v.adopted, handle) }

// Verify checks a request at a time in Unix seconds.
func (v *Verifier) Verify(unix uint64, request []byte) (*Pass, error) {
	const headerEnd = 1 + len(version) + 8 + 8
	if len(request) != RequestBytes || request[0] != byte(Request) || string(request[1:1+len(version)]) != version {
		return nil, ErrMalformed
	}
	header, nonce, sealed := request[1:headerEnd], request[headerEnd:][:nonceBytes], request[headerEnd+nonceBytes:]
	if le.Uint64(header[len(version):]) != v.protocol {
		return nil, ErrElsewhere
	}
	expires := le.Uint64(header[len(version)+8:])
	if expires <= unix {
		return nil, ErrExpired
	}
	opens := func(aead cipher.AEAD) bool {
		_, err := aead.Open(v.plain[:0], nonce, sealed, header)
		return err == nil
	}
	var resumes uint64
	var audience []netip.AddrPort
	switch handle := le.Uint64(nonce); {
	case expires == resumeExpiry && handle != 0 && opens(tokenCipher(v.Ticket(handle).Key)):
		resumes = handle
	case slices.ContainsFunc(v.ciphers, opens):
		audience = v.Audience
	case !slices.ContainsFunc(v.own, opens):
		return nil, ErrForged
	}
	pass := &Pass{Resumes: resumes, expires: expires, tag: [tagBytes]byte(sealed[privateBytes-tagBytes:])}
	if !pass.read(v.plain[:]) {
		return nil, ErrMalformed
	}
	if resumes != 0 {
		pass.expires = unix + uint64(HandshakeTimeout.Seconds())
	} else if len(audience) > 0 && !slices.ContainsFunc(pass.Servers, v.answersTo) {
		return nil, ErrElsewhere
	}
	return pass, nil
}

func (v *Verifier) answersTo(server netip.AddrPort) bool {
	return slices.ContainsFunc(v.Audience, func(own netip.AddrPort) bool {
		return own.Addr().Unmap().WithZone("") == server.Addr() && own.Port() == server.Port()
	})
}
