//go:build !js

package main

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// The files of --state, beside a folder of rooms for each game.
const (
	pinnedFile = "webtransport.pem"
	portFile   = "webtransport.port"
)

// kept returns the path of a file in the --state folder, or "" with none.
func (d *demo) kept(name string) string {
	if d.state == "" {
		return ""
	}
	return filepath.Join(d.state, name)
}

// botContext keeps the demo's own bots in a room that is being saved, so that they are there at the next start.
func (d *demo) botContext(ctx context.Context) context.Context {
	if d.state == "" {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

// listenForWebTransport prefers the last process's port, where its players' browsers will look.
func (d *demo) listenForWebTransport(ctx context.Context, hostname string) (*webtransport.Listener, error) {
	config := webtransport.Config{PinnedFile: d.kept(pinnedFile)}
	if d.webTransport != "" {
		return webtransport.Listen(ctx, d.webTransport, config)
	}
	if port, err := os.ReadFile(d.kept(portFile)); err == nil {
		listener, err := webtransport.Listen(ctx, net.JoinHostPort(hostname, string(port)), config)
		if err == nil {
			return listener, nil
		}
		d.log.Warn("WebTransport cannot have its last port, so browsers that are playing will use WebSocket", "err", err)
	}
	listener, err := webtransport.Listen(ctx, net.JoinHostPort(hostname, "0"), config)
	if err != nil || d.state == "" {
		return listener, err
	}
	address, err := url.Parse(listener.Endpoint("localhost").Address)
	if err == nil {
		err = private.WriteFile(d.kept(portFile), []byte(address.Port()))
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
