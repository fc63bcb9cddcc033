package host

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/shaped"
)

// joinPoll is how often a blocking Dial advances a join that has heard nothing.
const joinPoll = 10 * time.Millisecond

// TLSConfig is tls.Config, except in a browser, which has no use for one.
type TLSConfig = platform.TLSConfig

// Dialer connects clients. The zero value works. Its methods are safe for concurrent
// use, and it must not be changed or copied after the first.
type Dialer struct {
	// Client configures each client.
	Client tickwire.ClientConfig
	// Net puts a simulated network, such as "rtt=100ms,loss=5%", before each client.
	// Its phases count from the first dial. Seed picks its random choices.
	Net  string
	Seed uint64
	// Only, when it is not empty, names the transports to try, such as token.WebSocket.
	Only []string
	// Transports opens endpoints by the name of their transport, besides or in place
	// of the built-in ones. The result's only far end is that endpoint.
	Transports map[string]func(context.Context, token.Endpoint) (transport.Transport, error)
	// TLS is for wss and for a Dev or Backend on https, outside a browser. By default
	// the system's roots are trusted.
	TLS *TLSConfig
	// Resume is the resume token of a client in an earlier process, whose session this
	// one takes over if it can. A browser does this by itself after a reload.
	Resume []byte
	// ConnectTimeout bounds the first connection. Timeout is the silence after which
	// the client reconnects. Their defaults are in docs/limits.md.
	ConnectTimeout, Timeout time.Duration

	once    sync.Once
	netErr  error
	network shaped.Network
}

// Dial joins a game with the default settings. See Dialer.Dial.
func Dial(ctx context.Context, game *tickwire.Game, source Source) (*tickwire.Client, error) {
	return new(Dialer).Dial(ctx, game, source)
}

// Dial connects, and waits until the room has admitted the player. The context bounds
// only that wait. From then until Close the client stays connected in the background,
// however rarely the game calls Update.
//
// In a browser, call it from main or from a goroutine. In a callback it would wait for
// ever, so use Connect there.
func (d *Dialer) Dial(ctx context.Context, game *tickwire.Game, source Source) (*tickwire.Client, error) {
	client, err := tickwire.NewClient(game, d.Client)
	if err != nil {
		return nil, err
	}
	if err := d.join(ctx, drive.Core[drive.Client](client), source); err != nil {
		return nil, err
	}
	return client, nil
}

func (d *Dialer) join(ctx context.Context, core drive.Client, source Source) error {
	l, err := d.attach(core, source)
	if err != nil {
		return err
	}
	poll := time.NewTicker(joinPoll)
	defer poll.Stop()
	for {
		admitted, err := core.Join()
		if admitted && err == nil {
			return nil
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			l.Close()
			return err
		}
		select {
		case <-ctx.Done():
		case <-l.heard:
		case <-poll.C:
		}
	}
}

// Connect starts to connect, and returns at once. Call the client's Update each frame:
// its Status says how far it is, and its Err why it failed. The error here is only for
// a mistake in the game's declarations or in the Dialer.
func (d *Dialer) Connect(game *tickwire.Game, source Source) (*tickwire.Client, error) {
	client, err := tickwire.NewClient(game, d.Client)
	if err != nil {
		return nil, err
	}
	if _, err := d.attach(drive.Core[drive.Client](client), source); err != nil {
		return nil, err
	}
	return client, nil
}

func (d *Dialer) attach(core drive.Client, source Source) (*line, error) {
	if source == nil {
		return nil, errors.New("host: the source of grants is nil; try host.DevServer")
	}
	if d.once.Do(d.startNetwork); d.netErr != nil {
		return nil, d.netErr
	}
	l := newLine(d, source)
	core.Attach(l)
	go l.run()
	return l, nil
}

func (d *Dialer) startNetwork() {
	d.network.Seed = d.Seed
	d.netErr = setNet(&d.network, d.Net)
}

// SetNet changes the simulated network for all of this Dialer's clients, while they
// play. An empty spec takes it off.
func (d *Dialer) SetNet(spec string) error {
	d.once.Do(d.startNetwork)
	return setNet(&d.network, spec)
}

// Feed returns a tickwire.BroadcastConfig.Connect. The source's grants need the broadcaster role.
func Feed(source Source) func(tickwire.ClientConfig) (*tickwire.Client, error) {
	return func(config tickwire.ClientConfig) (*tickwire.Client, error) {
		return (&Dialer{Client: config}).Connect(nil, source)
	}
}
