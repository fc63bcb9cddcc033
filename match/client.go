package match

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/token"
)

// Client is one player's client. Its methods block, and are safe for concurrent
// use; in a browser, call them from a goroutine and not from a callback. Calls
// that are safe to repeat are retried a few times.
type Client struct {
	// URL is where the matchmaker is mounted, as in "https://play.example.com".
	URL string
	// Token is the player's JWT.
	Token string
	// TokenFunc replaces Token for logins that expire. It is asked before each request.
	TokenFunc func(context.Context) (string, error)
	// Transport replaces net/http, or fetch in a browser.
	Transport Transport
}

const guestsPath = "/v1/guests"

// Guest makes a new guest, and sets Token to their login. It must not be called
// at the same time as another method.
func (c *Client) Guest(ctx context.Context, name string) (Login, error) {
	login, err := call[Login](ctx, c, "POST", guestsPath, map[string]string{"name": name})
	if err == nil {
		c.Token = login.Token
	}
	return login, err
}

// Rename gives a guest another name, and sets Token to a login that carries it. They keep
// their id, ratings and history. It fails with ErrBusy in a queue, a lobby or a match, and
// must not be called at the same time as another method.
func (c *Client) Rename(ctx context.Context, name string) (Login, error) {
	login, err := call[Login](ctx, c, "PUT", "/v1/me/name", map[string]string{"name": name})
	if err == nil {
		c.Token = login.Token
	}
	return login, err
}

// Info lists the modes and regions. It needs no login.
func (c *Client) Info(ctx context.Context) (Info, error) {
	return call[Info](ctx, c, "GET", "/v1/info", nil)
}

// Status returns what the player is doing.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, "GET", "/v1/me", nil)
}

// Watch yields the status now, and again whenever it changes. It keeps the
// player's ticket and lobby from expiring, and reconnects by itself. It ends
// with an error when ctx does, or when the login is refused.
func (c *Client) Watch(ctx context.Context) iter.Seq2[Status, error] {
	return func(yield func(Status, error) bool) {
		for status, err := range c.observe(ctx) {
			if status.Ticket != nil && status.Ticket.Paused {
				c.resume(ctx)
			}
			if !yield(status, err) {
				return
			}
		}
	}
}

// observe is Watch for a caller who would not notice a ticket.
func (c *Client) observe(ctx context.Context) iter.Seq2[Status, error] {
	return watch[Status](ctx, c, "/v1/me/events")
}

// resume outlasts an outage, as Watch does. Asking for the status resumes a ticket.
func (c *Client) resume(ctx context.Context) {
	for {
		if _, err := c.Status(ctx); !Temporary(err) {
			return
		}
	}
}

// Queue takes a ticket, for the whole party if the player owns a lobby. Asking
// again returns the same ticket.
func (c *Client) Queue(ctx context.Context, request Request) (Ticket, error) {
	return call[Ticket](ctx, c, "PUT", "/v1/me/ticket", request)
}

// Cancel gives up the player's ticket. If it succeeds, no match comes of that
// ticket. It fails with ErrBusy when the match has already begun.
// Any member of a party can cancel its ticket.
func (c *Client) Cancel(ctx context.Context) error {
	return send(ctx, c, "DELETE", "/v1/me/ticket", nil)
}

// Play queues and waits for a match, and cancels the ticket if ctx ends first.
// A player who is already in a match, as after a crash, gets that one.
func (c *Client) Play(ctx context.Context, request Request) (Match, error) {
	_, err := c.Queue(ctx, request)
	if errors.Is(err, ErrBusy) {
		if status, _ := c.Status(ctx); status.Match != nil {
			return *status.Match, nil
		}
	}
	var m Match
	if err == nil {
		m, err = c.Wait(ctx)
	}
	if err != nil && ctx.Err() != nil {
		parting, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer stop()
		_ = c.Cancel(parting) // the ticket expires in any case
	}
	return m, err
}

// Wait waits until the player's ticket or lobby leads to a match. It fails with
// ErrDropped when the player has neither.
func (c *Client) Wait(ctx context.Context) (Match, error) {
	for status, err := range c.Watch(ctx) {
		switch {
		case err != nil:
			return Match{}, err
		case status.Match != nil:
			return *status.Match, nil
		case status.Ticket == nil && status.Lobby == nil:
			return Match{}, &Error{ErrDropped, "the player has no ticket or lobby: " + string(orCancelled(status.Notice))}
		}
	}
	return Match{}, ctx.Err()
}

func orCancelled(n Notice) Notice {
	if n == "" {
		return Cancelled
	}
	return n
}

// WaitEnd waits until a match of the player's is over, and returns its record. If it
// NeverBegan, call Play again to take up the player's place at the front of the queue.
func (c *Client) WaitEnd(ctx context.Context, id string) (Match, error) {
	for status, err := range c.observe(ctx) {
		if err != nil {
			return Match{}, err
		}
		if status.Match != nil && status.Match.ID == id {
			continue
		}
		if m, err := c.Match(ctx, id); err != nil || m.State != Playing {
			return m, err
		}
	}
	return Match{}, ctx.Err()
}

// Access returns fresh means for the player to enter their match.
func (c *Client) Access(ctx context.Context, id string) (Access, error) {
	return call[Access](ctx, c, "GET", matchPath(id)+"/access", nil)
}

// Grants returns a source of grants to a hosted match, for host.SourceFunc.
func (c *Client) Grants(id string) func(context.Context) (token.Grant, error) {
	return func(ctx context.Context) (token.Grant, error) {
		return call[token.Grant](ctx, c, "POST", matchPath(id)+"/grant", nil)
	}
}

// Leave quits a match for good, so that the player can queue again. They still
// share their team's result.
func (c *Client) Leave(ctx context.Context, id string) error {
	return send(ctx, c, "DELETE", matchPath(id)+"/access", nil)
}

// Report gives the player's word on a peer match, which counts once every
// player has said the same.
func (c *Client) Report(ctx context.Context, id string, result Result) (Match, error) {
	return call[Match](ctx, c, "PUT", matchPath(id)+"/report", result)
}

// Match returns the record of a match.
func (c *Client) Match(ctx context.Context, id string) (Match, error) {
	return call[Match](ctx, c, "GET", matchPath(id), nil)
}

// History lists a player's matches, or with no player the client's own. Before
// is empty at first, and then the Next of the page before.
func (c *Client) History(ctx context.Context, player, before string) (History, error) {
	return call[History](ctx, c, "GET", "/v1/history?"+url.Values{"player": {player}, "before": {before}}.Encode(), nil)
}

// Standing returns a player's rating and rank, or with no player the client's own.
func (c *Client) Standing(ctx context.Context, mode, player string) (Standing, error) {
	return call[Standing](ctx, c, "GET", "/v1/standing?"+url.Values{"mode": {mode}, "player": {player}}.Encode(), nil)
}

// Leaderboard lists the best players of a mode. It needs no login.
func (c *Client) Leaderboard(ctx context.Context, mode string, offset, limit int) (Leaderboard, error) {
	query := url.Values{"mode": {mode}, "offset": {strconv.Itoa(offset)}, "limit": {strconv.Itoa(limit)}}
	return call[Leaderboard](ctx, c, "GET", "/v1/leaderboard?"+query.Encode(), nil)
}

func matchPath(id string) string { return "/v1/matches/" + url.PathEscape(id) }
