package host

import (
	"log/slog"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
)

// Config sets up a Server. The zero value is a development server.
type Config struct {
	// Open makes a room the first time that a token names it. It runs on that room's
	// own goroutine, and so at the same time as other rooms' code. Its error refuses
	// the player. Without it, only the rooms given to AddRoom exist.
	Open func(name string) (*tickwire.Room, error)

	// Store keeps each room that has RoomConfig.Saving, as in save.Folder("state"). After a crash or
	// a stop, such a room goes on once it is added or opened again, and its clients come back by
	// themselves. Serve opens those that were running. A room that is closed is deleted. The
	// keys that the server makes up are kept there too, so that its grants outlast a restart.
	Store save.Store
	// Replaces is the address of a server with the same Store, such as "localhost:7777". Serve takes
	// all its rooms over while people play, and it then exits. If a room cannot be loaded, it plays on,
	// and Serve returns why. If it has the port given to Listen, this server gets that too. If nothing
	// listens there, this server starts as usual. See docs/upgrades.md.
	// A room that was private, or from AddRoom, stays so even if this server makes it with Open.
	Replaces string

	// KeyFile is a file from "tickwire keygen". It is read again when it changes.
	KeyFile string
	// Keys takes the place of KeyFile. With neither, the server makes up a key.
	Keys token.Keys
	// ProtocolID and Decoder fit the server to the tokens of another netcode back end.
	ProtocolID uint64
	Decoder    token.Decoder
	// DevTokens says who may get a grant just by asking.
	DevTokens DevTokens
	// Advertise lists the server as clients reach it, best first, in the forms that
	// token.ParseEndpoint reads. A back end's tokens for any other address are refused.
	// By default it is the addresses that the server listens on.
	Advertise []string

	// Transports are served besides UDP and WebSocket, and closed with the server.
	Transports []transport.Transport
	// TLS turns HTTP into HTTPS and WebSocket into wss. See package certificate.
	TLS *TLSConfig
	// Origins lists the pages that may connect besides those from the server's own host
	// name, as patterns such as "*.example.com".
	Origins []string
	// TrustedProxies lists the reverse proxies whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
	// WebSocket bounds the WebSocket connections.
	WebSocket transport.Limits
	// Net puts a simulated network, such as "rtt=100ms,loss=5%", before each client.
	Net string

	// MaxSessions, MaxRooms and HandshakeRate (a second, from one address) are limits
	// whose defaults are in docs/limits.md.
	MaxSessions, MaxRooms, HandshakeRate int
	// Timeout is the silence after which a client is away: 5 s by default.
	Timeout time.Duration
	// EmptyRoomGrace is how long a room from Open outlives its last player.
	EmptyRoomGrace time.Duration
	// DrainTime is how long matches may go on once the server has been told to stop. Those in
	// the Store do not wait for it.
	// By default it is 8 s, but a development server waits only on SIGTERM. Negative
	// is no time.
	DrainTime time.Duration

	// Log is slog.Default by default.
	Log *slog.Logger
}

// DevTokens says who may get a grant over HTTP, with no back end and no login, to play
// or watch. Any other role, or a name that is in use, is only for the user who runs the
// server. On a server with a key, so is any name.
type DevTokens uint8

// The choices of DevTokens.
const (
	// DevTokensAuto is DevTokensLoopback for a development server: one that was given no
	// key, and advertises no address but loopback. For any other it is DevTokensOff.
	DevTokensAuto DevTokens = iota
	DevTokensOff
	// DevTokensLoopback serves programs and pages on this machine only.
	DevTokensLoopback
	// DevTokensAnyone also lets anyone who can reach the server play or watch.
	DevTokensAnyone
)

// Advertiser is a transport in Config.Transports that says how clients reach it, so
// that the server's own grants list it.
type Advertiser interface {
	// Endpoint is for a client that knows the server by this host name.
	Endpoint(hostname string) token.Endpoint
}
