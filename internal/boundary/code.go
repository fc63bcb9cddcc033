package boundary

// Code says why a call failed, or why a connection ended.
type Code int32

// The codes. A compiled engine keeps their numbers, so only append.
const (
	// OK is no error.
	OK Code = iota
	// Invalid means that an argument or an option is wrong. The message says how.
	Invalid
	// BadHandle means that the handle was freed, was never made, or is of another kind.
	BadHandle
	// WrongLibrary means that the bindings and the library are from different runs of "tickwire bind".
	WrongLibrary
	// Panic means that the game's Go code panicked. The handle can then only be freed.
	Panic
	// OutOfMemory means that there was no memory for the result.
	OutOfMemory
	// Cancelled means that the caller gave up.
	Cancelled
	// Undelivered means that closing gave up on reliable messages.
	Undelivered
	// Left means that this side closed the connection.
	Left
	// Timeout means that the other side was silent for too long.
	Timeout
	// NoAnswer means that no endpoint of the grant answered.
	NoAnswer
	// NoGrant means that the source of grants failed.
	NoGrant
	// NoPath means that no path through the NATs to another player was found.
	NoPath
	// TokenExpired means that the token ran out while connecting.
	TokenExpired
	// Full means that there is no place left.
	Full
	// VersionMismatch means that the builds cannot play together.
	VersionMismatch
	// Refused means that the game did not admit the player.
	Refused
	// Kicked means that the game removed the player.
	Kicked
	// Shutdown means that the room or the server closed.
	Shutdown
	// Superseded means that the same player connected again from elsewhere.
	Superseded
	// NoSuchRoom means that there is no such room or match.
	NoSuchRoom
	// RoomFailed means that the room's code panicked.
	RoomFailed
	// Transferred means that the player was handed to another room.
	Transferred
	// Protocol means that the other side broke the protocol.
	Protocol
	// TooLarge means that a message is over its limit.
	TooLarge
	// QueueFull means that too much is already waiting. Nothing was queued.
	QueueFull
	// RateLimited means that a message is over its rate limit. Nothing was queued.
	RateLimited
	// NotConnected means that there is no admitted connection to send on.
	NotConnected
	// Unsupported means that the other side's build lacks this type.
	Unsupported
	// Forbidden means that this player may not do that.
	Forbidden
	// OutOfRange means that a number is outside its range.
	OutOfRange
	// NoReply means that a request was not answered in time.
	NoReply
	// Rejected means that a request's handler returned an error, whose words are the reason.
	Rejected
	// Ended means that nobody is left to play with or to watch.
	Ended
	// Desync means that the peers' states came to differ.
	Desync
	// Unauthorized means that the matchmaker did not accept the login.
	Unauthorized
	// NotFound means that the matchmaker has no such thing.
	NotFound
	// Busy means that the player already has a ticket, a lobby or a match.
	Busy
	// Conflict means that the lobby or match is not in a state that allows this.
	Conflict
	// NotReady means that a member of the lobby is not ready.
	NotReady
	// Cooldown means that the player missed a match, and must wait to queue.
	Cooldown
	// NoServer means that no server or relay can take the match now.
	NoServer
	// Unavailable means that the matchmaker could not be reached.
	Unavailable
	// Dropped means that the ticket or lobby that the player was waiting on has gone.
	Dropped
)

// Failure is an error.
type Failure struct {
	// Code says what kind it is.
	Code Code
	// Message describes it for a developer.
	Message string
	// Reason is the words that the other side sent with a refusal, a kick or a rejected request.
	Reason string
}

// Error returns the message.
func (f *Failure) Error() string { return f.Message }
