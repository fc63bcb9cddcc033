package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

const (
	colyseus        = "Colyseus"
	colyseusVersion = "5.0.34"
)

//go:embed peers/colyseus.mjs
var colyseusScript []byte

// colyseusResult is for one tick: the server's time, the part of that in the driver's own
// interest scan, and the bytes to each client.
type colyseusResult struct{ Micros, Interest, Bytes float64 }

func runColyseus(ctx context.Context, s settings, sc scene) (result colyseusResult, err error) {
	script, err := installColyseus(ctx, s.peerDir)
	if err != nil {
		return result, err
	}
	trace, err := sc.trace()
	if err != nil {
		return result, err
	}
	cmd := exec.CommandContext(ctx, "node", script,
		fmt.Sprint(sc.walkers), fmt.Sprint(sc.clients), fmt.Sprint(sc.radius), fmt.Sprint(int(sc.warmUp.Seconds()*swarmRate)))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(trace), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(out, &result)
	return result, err
}

// installFailure is kept so that a machine with no registry tries only once.
var installFailure error

func installColyseus(ctx context.Context, dir string) (script string, err error) {
	if _, err := exec.LookPath("node"); err != nil {
		return "", fmt.Errorf("%w: install Node.js and npm", errMissing)
	}
	dir = filepath.Join(dir, "colyseus-"+colyseusVersion)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, "node_modules/@colyseus/schema/package.json")); err != nil && installFailure == nil {
		install := exec.CommandContext(ctx, "npm", "install", "--prefix", dir, "--no-package-lock", "--no-audit", "--no-fund",
			"--ignore-scripts", "@colyseus/schema@"+colyseusVersion)
		install.Stderr = os.Stderr
		if err := install.Run(); err != nil {
			installFailure = fmt.Errorf("%w: npm install: %w", errMissing, err)
		}
	}
	if installFailure != nil {
		return "", installFailure
	}
	script = filepath.Join(dir, "colyseus.mjs")
	return script, os.WriteFile(script, colyseusScript, 0o644)
}

// trace is every walker on every tick, as six little-endian uint16 each, in wire units.
func (sc scene) trace() (trace []byte, err error) {
	codec, err := wire.Compile[swarm.Walker]()
	if err != nil {
		return nil, err
	}
	room, _, err := sc.newRoom()
	if err != nil {
		return nil, err
	}
	room.OnTick(func(step *tickwire.Step) {
		for _, walker := range swarm.Walkers.All(step) {
			w, crouch := *walker, 0
			if codec.Quantize(&w); w.Crouch {
				crouch = 1
			}
			heading := int(math.Round(float64(w.Heading)*128/math.Pi)) & 255
			for _, v := range [...]int{int(w.X * 64), int(w.Y * 64), heading, int(w.Health), int(w.Weapon), crouch} {
				trace = binary.LittleEndian.AppendUint16(trace, uint16(v))
			}
		}
	})
	world := sim.New(sim.Config{Seed: sc.seed})
	if err := world.AddRoom("", room); err != nil {
		return nil, err
	}
	world.Run(sc.warmUp + sc.measured)
	return trace, world.Close()
}
