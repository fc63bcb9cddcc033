//go:build js

// Command page joins the match whose code is in its URL's fragment, through the
// relay that served it, and shows its progress to the test.
package main

import (
	"syscall/js"
	"time"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/rollback"
)

func main() {
	session, err := rollback.New(rollback.Game[int32, bool]{Name: "idle", Step: func(s *int32, _ *rollback.Frame[bool]) { *s++ }},
		rollback.Config{InputTimeout: time.Hour})
	if err != nil {
		panic(err)
	}
	window := js.Global()
	match, err := peer.Join(session, window.Get("location").Get("hash").String(), peer.Config{Timeout: time.Hour, ConnectTimeout: time.Hour})
	for ; err == nil; time.Sleep(16 * time.Millisecond) {
		err = session.Update(true)
		window.Set("transport", match.Stats().Transport)
		window.Set("confirmed", session.Confirmed())
	}
	panic(err)
}
