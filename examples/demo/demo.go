//go:build !js

// Package demo has what "tickwire demo" shares with the quick start. It links no SQL, QUIC
// or Prometheus, since a newcomer would wait for those to compile.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os/exec"
	"runtime"

	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/token"
)

// Greeting is how a demo leads its user to the game.
type Greeting struct {
	// Page is the path to play at.
	Page string
	// Open opens that page in a browser.
	Open bool
	// Out gets the addresses.
	Out io.Writer
	Log *slog.Logger
}

// Serve adds a debugger to a server, says where to play, and serves until ctx ends.
func Serve(ctx context.Context, s *host.Server, g Greeting) error {
	debug := debugger.New(func(room string) host.Source {
		return s.Local(token.Claims{Player: "debugger", Room: room, Roles: token.Admin})
	})
	defer debug.Close()
	s.Handle("/debug/", http.StripPrefix("/debug", debug))
	fmt.Fprintf(g.Out, "\n  Play at %s\n\n  The debugger is at %s\n\n", s.URL()+g.Page, s.LoginURL("/debug/"))
	if g.Open {
		OpenBrowser(s.LoginURL(g.Page), g.Log)
	}
	return s.Serve(ctx)
}

// OpenBrowser shows a page in the user's browser, and returns at once.
func OpenBrowser(url string, log *slog.Logger) {
	browser := exec.Command("xdg-open", url)
	switch runtime.GOOS {
	case "darwin":
		browser = exec.Command("open", url)
	case "windows":
		browser = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	go func() {
		if err := browser.Run(); err != nil {
			log.Info("could not open a browser, so open the page yourself", "err", err)
		}
	}()
}
