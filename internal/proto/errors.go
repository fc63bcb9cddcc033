package proto

import (
	"errors"

	"github.com/tickwire/tickwire/internal/link"
)

// Why a message was not sent, or a request not answered. Package tickwire describes each.
var (
	ErrTooLarge     = link.ErrTooLarge
	ErrQueueFull    = link.ErrQueueFull
	ErrRateLimited  = errors.New("sent too often")
	ErrUndelivered  = errors.New("reliable messages may not have arrived")
	ErrNotConnected = errors.New("not connected")
	ErrUnsupported  = errors.New("the other side's build lacks this type")
	ErrForbidden    = errors.New("not allowed")
	ErrOutOfRange   = errors.New("out of range")
	ErrNoReply      = errors.New("no reply in time")
	ErrRejected     = errors.New("request rejected")
)

// Errors of saved rooms, which package tickwire describes too.
var (
	ErrOutcomeUnknown = errors.New("the room stopped before the work finished, so its outcome is unknown")
	ErrNeedsMigration = errors.New("the saved room has data that this build would lose")
)

// Rejection is the words of a request handler's error.
type Rejection string

func (r Rejection) Error() string { return ErrRejected.Error() + ": " + string(r) }

func (r Rejection) Unwrap() error { return ErrRejected }
