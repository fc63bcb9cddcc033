package outside

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
)

var errorType = reflect.TypeFor[error]()

// claimedErrors are those that other errors match through an Is method, without wrapping them.
var claimedErrors = []error{
	fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, errors.ErrUnsupported, context.Canceled, context.DeadlineExceeded,
}

// recordedError is an error in a playback. errors.Is finds in it what it found in the original.
type recordedError struct {
	Text    string
	Matches []string
}

func (e *recordedError) Error() string { return e.Text }

func (e *recordedError) Is(target error) bool { return slices.Contains(e.Matches, identify(target)) }

func identify(err error) string { return fmt.Sprintf("%T %v", err, err) }

func recordError(err error) *recordedError {
	e := &recordedError{Text: fmt.Sprint(err)}
	e.addChain(err)
	for _, claimed := range claimedErrors {
		if errors.Is(err, claimed) {
			e.Matches = append(e.Matches, identify(claimed))
		}
	}
	return e
}

func (e *recordedError) addChain(err error) {
	if err == nil {
		return
	}
	e.Matches = append(e.Matches, identify(err))
	e.addChain(errors.Unwrap(err))
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			e.addChain(inner)
		}
	}
}
