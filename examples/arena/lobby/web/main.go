//go:build js

// Command web is the front page's matchmaker client. It offers the page a few
// actions, and hands it each status as JSON to draw.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"syscall/js"

	"github.com/tickwire/tickwire/match"
)

// arguments holds whatever any action needs.
type arguments struct {
	Name, Token, Mode, Code, Player, Match string
	Private                                bool
	match.Choice
}

type session struct {
	page     js.Value
	client   *match.Client
	stopLast context.CancelFunc
}

func main() {
	page := js.Global().Get("lobbyPage")
	s := &session{page: page, client: &match.Client{URL: page.Get("matchmaker").String()}, stopLast: func() {}}
	page.Call("start", js.FuncOf(func(_ js.Value, args []js.Value) any {
		action, input, done := args[0].String(), args[1].String(), args[2]
		go func() { // a callback from the browser must not block
			result, err := s.do(context.Background(), action, input)
			done.Invoke(encode(result), describe(err))
		}()
		return nil
	}))
	select {}
}

func (s *session) do(ctx context.Context, action, input string) (any, error) {
	var a arguments
	if err := json.Unmarshal([]byte(input), &a); err != nil {
		return nil, err
	}
	switch c := s.client; action {
	case "login":
		return s.login(ctx, a)
	case "rename":
		return s.rename(ctx, a.Name)
	case "queue":
		return c.Queue(ctx, match.Request{Mode: a.Mode})
	case "cancel":
		return nil, c.Cancel(ctx)
	case "lobbies":
		return c.Lobbies(ctx, match.LobbyFilter{})
	case "create":
		return c.CreateLobby(ctx, match.LobbySettings{Name: a.Name, Mode: a.Mode, Private: a.Private})
	case "join":
		return c.JoinLobby(ctx, a.Code)
	case "choose":
		return c.Choose(ctx, a.Choice)
	case "kick":
		return c.Kick(ctx, a.Player)
	case "start":
		return nil, c.StartLobby(ctx)
	case "leave":
		return nil, c.LeaveLobby(ctx)
	case "quit":
		return nil, c.Leave(ctx, a.Match)
	case "standing":
		return c.Standing(ctx, a.Mode, "")
	case "leaderboard":
		return c.Leaderboard(ctx, a.Mode, 0, 8)
	case "history":
		return c.History(ctx, "", "")
	}
	return nil, errors.New("no such action")
}

// login keeps the guest of a token that still works, and otherwise makes one.
func (s *session) login(ctx context.Context, a arguments) (login match.Login, err error) {
	c := &match.Client{URL: s.client.URL, Token: a.Token}
	if a.Token != "" {
		var status match.Status
		status, err = c.Status(ctx)
		login = match.Login{Player: status.Player, Token: a.Token}
	}
	if a.Token == "" || errors.Is(err, match.ErrUnauthorized) {
		login, err = c.Guest(ctx, a.Name)
	}
	if err == nil {
		s.follow(ctx, c)
	}
	return login, err
}

// rename works on a copy, since other calls may be using the client.
func (s *session) rename(ctx context.Context, name string) (match.Login, error) {
	c := *s.client
	login, err := c.Rename(ctx, name)
	if err == nil {
		s.follow(ctx, &c)
	}
	return login, err
}

// follow makes c the page's client, and sends the page its statuses.
func (s *session) follow(ctx context.Context, c *match.Client) {
	s.stopLast()
	s.client = c
	ctx, s.stopLast = context.WithCancel(ctx)
	go func() {
		for status, err := range c.Watch(ctx) {
			if ctx.Err() == nil {
				s.page.Call("update", encode(status), describe(err))
			}
		}
	}()
}

func encode(v any) string {
	data, _ := json.Marshal(v) // it came from JSON
	return string(data)
}

func describe(err error) string {
	var refusal *match.Error
	switch {
	case errors.Is(err, match.ErrUnavailable):
		return "the server did not answer"
	case errors.As(err, &refusal):
		return refusal.Message
	case err != nil:
		return err.Error()
	}
	return ""
}
