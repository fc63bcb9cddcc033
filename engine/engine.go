// Package engine is the Go side of the libraries that "tickwire bind" builds, through which an
// engine in TypeScript, C# or C plays a game. Only the main package that the command generates
// imports it, and the two change together. See docs/engines.md.
package engine

import (
	"context"
	"errors"
	"reflect"
	"unsafe"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/boundary"
)

// Library is a game's side of the boundary. It is safe for concurrent use.
type Library struct {
	core  *boundary.Library
	codes []knownError
	game  *tickwire.Game // nil without a Client
	err   error
}

// Part is one kind of thing that an engine can open, such as a client.
type Part struct{ add func(*Library) }

// New returns a library of some parts. Describe reports any mistake in them.
func New(parts ...Part) *Library {
	l := &Library{core: boundary.NewLibrary()}
	l.core.Explain = l.explain
	for _, part := range parts {
		part.add(l)
	}
	l.codes = append(l.codes, commonErrors()...)
	if err := l.core.Finish(); l.err == nil {
		l.err = err
	}
	return l
}

// Export returns the library's one C function, as docs/protocol/engines.md describes it. grow
// gives a buffer a new block of at least a size, and reports whether it could.
func (l *Library) Export(grow func(buffer unsafe.Pointer, size uintptr) bool) func(handle, method uint32, arg uint64, in unsafe.Pointer, inSize uintptr, out, message unsafe.Pointer) int32 {
	l.core.Grow = func(b *boundary.Buffer, size uintptr) bool { return grow(unsafe.Pointer(b), size) }
	return func(handle, method uint32, arg uint64, in unsafe.Pointer, inSize uintptr, out, message unsafe.Pointer) int32 {
		return int32(l.core.Call(boundary.Request{
			Handle: handle, Method: method, Arg: arg, In: in, InSize: inSize,
			Out: (*boundary.Buffer)(out), Error: (*boundary.Message)(message),
		}))
	}
}

// inside returns the unexported field of type T in one of package tickwire's handles, or nil. It
// lets the core be reached with no trace in that package's API.
func inside[T any](handle any) *T {
	v := reflect.ValueOf(handle)
	for v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct && v.Elem().NumField() > 0 {
		for i := range v.Elem().NumField() {
			if field := v.Elem().Field(i); field.Type() == reflect.TypeFor[T]() {
				return (*T)(field.Addr().UnsafePointer())
			}
		}
		// The handles of a single and a grid hold another.
		if v = v.Elem().Field(0); v.Kind() == reflect.Struct {
			v = v.Addr()
		}
	}
	return nil
}

type knownError struct {
	err  error
	code boundary.Code
}

// commonErrors has Undelivered before Left, since an error that matches one matches both.
func commonErrors() []knownError {
	return []knownError{
		{tickwire.ErrUndelivered, boundary.Undelivered},
		{tickwire.ErrLeft, boundary.Left},
		{tickwire.ErrTimeout, boundary.Timeout},
		{tickwire.ErrNoAnswer, boundary.NoAnswer},
		{tickwire.ErrNoGrant, boundary.NoGrant},
		{tickwire.ErrNoPath, boundary.NoPath},
		{tickwire.ErrTokenExpired, boundary.TokenExpired},
		{tickwire.ErrFull, boundary.Full},
		{tickwire.ErrVersionMismatch, boundary.VersionMismatch},
		{tickwire.ErrRefused, boundary.Refused},
		{tickwire.ErrKicked, boundary.Kicked},
		{tickwire.ErrShutdown, boundary.Shutdown},
		{tickwire.ErrSuperseded, boundary.Superseded},
		{tickwire.ErrNoSuchRoom, boundary.NoSuchRoom},
		{tickwire.ErrRoomFailed, boundary.RoomFailed},
		{tickwire.ErrTransferred, boundary.Transferred},
		{tickwire.ErrProtocol, boundary.Protocol},
		{tickwire.ErrTooLarge, boundary.TooLarge},
		{tickwire.ErrQueueFull, boundary.QueueFull},
		{tickwire.ErrRateLimited, boundary.RateLimited},
		{tickwire.ErrNotConnected, boundary.NotConnected},
		{tickwire.ErrUnsupported, boundary.Unsupported},
		{tickwire.ErrForbidden, boundary.Forbidden},
		{tickwire.ErrOutOfRange, boundary.OutOfRange},
		{tickwire.ErrNoReply, boundary.NoReply},
		{tickwire.ErrRejected, boundary.Rejected},
		{context.Canceled, boundary.Cancelled},
	}
}

func (l *Library) explain(err error) boundary.Failure {
	failure := boundary.Failure{Code: boundary.Invalid, Message: err.Error(), Reason: tickwire.ReasonText(err)}
	for _, known := range l.codes {
		if errors.Is(err, known.err) {
			failure.Code = known.code
			break
		}
	}
	return failure
}
