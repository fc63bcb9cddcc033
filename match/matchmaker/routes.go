package matchmaker

import (
	"context"
	"net/http"
	"reflect"

	"github.com/tickwire/tickwire/match"
)

// role is who may use a route.
type role uint8

const (
	anyone role = iota
	players
	servers
)

// route is one operation. The handler and the OpenAPI description are both made
// from the table of these, so they cannot differ.
type route struct {
	pattern string
	role    role
	name    string
	summary string
	query   []string
	operation
}

type operation struct {
	in, out reflect.Type
	stream  bool
	serve   func(*Service, http.ResponseWriter, *http.Request, *caller) error
}

// none is the body of a request or a response that has nothing to say.
type none struct{}

// handler is the shape of a method expression of Service.
type handler[In, Out any] = func(*Service, context.Context, *caller, In) (Out, error)

func writing[In, Out any](rule func(*txn, *caller, In) (Out, error)) handler[In, Out] {
	return within((*Service).update, rule)
}

func reading[In, Out any](rule func(*txn, *caller, In) (Out, error)) handler[In, Out] {
	return within((*Service).view, rule)
}

func within[In, Out any](transact func(*Service, context.Context, func(*txn) error) error, rule func(*txn, *caller, In) (Out, error)) handler[In, Out] {
	return func(s *Service, ctx context.Context, c *caller, in In) (out Out, err error) {
		err = transact(s, ctx, func(t *txn) (err error) {
			out, err = rule(t, c, in)
			return err
		})
		return out, err
	}
}

func writes[In, Out any](rule func(*txn, *caller, In) (Out, error)) operation {
	return answers(writing(rule))
}

func reads[Out any](rule func(*txn, *caller, none) (Out, error)) operation {
	return answers(reading(rule))
}

func (s *Service) touchedStatus(ctx context.Context, c *caller, _ none) (match.Status, error) {
	if err := s.touch(ctx, c.player.ID); err != nil {
		return match.Status{}, err
	}
	status, err := reading((*txn).status)(s, ctx, c, none{})
	if err != nil || status.Ticket == nil || !status.Ticket.Paused {
		return status, err
	}
	return writing((*txn).resumedStatus)(s, ctx, c, none{})
}

func routes() []route {
	const server = "/v1/servers/{server}"
	const hosted = server + "/matches/{match}"
	return []route{
		{"GET /v1/info", anyone, "getInfo", "List the modes and regions.", nil, reads((*txn).info)},
		{"POST /v1/guests", anyone, "createGuest", "Get a login without an account, where that is switched on.", nil, answers((*Service).newGuest)},
		{"GET /v1/leaderboard", anyone, "getLeaderboard", "List the best players of a mode.", []string{"mode", "offset", "limit"}, reads((*txn).leaderboard)},

		{"GET /v1/me", players, "getStatus", "Get your ticket, lobby and match, keep them from expiring, and resume a paused ticket.", nil, answers((*Service).touchedStatus)},
		{"GET /v1/me/events", players, "watchStatus", "Follow your status. The stream ends every few seconds; opening it again keeps your ticket and lobby from expiring.", nil, streams((*txn).status)},
		{"PUT /v1/me/name", players, "renameGuest", "As a guest who is in no queue, lobby or match, get a login with a new name and the same id.", nil, writes((*txn).renameGuest)},
		{"PUT /v1/me/ticket", players, "queue", "Queue alone, or as a party if you own a lobby. A repeat returns the same ticket.", nil, writes((*txn).queue)},
		{"DELETE /v1/me/ticket", players, "cancel", "Give up your ticket. After a success, no match comes of it.", nil, writes((*txn).cancel)},

		{"GET /v1/lobbies", players, "listLobbies", "List the public lobbies that are open and have room.", []string{"mode", "region", "pool", "name", "tag", "after", "limit"}, reads((*txn).listLobbies)},
		{"POST /v1/lobbies", players, "createLobby", "Make a lobby that you own.", nil, writes((*txn).createLobby)},
		{"PUT /v1/me/lobby", players, "joinLobby", "Join a lobby by its code.", nil, writes((*txn).joinLobby)},
		{"DELETE /v1/me/lobby", players, "leaveLobby", "Leave your lobby.", nil, writes((*txn).leaveLobby)},
		{"PUT /v1/me/lobby/choice", players, "choose", "Replace your readiness, team and pings.", nil, writes((*txn).choose)},
		{"PUT /v1/me/lobby/settings", players, "changeLobby", "As the owner, replace the settings. Members must then say again that they are ready.", nil, writes((*txn).changeLobby)},
		{"POST /v1/me/lobby/kick", players, "kick", "As the owner, remove a member for good.", nil, writes((*txn).kick)},
		{"POST /v1/me/lobby/start", players, "startLobby", "As the owner, start a match once the others are ready.", nil, answers((*Service).startLobby)},

		{"GET /v1/matches/{match}", players, "getMatch", "Get the public record of a match.", nil, reads((*txn).getMatch)},
		{"GET /v1/matches/{match}/access", players, "getAccess", "Get fresh connect tokens, or a relay ticket and join code, for your match.", nil, answers((*Service).accessAndArrive)},
		{"POST /v1/matches/{match}/grant", players, "getGrant", "Get fresh connect tokens for your hosted match, as a bare grant.", nil, reads((*txn).grant)},
		{"DELETE /v1/matches/{match}/access", players, "leaveMatch", "Quit a match. You still share your team's result.", nil, writes((*txn).leaveMatch)},
		{"PUT /v1/matches/{match}/report", players, "reportAsPeer", "Report a peer match, which counts once every player has said the same.", nil, writes((*txn).reportAsPeer)},
		{"GET /v1/history", players, "getHistory", "List a player's matches, newest first.", []string{"player", "before", "limit"}, reads((*txn).history)},
		{"GET /v1/standing", players, "getStanding", "Get a player's rating and rank.", []string{"mode", "player"}, reads((*txn).standing)},

		{"PUT " + server, servers, "heartbeat", "Register, or stay registered, and report load.", nil, answers((*Service).heartbeat)},
		{"DELETE " + server, servers, "deregister", "Leave the fleet, abandoning any match that remains.", nil, writes((*txn).deregister)},
		{"GET " + server + "/events", servers, "watchAssignments", "Follow the server's matches. The stream ends every few seconds.", nil, streams((*txn).assignments)},
		{"GET " + hosted, servers, "getAssignment", "Get a match of the server's, or one that an allocator gave it.", nil, reads((*txn).getServersMatch)},
		{"PUT " + hosted, servers, "accept", "Say that the match's room is open, which lets the players in. For a match that is being played, say that its room is now here.", nil, writes((*txn).accept)},
		{"DELETE " + hosted, servers, "decline", "Give a match up. If it was starting, its tickets wait again. If it was only offered, it plays on.", nil, writes((*txn).decline)},
		{"POST " + hosted + "/release", servers, "release", "Say that the match's room has stopped here, which passes it to the server that it was offered to.", nil, writes((*txn).releaseMatch)},
		{"PUT " + hosted + "/attendance", servers, "reportAttendance", "Say who never came, before any result. Only the first report counts.", nil, writes((*txn).reportAttendance)},
		{"PUT " + hosted + "/roster", servers, "setRoster", "Report players who left, and ask for replacements.", nil, writes((*txn).setRoster)},
		{"PUT " + hosted + "/result", servers, "reportAsServer", "End a match. Ratings change once, however often this is repeated.", nil, writes((*txn).reportAsServer)},

		{"GET /healthz", anyone, "health", "Check that the service can write to its database.", nil, answers((*Service).checkHealth)},
	}
}
