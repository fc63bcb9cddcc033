package secure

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
	*Sealer
	token     *Token
	opener    *Opener
	stage     Stage
	challenge [challengeBytes]byte
}

// NewClient starts a handshake. Clients that share a token must share the
// sealer for its Up key too, or they would repeat each other's nonces.
func NewClient(t *Token, up *Sealer) *Client {
	return &Client{Sealer: up, token: t, opener: NewOpener(t.Protocol, t.Down)}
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
		return c.Seal(dst, Response, c.challenge[:])
	}
	return c.Seal(dst, KeepAlive, nil)
}

// Receive decrypts a packet in place, and moves the handshake on. It returns
// ErrStray for an authentic packet that the stage has no use for.
func (c *Client) Receive(packet []byte) (Packet, error) {
	p, err := c.opener.Open(packet)
	switch {
	case err != nil:
		return p, err
	case c.stage == Connected && p.Kind >= KeepAlive:
	case c.stage < Connected && p.Kind == Denied:
		c.stage = Refused
	case c.stage == Requesting && p.Kind == Challenge:
		c.stage, c.challenge = Responding, [challengeBytes]byte(p.Body)
	case c.stage == Responding && p.Kind == KeepAlive:
		c.stage, c.token = Connected, nil
	default:
		return Packet{}, ErrStray
	}
	return p, nil
}
