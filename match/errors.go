package match

// Code is a kind of refusal. It is an error, so that callers can test for one
// with errors.Is.
type Code string

// The codes.
const (
	ErrInvalid      Code = "invalid"
	ErrUnauthorized Code = "unauthorized"
	ErrForbidden    Code = "forbidden"
	ErrNotFound     Code = "not_found"
	// ErrBusy: the player already has a ticket, a lobby or a match.
	ErrBusy Code = "busy"
	// ErrConflict: the lobby or match is not in a state that allows this.
	ErrConflict Code = "conflict"
	ErrFull     Code = "full"
	ErrNotReady Code = "not_ready"
	// ErrCooldown: the player, or one of their party, missed a match. See Status.QueueAfter.
	ErrCooldown Code = "cooldown"
	// ErrNoServer: no game server or relay can take the match now.
	ErrNoServer    Code = "no_server"
	ErrTooLarge    Code = "too_large"
	ErrRateLimited Code = "rate_limited"
	// ErrUnavailable: the matchmaker or its database could not be reached. The
	// request may or may not have taken effect.
	ErrUnavailable Code = "unavailable"
	// ErrDropped: what the client was waiting for has gone. See Status.Notice.
	ErrDropped Code = "dropped"
)

// Error returns the code.
func (c Code) Error() string { return string(c) }

// Error is a refusal from the matchmaker.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Error returns the message and the code.
func (e *Error) Error() string { return "matchmaker: " + e.Message + " (" + string(e.Code) + ")" }

// Unwrap returns the Code.
func (e *Error) Unwrap() error { return e.Code }
