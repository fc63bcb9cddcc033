package match

import (
	"context"
	"net/url"
	"strconv"
)

// LobbyState is what a lobby's members are doing.
type LobbyState string

// The states of a Lobby. It is open again after each match.
const (
	LobbyOpen     LobbyState = "open"
	LobbyQueued   LobbyState = "queued"
	LobbyStarting LobbyState = "starting"
	LobbyPlaying  LobbyState = "playing"
)

// LobbySettings is what a lobby's owner chooses.
type LobbySettings struct {
	Name string `json:"name,omitempty"`
	// Mode defaults to the matchmaker's first.
	Mode string `json:"mode,omitempty"`
	// Private keeps the lobby out of lists, so that it takes the code to join.
	Private bool `json:"private,omitempty"`
	// Capacity defaults to what a match of the mode holds.
	Capacity int `json:"capacity,omitempty"`
	// Region defaults to the one where the worst ping of a member is least.
	Region string `json:"region,omitempty"`
	// Pool is as in Request. The match gets a server that hosts it.
	Pool string `json:"pool,omitempty"`
	// Tags are the game's own, such as the map. The match gets a copy.
	Tags map[string]string `json:"tags,omitempty"`
}

// Lobby is a group of players. They can start a match among themselves, or
// queue together as a party.
type Lobby struct {
	Code string `json:"code"`
	LobbySettings
	State LobbyState `json:"state"`
	Owner string     `json:"owner"`
	// Members are in the order in which they joined.
	Members []Member `json:"members"`
}

// Member is a player in a lobby.
type Member struct {
	Player
	Choice
}

// Choice is what each member of a lobby sets for themselves.
type Choice struct {
	// Ready is cleared when the settings change, and after a match.
	Ready bool `json:"ready,omitempty"`
	// Team counts from 0. Members without one are placed to even the teams out.
	Team  *int  `json:"team,omitempty"`
	Pings Pings `json:"pings,omitempty"`
}

// LobbyFilter selects public lobbies that are open and have room.
type LobbyFilter struct {
	Mode, Region, Pool string
	// Name matches any part of a lobby's name, in any letter case.
	Name string
	// Tags must all be present and equal.
	Tags map[string]string
	// After is the Next of the page before.
	After string
	Limit int
}

// Lobbies is a page of lobbies.
type Lobbies struct {
	Lobbies []Lobby `json:"lobbies"`
	// Next, if set, continues the list, even after a page that is short or empty.
	Next string `json:"next,omitempty"`
}

// CreateLobby makes a lobby with the player as its owner. Stay in it with Watch.
func (c *Client) CreateLobby(ctx context.Context, settings LobbySettings) (Lobby, error) {
	return call[Lobby](ctx, c, "POST", "/v1/lobbies", settings)
}

// Lobbies lists public lobbies.
func (c *Client) Lobbies(ctx context.Context, f LobbyFilter) (Lobbies, error) {
	query := url.Values{"mode": {f.Mode}, "region": {f.Region}, "pool": {f.Pool}, "name": {f.Name}, "after": {f.After}, "limit": {strconv.Itoa(f.Limit)}}
	for key, value := range f.Tags {
		query.Add("tag", key+"="+value)
	}
	return call[Lobbies](ctx, c, "GET", "/v1/lobbies?"+query.Encode(), nil)
}

// JoinLobby joins by a code as a person typed it, in any letter case.
func (c *Client) JoinLobby(ctx context.Context, code string) (Lobby, error) {
	return call[Lobby](ctx, c, "PUT", "/v1/me/lobby", map[string]string{"code": code})
}

// LeaveLobby leaves. If the owner leaves, the longest-standing member takes over.
func (c *Client) LeaveLobby(ctx context.Context) error {
	return send(ctx, c, "DELETE", "/v1/me/lobby", nil)
}

// Choose replaces the player's own readiness, team and pings in the lobby.
func (c *Client) Choose(ctx context.Context, choice Choice) (Lobby, error) {
	return call[Lobby](ctx, c, "PUT", "/v1/me/lobby/choice", choice)
}

// ChangeLobby replaces the settings. It is for the owner.
func (c *Client) ChangeLobby(ctx context.Context, settings LobbySettings) (Lobby, error) {
	return call[Lobby](ctx, c, "PUT", "/v1/me/lobby/settings", settings)
}

// Kick removes a member, who cannot come back. It is for the owner.
func (c *Client) Kick(ctx context.Context, player string) (Lobby, error) {
	return call[Lobby](ctx, c, "POST", "/v1/me/lobby/kick", map[string]string{"player": player})
}

// StartLobby starts a match among the members. It is for the owner, once every
// other member is ready.
func (c *Client) StartLobby(ctx context.Context) error {
	return send(ctx, c, "POST", "/v1/me/lobby/start", nil)
}
