package secure

import (
	"crypto/cipher"
	"crypto/subtle"
	"io"
	"time"
)

// Limits of a Listener.
const (
	// HandshakeTimeout is how long a challenge waits for its response.
	HandshakeTimeout = 10 * time.Second
	// MaxPending is the most challenges that can wait at once.
	MaxPending = 8192
	// MaxRemembered is the most used tokens on record. Past it the oldest is
	// forgotten, even if it has not expired.
	MaxRemembered = 1 << 17
)

// Accepted is a finished handshake.
type Accepted struct {
	*Pass
	Sealer *Sealer
	Opener *Opener
	// Early is the packet that Hold kept, if any.
	Early []byte
}

type handshake[A comparable] struct {
	Accepted
	use       *use[A]
	challenge []byte
	deadline  time.Duration
}

// use records where a token was first presented.
type use[A comparable] struct {
	tag       [tagBytes]byte
	from      A
	expires   uint64
	connected bool
}

// Listener is the server's half of the handshake, for addresses of type A.
type Listener[A comparable] struct {
	// Forgotten counts the used tokens that MaxRemembered pushed out.
	Forgotten uint64

	protocol   uint64
	challenger cipher.AEAD
	challenges uint64
	// sequence numbers challenges and denials. They share a key with a standard
	// connection, whose numbers are in the bottom half, so these stay in the top. The
	// start is random so that two servers shown one token repeat no nonce.
	sequence uint64
	pending  map[A]*handshake[A]
	used     map[[tagBytes]byte]*use[A]
	history  []*use[A] // oldest first
}

// NewListener returns a Listener with a challenge key of its own.
func NewListener[A comparable](protocol uint64, entropy io.Reader) *Listener[A] {
	var key Key
	var start [8]byte
	Fill(entropy, key[:])
	Fill(entropy, start[:])
	return &Listener[A]{
		protocol: protocol, challenger: packetCipher(key), sequence: topHalf | le.Uint64(start[:])>>2,
		pending: map[A]*handshake[A]{}, used: map[[tagBytes]byte]*use[A]{},
	}
}

// Challenge appends the answer to a verified request. It asks allow before it
// starts a new handshake, but not when a request is only being repeated.
func (l *Listener[A]) Challenge(dst []byte, now time.Duration, from A, pass *Pass, allow func() bool) ([]byte, error) {
	// The standard lets the first address use a token again, but a standard client's
	// second connection would repeat the nonces of its first.
	if u := l.used[pass.tag]; u != nil && (u.from != from || u.connected) {
		return dst, ErrSpent
	}
	h := l.pending[from]
	if h == nil || h.tag != pass.tag {
		if len(l.pending) >= MaxPending || !allow() {
			return dst, ErrLimited
		}
		h = &handshake[A]{
			Accepted: Accepted{Pass: pass, Sealer: NewSealer(l.protocol, pass.Down), Opener: NewOpener(l.protocol, pass.Up)},
			use:      l.remember(from, pass), challenge: l.newChallenge(pass), deadline: now + HandshakeTimeout,
		}
		l.pending[from] = h
	}
	l.sequence++
	return h.Sealer.sealAt(dst, l.sequence, Challenge, h.challenge), nil
}

// Deny appends the packet that tells a client that the server is full.
func (l *Listener[A]) Deny(dst []byte, pass *Pass) []byte {
	l.sequence++
	return NewSealer(l.protocol, pass.Down).sealAt(dst, l.sequence, Denied, nil)
}

func (l *Listener[A]) newChallenge(pass *Pass) []byte {
	plain := append(le.AppendUint64(make([]byte, 0, challengeBytes), pass.ClientID), pass.User[:]...)
	nonce := le.AppendUint64(make([]byte, 4), l.challenges)
	l.challenges++
	return l.challenger.Seal(append([]byte(nil), nonce[4:]...), nonce, plain[:challengeBytes-8-tagBytes], nil)
}

func (l *Listener[A]) remember(from A, pass *Pass) *use[A] {
	if u := l.used[pass.tag]; u != nil {
		return u
	}
	if len(l.history) == MaxRemembered {
		l.forgetOldest()
		l.Forgotten++
	}
	u := &use[A]{tag: pass.tag, from: from, expires: pass.expires}
	l.used[u.tag], l.history = u, append(l.history, u)
	return u
}

func (l *Listener[A]) forgetOldest() {
	delete(l.used, l.history[0].tag)
	l.history[0], l.history = nil, l.history[1:]
}

// Awaits reports whether a challenge to this address is unanswered.
func (l *Listener[A]) Awaits(from A) bool { return l.pending[from] != nil }

// Hold keeps a small payload that has overtaken the response of a resuming client, and reports whether it did.
func (l *Listener[A]) Hold(from A, packet []byte) bool {
	const maxEarly = 32
	h, size := l.pending[from], PayloadSize(packet)
	if h == nil || h.Resumes == 0 || size == 0 || size > maxEarly {
		return false
	}
	h.Early = append(h.Early[:0], packet...)
	return true
}

// answered checks a response. It must echo the challenge of this very handshake,
// so a recording of an earlier one is of no use.
func (l *Listener[A]) answered(from A, response []byte) (h *handshake[A], derives bool, err error) {
	h = l.pending[from]
	if h == nil || KindOf(response) != Response {
		return nil, false, ErrStray
	}
	p, err := h.Opener.Open(response)
	if err != nil {
		return nil, false, err
	}
	if subtle.ConstantTimeCompare(p.Body, h.challenge) != 1 {
		return nil, false, ErrReplayed
	}
	return h, p.Sequence >= topHalf, nil
}

// DenyResponse is Deny for a server that has filled up since its challenge. The
// handshake stays, so that a denial which is lost can be repeated.
func (l *Listener[A]) DenyResponse(dst []byte, from A, response []byte) ([]byte, error) {
	h, _, err := l.answered(from, response)
	if err != nil {
		return dst, err
	}
	return l.Deny(dst, h.Pass), nil
}

// Accept finishes the handshake that a response answers.
func (l *Listener[A]) Accept(from A, response []byte) (Accepted, error) {
	h, derives, err := l.answered(from, response)
	if err != nil {
		return Accepted{}, err
	}
	h.use.connected = true
	delete(l.pending, from)
	if !derives {
		return Accepted{h.Pass, standardSealer(l.protocol, h.Down, h.challenge), h.Opener, nil}, nil
	}
	return Accepted{h.Pass, derivedSealer(l.protocol, h.Down, h.challenge), derivedOpener(l.protocol, h.Up, h.challenge), h.Early}, nil
}

// Abandon drops the handshake with an address, if there is one.
func (l *Listener[A]) Abandon(from A) { delete(l.pending, from) }

// Expire drops stale handshakes, and the records of tokens that have expired.
func (l *Listener[A]) Expire(now time.Duration, unix uint64) {
	for from, h := range l.pending {
		if now >= h.deadline {
			delete(l.pending, from)
		}
	}
	for len(l.history) > 0 && l.history[0].expires <= unix {
		l.forgetOldest()
	}
}
