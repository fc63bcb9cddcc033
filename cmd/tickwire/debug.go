//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/debugger"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/text"
	"github.com/tickwire/tickwire/token"
)

// goodbyeTime lets the server hear that the debugger has left, and so undo its controls
// now and not after a timeout.
const goodbyeTime = 300 * time.Millisecond

func init() {
	register(&command{
		name:    "debug",
		summary: "open the debugger on a running server",
		example: "tickwire debug --server localhost:7777",
		run:     runDebug,
	})
}

func runDebug(ctx context.Context, in *invocation) error {
	server := in.flags.String("server", "localhost:7777", "the server's `ADDR`; with --key, any endpoint that \"tickwire token\" takes")
	listen := in.flags.String("listen", "localhost:0", "the loopback `ADDR` for the page")
	room := in.flags.String("room", "", "the `NAME` of the room to start in")
	keyFile := in.flags.String("key", "", "mint admin tokens with the server's key `FILE`, instead of asking for development tokens")
	grantFile := in.flags.String("grant", "", "use the grant in a `FILE`, from \"tickwire token --roles admin --json\"; it opens one room")
	name := in.flags.String("player", "debugger", "the `NAME` under which the server logs your controls")
	open := in.flags.Bool("open", true, "open the page in a browser")
	if _, err := in.parse(0, 0); err != nil {
		return err
	}
	source, err := debugSource(*server, *keyFile, *grantFile, *name, *room)
	if err != nil {
		return err
	}
	d := debugger.New(source)
	page, err := debugger.Listen(*listen, d)
	if errors.Is(err, debugger.ErrNotLoopback) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	defer page.Close()
	defer time.Sleep(goodbyeTime)
	defer d.Close()
	if err := d.Join(ctx, *room); err != nil && ctx.Err() == nil {
		return fmt.Errorf("joining room %q: %w\n(check --server and --room; a server that has a key needs --key or --grant)", *room, err)
	}
	in.log.Info("listening", "addr", page.Addr())
	fmt.Fprintf(in.stderr, "\n  The debugger is at %s\n\n", page.URL())
	if *open {
		in.openBrowser(page.URL())
	}
	<-ctx.Done()
	return nil
}

func debugSource(server, keyFile, grantFile, name, firstRoom string) (func(room string) host.Source, error) {
	switch {
	case keyFile != "" && grantFile != "":
		return nil, usagef("give --key or --grant, not both")
	case keyFile != "":
		endpoint, err := token.ParseEndpoint(server)
		if err != nil {
			return nil, usageError{err}
		}
		keys, err := token.LoadKeys(keyFile)
		if err != nil {
			return nil, err
		}
		minter := token.Minter{Key: keys[0], Endpoints: []token.Endpoint{endpoint}}
		return func(room string) host.Source {
			return host.SourceFunc(func(context.Context) (token.Grant, error) {
				return minter.Mint(token.Claims{Player: name, Room: room, Roles: token.Admin})
			})
		}, nil
	case grantFile != "":
		saved, err := text.ReadFile(grantFile)
		if err != nil {
			return nil, err
		}
		var grant token.Grant
		if err := json.Unmarshal(saved, &grant); err != nil {
			return nil, fmt.Errorf("%s is not a grant in JSON, as \"tickwire token --roles admin --json\" prints: %w", grantFile, err)
		}
		return func(room string) host.Source {
			return host.SourceFunc(func(context.Context) (token.Grant, error) {
				if room != firstRoom {
					return token.Grant{}, errors.New("a grant opens one room; use --key to move between them")
				}
				return grant, nil
			})
		}, nil
	}
	return func(room string) host.Source {
		return host.Dev{Addr: server, Room: room, Player: name, Roles: token.Admin}
	}, nil
}
