package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	arenaserver "github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/frontier"
	frontierserver "github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/wire"
)

// verifiers simulates recordings again, for the games whose code this program has.
// Each returns the frames that passed and the hash that they led to.
var verifiers = map[string]func(*replay.Reader) (frames, hash uint64, err error){
	duel.Name:            verifyDuel,
	arena.Game.Name():    verifyRoom(arenaserver.Verify),
	frontier.Game.Name(): verifyRoom(frontierserver.Verify),
}

// verifyDuel also tries the first release's rules, since a recording does not say which it had.
func verifyRoom(verify func(*replay.Reader) (*tickwire.Room, error)) func(*replay.Reader) (ticks, hash uint64, err error) {
	return func(file *replay.Reader) (ticks, hash uint64, err error) {
		room, err := verify(file)
		if room == nil {
			return 0, 0, err
		}
		return room.Stats().Ticks, room.Hash(), err
	}
}

func verifyDuel(r *replay.Reader) (frames, hash uint64, err error) {
	frames, hash, err = rollback.Verify(duel.Game(), r)
	if _, differs := errors.AsType[*rollback.Desync](err); !differs {
		return frames, hash, err
	}
	if _, seekErr := r.SeekFrame(0); seekErr == nil {
		if oldFrames, oldHash, oldErr := rollback.Verify(duel.FirstRules(), r); oldErr == nil {
			return oldFrames, oldHash, nil
		}
	}
	return frames, hash, err
}

func init() {
	register(&command{
		name: "replay info", args: "FILE", summary: "describe any game's replay",
		example: "tickwire replay info duel.replay", run: withReplay(replayInfo),
	})
	register(&command{
		name: "replay verify", args: "FILE", summary: "simulate a demo game's replay again, and check its hashes",
		example: "tickwire replay verify duel.replay --json", run: withReplay(replayVerify),
	})
	register(&command{
		name: "replay inputs", args: "FILE", summary: "print the inputs of any rollback game's replay as CSV",
		example: "tickwire replay inputs duel.replay > inputs.csv", run: withReplay(replayInputs),
	})
}

// withReplay opens the file for a command. Each prints what it could read, and only
// then fails on any damage.
func withReplay(run func(in *invocation, r *replay.Reader, asJSON bool) error) func(context.Context, *invocation) error {
	return func(ctx context.Context, in *invocation) error {
		asJSON := in.jsonFlag()
		args, err := in.parse(1, 1)
		if err != nil {
			return err
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { _ = file.Close() })()
		r, err := replay.NewReader(file)
		if err == nil {
			err = run(in, r, *asJSON)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return nil
	}
}

type replayVerdict struct {
	Game     string  `json:"game"`
	Verified bool    `json:"verified"`
	Frames   uint64  `json:"frames"`
	Hash     string  `json:"hash"`
	Error    *string `json:"error"`
}

type replayDescription struct {
	Version    int                 `json:"version"`
	Kind       string              `json:"kind"`
	Game       string              `json:"game"`
	Seed       uint64              `json:"seed"`
	TickRate   int                 `json:"tick_rate"`
	Players    int                 `json:"players"`
	FirstFrame uint64              `json:"first_frame"`
	Frames     uint64              `json:"frames"`
	Seconds    float64             `json:"seconds"`
	States     uint64              `json:"states"`
	Hashes     uint64              `json:"hashed_frames"`
	Schemas    map[string][]string `json:"schemas"`
	Meta       map[string]string   `json:"meta"`
	Error      *string             `json:"error"`
}

func replayInfo(in *invocation, r *replay.Reader, asJSON bool) (damage error) {
	h := r.Header()
	info := replayDescription{
		Version: replay.Version, Kind: h.Kind, Game: h.Game, Seed: h.Seed, TickRate: h.TickRate, Players: h.Players,
		FirstFrame: h.FirstFrame, Schemas: map[string][]string{}, Meta: h.Meta,
	}
	for name, schema := range h.Schemas {
		info.Schemas[name] = fieldNames(schema)
	}
	for frame, err := range r.Frames() {
		if damage = err; err != nil {
			info.Error = new(err.Error())
			break
		}
		if info.Frames++; frame.Hashed {
			info.Hashes++
		}
		if frame.State != nil {
			info.States++
		}
	}
	if h.TickRate > 0 {
		info.Seconds = float64(100*info.Frames/uint64(h.TickRate)) / 100
	}
	return errors.Join(in.report(info, asJSON), damage)
}

func fieldNames(schema *wire.Schema) []string {
	names := []string{}
	for path := range schema.Format(wire.Row{}) {
		names = append(names, path)
	}
	return names
}

func replayVerify(in *invocation, r *replay.Reader, asJSON bool) error {
	game := r.Header().Game
	verify, ok := verifiers[game]
	if !ok {
		return fmt.Errorf("this is a recording of %q, and this program has the rules of %q only; "+
			"verify it from that game's code, as docs/replays.md shows", game, slices.Sorted(maps.Keys(verifiers)))
	}
	frames, hash, err := verify(r)
	result := replayVerdict{Game: game, Verified: err == nil, Frames: frames, Hash: fmt.Sprintf("%016x", hash)}
	if err != nil {
		result.Error = new(err.Error())
	}
	return errors.Join(in.report(result, asJSON), err)
}
