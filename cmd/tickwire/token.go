package main

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/token"
)

func init() {
	register(&command{
		name:    "token",
		summary: "mint a grant: a connect token for each way to reach a server",
		example: "tickwire token --key server.key --server game.example.com:7777 --player ada --json",
		run:     runToken,
	})
}

func runToken(_ context.Context, in *invocation) error {
	var minter token.Minter
	var claims token.Claims
	keyFile := in.flags.String("key", "", "the key `FILE` that keygen made")
	in.flags.Func("server", "an `ENDPOINT` as clients reach it: host:port, or a ws, wss or https URL; repeat for more, best first", func(text string) error {
		e, err := token.ParseEndpoint(text)
		minter.Endpoints = append(minter.Endpoints, e)
		return err
	})
	in.flags.Func("cert-hash", "pin the https --server just before to a certificate's SHA-256, in `HEX`", func(text string) error {
		return pinLastEndpoint(minter.Endpoints, text)
	})
	in.flags.StringVar(&claims.Player, "player", "", "the player's lasting `ID`; without one, a guest")
	in.flags.StringVar(&claims.Room, "room", "", "the `NAME` of the room to join")
	roles := in.flags.String("roles", "player", "a `LIST` of player, spectator, admin and custom0 to custom23")
	data := in.flags.String("data", "", "`TEXT` for the game")
	in.flags.DurationVar(&minter.Lifetime, "lifetime", token.DefaultLifetime, "how long the client has to connect")
	in.flags.Uint64Var(&minter.ProtocolID, "protocol-id", 0, "the server's netcode protocol `ID`, if it is not Tickwire's")
	raw := in.flags.String("raw", "", "also write the first token's 2,048 bytes to a `FILE`, for other netcode clients")
	asJSON := in.jsonFlag()
	_, err := in.parse(0, 0)
	switch {
	case err != nil:
		return err
	case *keyFile == "":
		return usagef("missing --key FILE; make one with \"tickwire keygen FILE\"")
	case len(minter.Endpoints) == 0:
		return usagef("missing --server, the address that clients will reach")
	case minter.Lifetime <= 0:
		return usagef("--lifetime must be positive")
	}
	claims.Data = []byte(*data)
	if claims.Roles, err = token.ParseRole(*roles); err != nil {
		return usageError{err}
	}
	keys, err := token.LoadKeys(*keyFile)
	if err != nil {
		return err
	}
	minter.Key = keys[0]
	grant, err := minter.Mint(claims)
	if err != nil {
		return usageError{err}
	}
	if *raw != "" {
		if err := writeRawToken(*raw, grant.Endpoints[0].Token); err != nil {
			return err
		}
	}
	if *asJSON {
		return in.report(grant, true)
	}
	table := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "transport\taddress\ttoken")
	for _, e := range grant.Endpoints {
		fmt.Fprintf(table, "%s\t%s\t%s\n", e.Transport, e.Address, base64.StdEncoding.EncodeToString(e.Token))
	}
	return table.Flush()
}

func pinLastEndpoint(endpoints []token.Endpoint, text string) error {
	if len(endpoints) == 0 || endpoints[len(endpoints)-1].Transport != token.WebTransport {
		return errors.New("it must follow a --server with an https URL")
	}
	hash, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(text), ":", ""))
	if err != nil || len(hash) != sha256.Size {
		return errors.New("a SHA-256 hash is 64 hex digits")
	}
	last := &endpoints[len(endpoints)-1]
	last.CertHashes = append(last.CertHashes, hash)
	return nil
}

func writeRawToken(path string, connectToken []byte) error {
	if _, err := token.LoadKeys(path); err == nil {
		return fmt.Errorf("%s is a key file; give --raw another name", path)
	}
	return private.WriteFile(path, connectToken)
}
