package host

import "context"

// A browser has no signals.

func stopRequestOf(context.Context) stopRequest { return byProgram }
func onSignal(func()) (cancel func())           { return func() {} }

func deferSIGTERM(ctx context.Context, serve func(context.Context) error) error { return serve(ctx) }
