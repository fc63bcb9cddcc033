package secure

import "bytes"

// Stage is how far a client's handshake has come.
type Stage uint8

// The stages.
const (
	Requesting Stage = iota
	Responding
	Connected
	Refused
)

// Client is the client's end of one connection. Its owner keeps the time: it
// decides when to repeat a packet and when to give up.
type Client struct {
	*Sealer   // nil until the challenge
	token     *Token
	opener    *Opener
	stage     Stage
	challenge []byte
}

// NewClient starts a handshake. Any number of clients may share a token.
func NewClient(t *Token) *Client {
	return &Client{token: t, opener: NewOpener(t.Protocol, t.Down)}
}

// Stage reports the handshake's progress.
func (c *Client) Stage() Stage { return c.stage }

// Prompt appends the packet that the stage calls for: a request, a response or
// a keep-alive.
func (c *Client) Prompt(dst []byte) []byte {
	switch c.stage {
	case Requesting:
		dst = c.token.appendHeader(append(dst, byte(Request)))
		return append(append(dst, c.token.Nonce[:]...), c.token.Sealed[:]...)
	case Responding:
		// A repeat has the same nonce and the same bytes, which gives nothing away.
		t := c.token
		return NewSealer(t.Protocol, t.Up).sealAt(dst, topHalf|sequenceFor(t.Up, c.challenge), Response, c.challenge)
	}
	return c.Seal(dst, KeepAlive, nil)
}

// Receive decrypts a packet in place, and moves the handshake on. It returns
// ErrStray for an authentic packet that the stage has no use for.
func (c *Client) Receive(packet []byte) (Packet, error) {
	p, err := c.open(packet)
	switch {
	case err != nil:
		return p, err
	case c.stage == Connected && p.Kind >= KeepAlive:
	case c.stage < Connected && p.Kind == Denied:
		c.stage = Refused
	case c.stage == Requesting && p.Kind == Challenge:
		c.stage = Responding
		c.challenge = bytes.Clone(p.Body)
		c.Sealer = derivedSealer(c.token.Protocol, c.token.Up, c.challenge)
		c.opener = derivedOpener(c.token.Protocol, c.token.Down, c.challenge)
	case c.stage == Responding && (p.Kind == KeepAlive || p.Kind == Payload): // the answer to an early hello
		c.stage = Connected
		c.token, c.challenge = nil, nil
	default:
		return Packet{}, ErrStray
	}
	return p, nil
}

// open learns from the first keep-alive whether the server knows only the standard.
func (c *Client) open(packet []byte) (Packet, error) {
	if c.stage != Responding || KindOf(packet) != KeepAlive {
		return c.opener.Open(packet)
	}
	standard := NewOpener(c.token.Protocol, c.token.Down)
	p, err := standard.Open(bytes.Clone(packet))
	if err != nil {
		return c.opener.Open(packet)
	}
	c.opener = standard
	c.Sealer = standardSealer(c.token.Protocol, c.token.Up, c.challenge)
	return p, nil
}
