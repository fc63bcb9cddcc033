//go:build !tickwire_nomatchmaker

package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/boundary"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/match"
)

// maxPending is how many of a matchmaker's calls may be under way, or unread, at once.
const maxPending = 256

// matchmaker is one player's client of the matchmaker, for logins, queues, lobbies and ratings.
type matchmaker struct {
	url  string
	life context.Context
	end  context.CancelFunc
	// pending has the calls that are under way, by tag, and unread counts those that have
	// finished since the last Update.
	pending map[uint64]context.CancelFunc
	unread  int

	watching atomic.Bool
	statuses chan watched

	mu    sync.Mutex
	token string
}

type watched struct {
	status match.Status
	err    error
}

// matchAccess lets one player into one match.
type matchAccess struct {
	// Grant is for a match on a server, in JSON. Give it to Connect.
	Grant string
	// Invitation is for a match between peers. Give it to AcceptMatch.
	Invitation *invite.Invitation
}

type (
	matchParam    = struct{ MatchID string }
	requestParam  = struct{ Request match.Request }
	settingsParam = struct{ Settings match.LobbySettings }
)

// Matchmaker is the part that talks to a matchmaker.
func Matchmaker() Part {
	return Part{func(l *Library) {
		l.codes = append(l.codes, matchErrors()...)
		c := l.addClass("Matchmaker", func(o *boundary.Object) { o.Value.(*matchmaker).end() }, "engine.matchmaker", "engine.matchmakers", "match.Client")
		constructor(c, "OpenMatchmaker", matchmakers{}.OpenMatchmaker)
		update(c, (*matchmaker).Update)
		c.add("Abort", "", reflect.TypeFor[none](), reflect.TypeFor[none](), func(call *boundary.Call) error {
			call.Value.(*matchmaker).Abort(call.Arg)
			return nil
		}).Arg = "Tag" // bindings know that it follows Update
		action(c, "Close", (*matchmaker).Close)
		action(c, "SetToken", (*matchmaker).SetToken)
		async(c, "Guest", (*matchmaker).Guest)
		async(c, "Watch", (*matchmaker).Watch)
		async(c, "Access", (*matchmaker).Access)
		addQueueCalls(c)
		addLobbyCalls(c)
		addRecordCalls(c)
	}}
}

func addQueueCalls(c class) {
	async(c, "Info", noParams((*match.Client).Info))
	async(c, "MeasurePings", noParams((*match.Client).MeasurePings))
	async(c, "Status", noParams((*match.Client).Status))
	async(c, "Wait", noParams((*match.Client).Wait))
	async(c, "Queue", func(m *matchmaker, ctx context.Context, p *requestParam) (match.Ticket, error) {
		return m.client().Queue(ctx, p.Request)
	})
	async(c, "Play", func(m *matchmaker, ctx context.Context, p *requestParam) (match.Match, error) {
		return m.client().Play(ctx, p.Request)
	})
	async(c, "Cancel", func(m *matchmaker, ctx context.Context, _ *none) (none, error) { return none{}, m.client().Cancel(ctx) })
	async(c, "Leave", func(m *matchmaker, ctx context.Context, p *matchParam) (none, error) {
		return none{}, m.client().Leave(ctx, p.MatchID)
	})
	async(c, "WaitEnd", func(m *matchmaker, ctx context.Context, p *matchParam) (match.Match, error) {
		return m.client().WaitEnd(ctx, p.MatchID)
	})
}

func addLobbyCalls(c class) {
	async(c, "CreateLobby", func(m *matchmaker, ctx context.Context, p *settingsParam) (match.Lobby, error) {
		return m.client().CreateLobby(ctx, p.Settings)
	})
	async(c, "ChangeLobby", func(m *matchmaker, ctx context.Context, p *settingsParam) (match.Lobby, error) {
		return m.client().ChangeLobby(ctx, p.Settings)
	})
	async(c, "Lobbies", func(m *matchmaker, ctx context.Context, p *struct{ Filter match.LobbyFilter }) (match.Lobbies, error) {
		return m.client().Lobbies(ctx, p.Filter)
	})
	async(c, "JoinLobby", func(m *matchmaker, ctx context.Context, p *struct{ Code string }) (match.Lobby, error) {
		return m.client().JoinLobby(ctx, p.Code)
	})
	async(c, "Choose", func(m *matchmaker, ctx context.Context, p *struct{ Choice match.Choice }) (match.Lobby, error) {
		return m.client().Choose(ctx, p.Choice)
	})
	async(c, "Kick", func(m *matchmaker, ctx context.Context, p *struct{ Player string }) (match.Lobby, error) {
		return m.client().Kick(ctx, p.Player)
	})
	async(c, "LeaveLobby", func(m *matchmaker, ctx context.Context, _ *none) (none, error) {
		return none{}, m.client().LeaveLobby(ctx)
	})
	async(c, "StartLobby", func(m *matchmaker, ctx context.Context, _ *none) (none, error) {
		return none{}, m.client().StartLobby(ctx)
	})
}

func addRecordCalls(c class) {
	type reportParams = struct {
		MatchID string
		Result  match.Result
	}
	type pageParams = struct {
		Mode          string
		Offset, Limit int32
	}
	async(c, "Match", func(m *matchmaker, ctx context.Context, p *matchParam) (match.Match, error) {
		return m.client().Match(ctx, p.MatchID)
	})
	async(c, "Report", func(m *matchmaker, ctx context.Context, p *reportParams) (match.Match, error) {
		return m.client().Report(ctx, p.MatchID, p.Result)
	})
	async(c, "History", func(m *matchmaker, ctx context.Context, p *struct{ Player, Before string }) (match.History, error) {
		return m.client().History(ctx, p.Player, p.Before)
	})
	async(c, "Standing", func(m *matchmaker, ctx context.Context, p *struct{ Mode, Player string }) (match.Standing, error) {
		return m.client().Standing(ctx, p.Mode, p.Player)
	})
	async(c, "Leaderboard", func(m *matchmaker, ctx context.Context, p *pageParams) (match.Leaderboard, error) {
		return m.client().Leaderboard(ctx, p.Mode, int(p.Offset), int(p.Limit))
	})
}

func matchErrors() []knownError {
	return []knownError{
		{match.ErrUnauthorized, boundary.Unauthorized},
		{match.ErrForbidden, boundary.Forbidden},
		{match.ErrNotFound, boundary.NotFound},
		{match.ErrBusy, boundary.Busy},
		{match.ErrConflict, boundary.Conflict},
		{match.ErrFull, boundary.Full},
		{match.ErrNotReady, boundary.NotReady},
		{match.ErrCooldown, boundary.Cooldown},
		{match.ErrNoServer, boundary.NoServer},
		{match.ErrTooLarge, boundary.TooLarge},
		{match.ErrRateLimited, boundary.RateLimited},
		{match.ErrUnavailable, boundary.Unavailable},
		{match.ErrDropped, boundary.Dropped},
	}
}

func noParams[R any](ask func(*match.Client, context.Context) (R, error)) func(*matchmaker, context.Context, *none) (R, error) {
	return func(m *matchmaker, ctx context.Context, _ *none) (R, error) { return ask(m.client(), ctx) }
}

// async adds a method that runs on a goroutine of its own, and the event that has its outcome.
func async[P, R any](c class, name string, run func(*matchmaker, context.Context, *P) (R, error)) {
	reply := &boundary.Event{Name: name, Value: c.layoutOf(reflect.TypeFor[R]())}
	c.Events = append(c.Events, reply)
	c.add(name, boundary.Async, reflect.TypeFor[P](), reflect.TypeFor[none](), func(call *boundary.Call) error {
		var params P
		if call.In != nil {
			params = *(*P)(call.In)
		}
		return call.Value.(*matchmaker).start(call, reply, func(m *matchmaker, ctx context.Context) (unsafe.Pointer, error) {
			result, err := run(m, ctx, &params)
			return unsafe.Pointer(&result), err
		})
	}).Arg = "Tag"
}

func (m *matchmaker) start(call *boundary.Call, reply *boundary.Event, run func(*matchmaker, context.Context) (unsafe.Pointer, error)) error {
	object, tag := call.Object, call.Arg
	switch {
	case m.life.Err() != nil:
		return fmt.Errorf("matchmaker: the client is closed: %w", m.life.Err())
	case m.pending[tag] != nil:
		return fmt.Errorf("matchmaker: tag %d is that of a call that is still under way", tag)
	case len(m.pending)+m.unread >= maxPending:
		return fmt.Errorf("matchmaker: %d calls are under way or unread: %w", maxPending, tickwire.ErrQueueFull)
	}
	ctx, cancel := context.WithCancel(m.life)
	m.pending[tag] = cancel
	go func() {
		defer cancel()
		result, err := run(m, ctx)
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
		object.Do(func() {
			delete(m.pending, tag)
			m.unread++
			object.Queue(reply, tag, result, err)
		})
	}()
	return nil
}

func (m *matchmaker) client() *match.Client {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &match.Client{URL: m.url, Token: m.token}
}

// matchmakers makes them.
type matchmakers struct{}

// OpenMatchmaker returns a client of the matchmaker at a URL. The token is the player's login,
// which may be empty until Guest or SetToken.
func (matchmakers) OpenMatchmaker(p *struct{ URL, Token string }) (*matchmaker, error) {
	if p.URL == "" {
		return nil, errors.New("matchmaker: the URL is empty")
	}
	m := &matchmaker{url: p.URL, token: p.Token, pending: map[uint64]context.CancelFunc{}, statuses: make(chan watched, 1)}
	m.life, m.end = context.WithCancel(context.Background())
	return m, nil
}

// Update reports the calls that have finished.
func (m *matchmaker) Update(*none) error {
	m.unread = 0
	return nil
}

// Abort gives up the call with a tag, which then ends as cancelled.
func (m *matchmaker) Abort(tag uint64) {
	if cancel := m.pending[tag]; cancel != nil {
		cancel()
	}
}

// Close gives up every call, and stops watching.
func (m *matchmaker) Close(*none) error {
	m.end()
	return nil
}

// SetToken replaces the player's login, as when it is about to expire.
func (m *matchmaker) SetToken(p *struct{ Token string }) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.token = p.Token
	return nil
}

// Guest makes a new guest, and logs in as them. Keep the token to keep the guest's ratings.
func (m *matchmaker) Guest(ctx context.Context, p *struct{ Name string }) (match.Login, error) {
	login, err := m.client().Guest(ctx, p.Name)
	if err != nil {
		return login, err
	}
	return login, m.SetToken(&struct{ Token string }{login.Token})
}

// Watch waits for a status that it has not yet returned, so call it in a loop. From the first
// call until Close, the player's ticket and lobby are kept from expiring.
func (m *matchmaker) Watch(ctx context.Context, _ *none) (match.Status, error) {
	if m.watching.CompareAndSwap(false, true) {
		go m.watch()
	}
	select {
	case next := <-m.statuses:
		if next.err != nil {
			m.watching.Store(false)
		}
		return next.status, next.err
	case <-ctx.Done():
		return match.Status{}, ctx.Err()
	}
}

// watch keeps only the newest status, since each is whole. An error is its last.
func (m *matchmaker) watch() {
	client := &match.Client{URL: m.url, TokenFunc: func(context.Context) (string, error) { return m.client().Token, nil }}
	for status, err := range client.Watch(m.life) {
		select {
		case <-m.statuses:
		default:
		}
		m.statuses <- watched{status, err}
	}
}

// Access returns fresh means for the player to enter their match.
func (m *matchmaker) Access(ctx context.Context, p *matchParam) (matchAccess, error) {
	access, err := m.client().Access(ctx, p.MatchID)
	if err != nil || access.Grant == nil {
		return matchAccess{Invitation: access.Invitation}, err
	}
	grant, err := json.Marshal(access.Grant)
	return matchAccess{Grant: string(grant)}, err
}
