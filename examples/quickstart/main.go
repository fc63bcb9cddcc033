//go:build !js

// Command quickstart is the quickest way from a clone to a game:
//
//	go run ./examples/quickstart
//
// It builds the arena's server and its page side by side, shows how far they are, and runs
// the server with its own arguments. Nothing shows until it has itself been compiled, so it
// imports little: not even fmt.
package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const module = "github.com/tickwire/tickwire"

// plumbing is much of the server's code and none of its ticks, so it is compiled without
// optimisation.
var plumbing = []string{
	"net/...", "crypto/...", "vendor/...", "math/big", "regexp/...", "encoding/json", "encoding/asn1", "mime/...",
	"github.com/golang-jwt/...", "github.com/MicahParks/...",
	module + "/match/...", module + "/debugger", module + "/rollback", module + "/internal/membership",
}

func main() {
	err := run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode()) // the server has said why
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		say("quickstart: " + err.Error())
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "tickwire-quickstart-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	program := filepath.Join(scratch, "arena.exe") // Windows needs the suffix

	say("Building the arena. The first time takes about a minute.")
	server := &build{name: "server", args: append(serverFlags(), "-o", program, module+"/examples/quickstart/server")}
	// The server links the page itself, and will find these in Go's cache.
	page := &build{name: "page", args: []string{module + "/examples/arena", module + "/host"}, env: []string{"GOOS=js", "GOARCH=wasm"}}
	if err := runBuilds(ctx, server, page); err != nil {
		return err
	}
	cmd := command(ctx, program, os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// serverFlags leave out the C compiler and debugging information. They spare the packages of
// this program, which Go has just compiled in its usual way.
func serverFlags() []string {
	flags := []string{"-ldflags=-s -w"}
	if strings.Contains(os.Getenv("GOFLAGS"), "-gcflags") {
		return flags // the cache is full of packages built with those
	}
	flags = append(flags, "-tags=netgo", "-gcflags=github.com/...=-dwarf=false", "-gcflags=golang.org/...=-dwarf=false")
	for _, pattern := range plumbing {
		flags = append(flags, "-gcflags="+pattern+"=-dwarf=false -N -l")
	}
	return flags
}

// command lets a program clean up when ctx ends.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 15 * time.Second
	return cmd
}

func say(line string) { _, _ = os.Stderr.WriteString(line + "\n") }
