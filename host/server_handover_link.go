//go:build !js

package host

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/flynn/noise"

	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

// This file is the link between the two servers of a handover: a WebSocket with Noise inside. Its
// key is in their store, so whoever can ask for a room could already read it.

const (
	handoverPath = "/tickwire/handover"
	linkKeyName  = session.ReservedPrefix + "handover-key"
	linkPrologue = "tickwire handover 1"
	// linkTimeout bounds each write to a link.
	linkTimeout = 5 * time.Second
	// keyReadInterval keeps strangers from loading the store.
	keyReadInterval = 50 * time.Millisecond
	// A stranger may send maxGreeting bytes, and a server maxSignal.
	maxGreeting, maxSignal = 1 << 10, 16 << 20
	// maxUnsent is more signals than a side ever sends.
	maxUnsent = 8
)

var (
	errOtherStore = errors.New("it refused this server's key; give both servers the same Config.Store")
	errReplaced   = errors.New("that server has been replaced")
)

// linkKey is the secret that a store's servers share.
type linkKey struct {
	mu     sync.Mutex
	key    []byte
	err    error
	readAt time.Time
}

// read returns the key as the store has had it since the call. With create it makes one if there is none.
func (k *linkKey) read(ctx context.Context, store save.Store, create bool) ([]byte, error) {
	asked := time.Now()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.readAt.After(asked) && (k.err == nil || !create) {
		return k.key, k.err
	}
	time.Sleep(time.Until(k.readAt.Add(keyReadInterval)))
	k.readAt = time.Now()
	records, err := store.Read(ctx, linkKeyName)
	if create && errors.Is(err, fs.ErrNotExist) {
		records = [][]byte{[]byte(rand.Text() + rand.Text())}
		err = store.Write(ctx, linkKeyName, records[0])
	}
	if k.key, k.err = nil, err; err == nil {
		sum := sha256.Sum256(records[0])
		k.key = sum[:]
	}
	return k.key, k.err
}

// linkMessage is a signal, with what only real servers need.
type linkMessage struct {
	session.Signal
	// Port is the giver's, and Keys open the grants that it has minted for itself alone.
	Port uint16   `json:"port,omitempty"`
	Keys []string `json:"keys,omitempty"`
}

// link is a session.Link.
type link struct {
	conn    *websocket.Conn
	out, in *noise.CipherState
	// port and keys go with each signal.
	port   uint16
	keys   token.Keys
	unsent chan session.Signal
	// ended gets the outcome, once.
	ended chan error
}

// openingTimeout bounds the opening of a link.
func (cfg *Config) openingTimeout() time.Duration { return max(linkTimeout, cfg.Timeout) }

// linkClient checks no certificate. Noise authenticates the server, whose certificate need not name the
// address that its fleet uses.
func linkClient() *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
}

func (s *Server) dialLink(ctx context.Context, to *url.URL) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.openingTimeout())
	defer cancel()
	key, err := s.web.linkKey.read(ctx, s.cfg.Store, true)
	if err != nil {
		return nil, err
	}
	conn, response, err := websocket.Dial(ctx, to.String(), &websocket.DialOptions{HTTPClient: linkClient()})
	if response != nil && response.StatusCode == http.StatusGone {
		return nil, errReplaced
	}
	if err != nil {
		return nil, err
	}
	l, err := openLink(ctx, conn, key, true)
	if websocket.CloseStatus(err) == websocket.StatusPolicyViolation {
		err = errOtherStore
	}
	return l, err
}

func openLink(ctx context.Context, conn *websocket.Conn, key []byte, initiator bool) (*link, error) {
	l := &link{conn: conn, unsent: make(chan session.Signal, maxUnsent), ended: make(chan error, 1)}
	conn.SetReadLimit(maxGreeting)
	handshake, err := noise.NewHandshakeState(noise.Config{
		CipherSuite: noise.NewCipherSuite(noise.DH25519, noise.CipherChaChaPoly, noise.HashSHA256),
		Pattern:     noise.HandshakeNN, Initiator: initiator, Prologue: []byte(linkPrologue), PresharedKey: key,
	})
	for writing := initiator; err == nil && l.out == nil; writing = !writing {
		var message []byte
		if writing {
			if message, l.out, l.in, err = handshake.WriteMessage(nil, nil); err == nil {
				err = conn.Write(ctx, websocket.MessageBinary, message)
			}
		} else if _, message, err = conn.Read(ctx); err == nil {
			_, l.out, l.in, err = handshake.ReadMessage(nil, message)
		}
	}
	if err != nil {
		_ = conn.Close(websocket.StatusPolicyViolation, "")
		return nil, err
	}
	if !initiator {
		l.out, l.in = l.in, l.out
	}
	return l, nil
}

func (l *link) Send(s session.Signal) { l.unsent <- s }

func (l *link) End(err error) {
	close(l.unsent)
	l.ended <- err
}

func (l *link) read(ctx context.Context) (m linkMessage, err error) {
	_, sealed, err := l.conn.Read(ctx)
	if err != nil {
		return m, fmt.Errorf("the link to the other server broke: %w", err)
	}
	plain, err := l.in.Decrypt(nil, nil, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &m)
	}
	return m, err
}

func (l *link) write(s session.Signal) error {
	m := linkMessage{Signal: s, Port: l.port}
	for _, key := range l.keys {
		m.Keys = append(m.Keys, key.Hex())
	}
	plain, err := json.Marshal(m)
	if err != nil {
		return err
	}
	sealed, err := l.out.Encrypt(nil, nil, plain)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), linkTimeout)
	defer cancel()
	return l.conn.Write(ctx, websocket.MessageBinary, sealed)
}

// carry passes messages both ways until the side has ended, and returns how it did.
func (l *link) carry(receive func(linkMessage), broken func(error)) error {
	l.conn.SetReadLimit(maxSignal)
	go func() {
		for {
			m, err := l.read(context.Background())
			if err != nil {
				broken(err)
				return
			}
			receive(m)
		}
	}()
	for s := range l.unsent {
		if l.write(s) != nil {
			_ = l.conn.CloseNow() // which the reader reports
		}
	}
	go l.conn.Close(websocket.StatusNormalClosure, "")
	return <-l.ended
}
