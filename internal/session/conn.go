package session

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

const (
	// helloTimeout is how long a connection may last without a session.
	helloTimeout = 10 * time.Second
	// goodbyeTimeout is how long a goodbye is repeated without an answer.
	goodbyeTimeout = 2 * time.Second
	// spareConnections, on top of two for each session, leaves a full server room
	// to say that it is full.
	spareConnections = 1024
)

// conn is one netcode connection on the server. It waits for a hello, then
// carries a session, and then perhaps repeats a goodbye.
type conn struct {
	remote   Remote
	clientID uint64
	resumes  uint64
	user     *[token.UserBytes]byte // until the hello
	opener   *secure.Opener
	// While there is a session, its lock guards these two.
	sealer *secure.Sealer
	sent   time.Duration

	session  *session
	goodbye  []byte
	forwards *parking      // if that says where its session has gone
	deadline time.Duration // applies while there is no session
	gone     bool
}

func (g *Gate) request(from Remote, current *conn, packet []byte) error {
	pass, err := g.verifier.Verify(g.unix(), packet)
	if err != nil {
		return err
	}
	if p := g.parked[pass.Resumes]; p != nil && p.notice == nil {
		return secure.ErrStray // an answer would tell the client that its session is over
	}
	// Some transports give a returning client the address that it had before.
	if current != nil && current.goodbye == nil && !current.session.yieldsTo(pass) {
		return secure.ErrStray
	}
	if pass.Resumes == 0 && g.clientIDs[pass.ClientID] {
		return secure.ErrSpent
	}
	if pass.Resumes == 0 {
		if g.defersJoins() {
			return secure.ErrLimited
		}
		g.joiningUntil = g.now + joinTime
	}
	reply, err := g.listener.Challenge(g.packet, g.now, from, pass, func() bool { return g.limiter.allow(g.now, from) })
	if err != nil {
		return err
	}
	if g.crowded() {
		g.listener.Abandon(from)
		g.stats.Denied++
		reply = g.listener.Deny(g.packet, pass)
	}
	countSent(&g.stats.Traffic, reply)
	g.write(reply, from)
	return nil
}

func (g *Gate) crowded() bool { return (len(g.byRemote)-spareConnections)/2 >= g.cfg.MaxSessions }

func (g *Gate) accept(from Remote, current *conn, packet []byte) error {
	if current == nil && g.crowded() {
		denial, err := g.listener.DenyResponse(g.packet, from, packet)
		if err == nil {
			g.stats.Denied++
			countSent(&g.stats.Traffic, denial)
			g.write(denial, from)
		}
		return err
	}
	accepted, err := g.listener.Accept(from, packet)
	if err != nil {
		return err
	}
	if accepted.Resumes == 0 && g.clientIDs[accepted.ClientID] {
		return secure.ErrSpent
	}
	if current != nil {
		g.forget(current)
	}
	c := &conn{
		remote: from, clientID: accepted.ClientID, resumes: accepted.Resumes, user: &accepted.User,
		opener: accepted.Opener, sealer: accepted.Sealer, deadline: g.now + helloTimeout,
	}
	if c.resumes == 0 {
		g.clientIDs[c.clientID] = true
	}
	g.byRemote[from], g.conns = c, append(g.conns, c)
	g.stats.Handshakes++
	g.send(c, secure.KeepAlive, nil)
	if accepted.Early != nil {
		return g.open(g.now, c, accepted.Early)
	}
	return nil
}

// open handles a packet on an established connection.
func (g *Gate) open(at time.Duration, c *conn, packet []byte) error {
	p, err := c.opener.Open(packet)
	if err != nil {
		return err
	}
	s := c.session
	switch {
	case p.Kind == secure.Response && s != nil && s.welcome.restorable: // its hello did not wait
		return nil
	case p.Kind == secure.Response && s == nil && c.goodbye == nil:
		g.send(c, secure.KeepAlive, nil) // the first one was lost
		return nil
	case p.Kind < secure.KeepAlive:
		return secure.ErrStray
	case p.Kind == secure.Disconnect:
		g.hangUp(c)
		if s != nil {
			g.lose(s, drive.Goodbye{Reason: drive.Left})
		} else if c.forwards != nil {
			c.forwards.told = true
		}
		return nil
	case s != nil:
		s.countArrival(packet)
		return g.deliver(at, s, p)
	case c.goodbye != nil || p.Kind == secure.KeepAlive:
		return nil
	case p.Body[0] != kindHello:
		return secure.ErrStray
	}
	h, ok := parseHello(p.Body)
	if !ok {
		return secure.ErrMalformed
	}
	return g.greet(c, h)
}

// claims runs the decoder, which may be the game's and is given hostile bytes.
func (g *Gate) claims(c *conn) (claims token.Claims, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the decoder panicked: %v", cause)
		}
	}()
	return g.cfg.Decoder(c.clientID, *c.user)
}

func (g *Gate) send(c *conn, kind secure.Kind, body []byte) {
	if c.session != nil {
		if packet, to := c.session.sealControl(g.packet, g.now, kind, body); packet != nil {
			g.write(packet, to)
		}
		return
	}
	packet := c.sealer.Seal(g.packet, kind, body)
	c.sent = g.now
	countSent(&g.stats.Traffic, packet)
	g.write(packet, c.remote)
}

func (g *Gate) write(packet []byte, to Remote) {
	if g.output != nil {
		g.output(packet, to)
	} else {
		to.Socket.WriteTo(packet, to)
	}
}

// sayGoodbye repeats a reason on a connection that has no session, until the
// client disconnects. netcode's own denial and disconnect cannot carry one.
func (g *Gate) sayGoodbye(c *conn, why drive.Goodbye) {
	g.repeat(c, appendGoodbye(nil, why))
}

func (g *Gate) repeat(c *conn, goodbye []byte) {
	c.goodbye, c.deadline = goodbye, g.now+goodbyeTimeout
	g.send(c, secure.Payload, c.goodbye)
}

func (g *Gate) tendConn(c *conn) {
	switch {
	case c.gone || c.session != nil:
	case g.now >= c.deadline:
		if c.goodbye == nil {
			g.stats.HelloTimeouts++
		}
		g.disconnect(c)
	case c.goodbye != nil && g.now-c.sent >= repeatInterval:
		g.send(c, secure.Payload, c.goodbye)
	case g.now-c.sent >= keepAliveInterval:
		g.send(c, secure.KeepAlive, nil)
	}
}

func (g *Gate) disconnect(c *conn) {
	for range disconnectRepeats {
		g.send(c, secure.Disconnect, nil)
	}
	g.hangUp(c)
}

func (g *Gate) hangUp(c *conn) {
	g.forget(c)
	c.remote.Socket.Hangup(c.remote)
}

func (g *Gate) forget(c *conn) {
	if c.session != nil {
		c.session.attach(nil)
	}
	c.gone = true
	delete(g.byRemote, c.remote)
	if c.resumes == 0 {
		delete(g.clientIDs, c.clientID)
	}
}
