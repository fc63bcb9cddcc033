//go:build !js

package host

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// stopRequestOf reads the cause that signal.NotifyContext gives, whose type is unexported.
func stopRequestOf(ctx context.Context) stopRequest {
	cause := context.Cause(ctx)
	switch {
	case cause == nil:
	case cause.Error() == os.Interrupt.String()+" signal received":
		return byInterrupt
	case cause.Error() == syscall.SIGTERM.String()+" signal received":
		return byTerminate
	}
	return byProgram
}

// onSignal calls f at the next interrupt or SIGTERM, unless that comes after cancel.
func onSignal(f func()) (cancel func()) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	forget := context.AfterFunc(ctx, func() {
		stop()
		f()
	})
	return func() {
		forget()
		stop()
	}
}

// deferSIGTERM holds that signal back until serve has returned, and then lets it do what
// it would have done: as a rule, end the process.
func deferSIGTERM(ctx context.Context, serve func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	err := serve(ctx)
	stop()
	if stopRequestOf(ctx) != byTerminate {
		return err
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Signal(syscall.SIGTERM) // Windows cannot, and ends the process itself
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	return err
}
