package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tickwire/tickwire/token"
)

func init() {
	register(&command{
		name:    "keygen",
		args:    "[FILE]",
		summary: "make a server's key file, or take one step in rotating its keys",
		example: "tickwire keygen server.key",
		run:     runKeygen,
	})
}

type keygenReport struct {
	File    string     `json:"file"`
	Mints   token.Key  `json:"mints"`
	Accepts token.Keys `json:"accepts"`
}

func runKeygen(_ context.Context, in *invocation) error {
	add := in.flags.Bool("add", false, "rotation, step 1: add a key that servers accept, but that does not mint yet")
	promote := in.flags.Bool("promote", false, "rotation, step 2: mint with the last key in the file")
	retire := in.flags.Bool("retire", false, "rotation, step 3: delete every key but the one that mints")
	asJSON := in.jsonFlag()
	args, err := in.parse(0, 1)
	if err != nil {
		return err
	}
	rotating := *add || *promote || *retire
	switch {
	case *add && *promote || *add && *retire || *promote && *retire:
		return usagef("give one of --add, --promote and --retire, and let servers load the file in between")
	case len(args) == 0 && rotating:
		return usagef("missing the key FILE to rotate")
	case len(args) == 0 && *asJSON:
		return in.report(map[string]string{"key": token.NewKey().Hex()}, true)
	case len(args) == 0:
		_, err := in.stdout.Write(token.Keys{token.NewKey()}.Encode())
		return err
	}
	path, keys := args[0], token.Keys{token.NewKey()}
	if rotating {
		if keys, err = token.LoadKeys(path); err != nil {
			return err
		}
	} else if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists; start a rotation with --add, or name another file", path)
	}
	switch last := len(keys) - 1; {
	case *add:
		keys = append(keys, token.NewKey())
	case *promote && last == 0:
		return fmt.Errorf("%s has only one key; use --add first", path)
	case *promote:
		keys = slices.Concat(keys[last:], keys[:last])
	case *retire:
		keys = keys[:1]
	}
	if err := keys.Save(path); err != nil {
		return err
	}
	return in.report(keygenReport{path, keys[0], keys}, *asJSON)
}
