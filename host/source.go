package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/devsecret"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
)

// The paths that a server's HTTP side keeps for itself, besides /healthz and /tickwire/login.
const (
	GrantPath     = "/tickwire/grant"
	WebSocketPath = "/tickwire/ws"
)

// Source gives a client its grants. It is called off the game's goroutine, and may be
// called again, so it should return fresh tokens each time.
// A client that has lost a stored room for 5 s asks again, to see whether the room has moved.
type Source interface {
	Grant(ctx context.Context) (token.Grant, error)
}

// memoryDialer is the Source of a server in this process.
type memoryDialer interface{ dialMemory() transport.Transport }

// SourceFunc is a function as a Source.
type SourceFunc func(ctx context.Context) (token.Grant, error)

// Grant calls f.
func (f SourceFunc) Grant(ctx context.Context) (token.Grant, error) { return f(ctx) }

// Granted is the Source of a grant that the game already has, as from a matchmaker. It
// is enough for a whole session, since the server mints the tokens for coming back.
func Granted(grant token.Grant) Source {
	return SourceFunc(func(context.Context) (token.Grant, error) { return grant, nil })
}

// guestRoles are the roles of a development token that need no secret.
const guestRoles = token.Player | token.Spectator

// Dev is the Source that asks a server for a development token. See Config.DevTokens.
// On the server's machine, a native program proves by itself which user it runs as.
type Dev struct {
	// Addr is the server's "host:port", or its http or https URL. In a browser, empty
	// means the server that the page came from.
	Addr string
	// Room, Player and Roles are claims. By default: a new guest plays in the room "".
	Room, Player string
	Roles        token.Role
}

// DevServer returns the Source for a new guest on the development server at addr.
func DevServer(addr string) Dev { return Dev{Addr: addr} }

// String returns the URL that is asked.
func (d Dev) String() string {
	base := strings.TrimSuffix(cmp.Or(strings.TrimSpace(d.Addr), platform.DefaultServer()), "/")
	if strings.HasPrefix(base, ":") {
		base = "localhost" + base
	}
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	address := base + GrantPath + "?room=" + url.QueryEscape(d.Room) + "&player=" + url.QueryEscape(d.Player)
	if d.Roles != 0 {
		address += "&role=" + url.QueryEscape(d.Roles.String())
	}
	return address
}

// Grant implements Source.
func (d Dev) Grant(ctx context.Context) (grant token.Grant, err error) {
	header := map[string]string{"Accept": binaryGrant}
	var unproven error // which matters only if the server refuses
	if d.Player != "" || !guestRoles.Has(d.Roles) {
		var proof string
		proof, unproven = devsecret.Prove(d.String())
		if proof != "" {
			header[devsecret.Header] = proof
		}
		ctx = platform.WithCookies(ctx)
	}
	body, err := post(ctx, d.String(), header)
	if err != nil {
		return grant, errors.Join(err, unproven)
	}
	err = grant.UnmarshalBinary(body)
	return grant, err
}

// Backend is the Source that posts an empty request to the studio's own service. The
// answer is a token.Grant in JSON or binary, or the bytes of a bare netcode connect
// token. In a browser, the page's cookies go with a request to its own origin.
type Backend struct {
	URL string
	// Header is sent too, such as an Authorization.
	Header map[string]string
}

// String returns the URL.
func (b Backend) String() string { return b.URL }

// Grant implements Source.
func (b Backend) Grant(ctx context.Context) (token.Grant, error) {
	header := map[string]string{"Accept": binaryGrant + ", application/json"}
	maps.Copy(header, b.Header)
	body, err := post(ctx, b.URL, header)
	if err != nil {
		return token.Grant{}, err
	}
	grant, err := ParseGrant(body)
	if err != nil {
		return grant, fmt.Errorf("the answer is %w", err)
	}
	return grant, nil
}

const (
	binaryGrant   = "application/octet-stream"
	answerTimeout = 30 * time.Second
)

// ParseGrant reads a token.Grant in JSON or binary, or a bare netcode connect token.
func ParseGrant(body []byte) (grant token.Grant, err error) {
	switch text := strings.TrimPrefix(string(body), "\ufeff"); {
	case strings.HasPrefix(text, "NETCODE"):
		return token.FromNetcode(body)
	case strings.HasPrefix(text, "TWG"):
		err = grant.UnmarshalBinary(body)
	default:
		err = json.Unmarshal([]byte(text), &grant)
	}
	if err != nil {
		return token.Grant{}, fmt.Errorf("not a grant: %w", err)
	}
	return grant, nil
}

// tlsKey finds Dialer.TLS in the context that a Source is given.
type tlsKey struct{}

// post returns the body of a successful answer.
func post(ctx context.Context, address string, header map[string]string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	secure, _ := ctx.Value(tlsKey{}).(*TLSConfig)
	status, body, err := platform.Fetch(ctx, "POST", address, header, secure)
	shown := withoutSecrets(address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w; check the address, and that the server is running", shown, err)
	case status/100 != 2:
		words := strings.ToValidUTF8(string(body[:min(len(body), 200)]), "")
		return nil, fmt.Errorf("%s answered %d: %s", shown, status, strings.Join(strings.Fields(words), " "))
	case len(body) > platform.MaxAnswer:
		return nil, fmt.Errorf("%s answered with more than %d bytes", shown, platform.MaxAnswer)
	}
	return body, nil
}

// withoutSecrets leaves out a URL's user and query, since errors get logged.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "the source's URL"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
