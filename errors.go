package tickwire

import (
	"errors"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// Why a player was refused or disconnected. Test with errors.Is; [ReasonText] gives
// any words that came with the reason.
var (
	// ErrLeft means that the client closed the connection.
	ErrLeft error = drive.Left
	// ErrTimeout means that the other side was silent past the resume window.
	ErrTimeout error = drive.TimedOut
	// ErrNoAnswer means that no endpoint of the grant answered.
	ErrNoAnswer error = drive.NoAnswer
	// ErrNoGrant means that the source of grants failed.
	ErrNoGrant error = drive.NoGrant
	// ErrNoPath means that no path through the NATs to a player's host was found.
	ErrNoPath error = drive.NoPath
	// ErrTokenExpired means that the token ran out while connecting.
	ErrTokenExpired error = drive.TokenExpired
	// ErrFull means that the room or the server has no place left.
	ErrFull error = drive.Full
	// ErrVersionMismatch means that the builds cannot play together. The text
	// names the type that differs.
	ErrVersionMismatch error = drive.VersionMismatch
	// ErrRefused means that the game did not admit the player.
	ErrRefused error = drive.Refused
	// ErrKicked means that the game, or its policy on violations, removed the player.
	ErrKicked error = drive.Kicked
	// ErrShutdown means that the room or the server closed.
	ErrShutdown error = drive.Shutdown
	// ErrSuperseded means that the same player connected again from elsewhere.
	ErrSuperseded error = drive.Superseded
	// ErrNoSuchRoom means that the token names a room that the server does not have.
	ErrNoSuchRoom error = drive.NoSuchRoom
	// ErrRoomFailed means that the room's code panicked.
	ErrRoomFailed error = drive.RoomFailed
	// ErrTransferred means that the player was handed to another room.
	ErrTransferred error = drive.Transferred
	// ErrProtocol means that the other side broke the protocol.
	ErrProtocol error = drive.ProtocolError
)

// Why a message was not sent, or a request not answered.
var (
	// ErrTooLarge means that the encoded message is over its channel's limit.
	ErrTooLarge = proto.ErrTooLarge
	// ErrQueueFull means that the other side is not keeping up. Nothing was queued.
	ErrQueueFull = proto.ErrQueueFull
	// ErrRateLimited means that a message is over its RateLimit or the room's CommandRate.
	// Nothing was queued.
	ErrRateLimited = proto.ErrRateLimited
	// ErrUndelivered comes with ErrLeft if Close gave up on reliable messages.
	ErrUndelivered = proto.ErrUndelivered
	// ErrNotConnected means that there is no admitted connection to send on.
	ErrNotConnected = proto.ErrNotConnected
	// ErrUnsupported means that the other side's build lacks this Optional type.
	ErrUnsupported = proto.ErrUnsupported
	// ErrForbidden means that the declaration does not let this side, or this
	// client's roles, send it.
	ErrForbidden = proto.ErrForbidden
	// ErrOutOfRange means that an integer in a message is outside its range tag, or that a
	// client tried to send an infinity or NaN in a float with no range.
	ErrOutOfRange = proto.ErrOutOfRange
	// ErrNoReply means that a request was not answered within its [Timeout].
	ErrNoReply = proto.ErrNoReply
	// ErrRejected means that a request's handler returned an error, whose words
	// ReasonText gives.
	ErrRejected = proto.ErrRejected
)

// Errors of saved rooms.
var (
	// ErrOutcomeUnknown is the outcome of a [Job] that was unfinished when its room stopped. Its work
	// may have been done, so try it again with the same key.
	ErrOutcomeUnknown = proto.ErrOutcomeUnknown
	// ErrNeedsMigration means that a save has data for which this build has no place. The text names
	// it; see [MigrateFrom] and [Game.Retire].
	ErrNeedsMigration = proto.ErrNeedsMigration
)

// ErrBadParent means that one entity could not be attached to another. The text says why.
var ErrBadParent = proto.ErrBadParent

// ReasonText returns the words that the other side sent with a refusal, a kick or a
// rejected request, or "" if there were none.
func ReasonText(err error) string {
	if goodbye, ok := errors.AsType[drive.Goodbye](err); ok {
		return goodbye.Text
	}
	if rejected, ok := errors.AsType[proto.Rejection](err); ok {
		return string(rejected)
	}
	return ""
}
