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

const colyseus = "Colyseus"

var (
	//go:embed peers/colyseus.mjs
	swarmScript []byte
	//go:embed peers/colyseus_server.mjs
	serverScript []byte
)

// nodeDriver is a script and the npm packages that it needs, the first of which names its folder.
type nodeDriver struct {
	script   []byte
	node     int // the oldest major version that runs it
	packages []string
}

const colyseusSchema = "@colyseus/schema@5.0.34"

var (
	colyseusSwarm  = nodeDriver{swarmScript, 20, []string{colyseusSchema}}
	colyseusServer = nodeDriver{serverScript, 22, []string{
		"@colyseus/core@0.18.17", "@colyseus/ws-transport@0.18.4", "@colyseus/sdk@0.18.4", colyseusSchema, "express@5",
	}}
)

// colyseusResult is for one tick: the server's time, the part of that in the driver's own
// interest scan, and the bytes to each client.
type colyseusResult struct{ Micros, Interest, Bytes float64 }

func runColyseus(ctx context.Context, s settings, sc scene) (result colyseusResult, err error) {
	command, err := colyseusSwarm.install(ctx, s)
	if err != nil {
		return result, err
	}
	trace, err := sc.trace()
	if err != nil {
		return result, err
	}
	cmd := exec.CommandContext(ctx, command[0], command[1],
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

// install returns the command that runs the script.
func (d nodeDriver) install(ctx context.Context, s settings) (command []string, err error) {
	if s.alone {
		return nil, errMissing
	}
	var major int
	version, _ := exec.CommandContext(ctx, "node", "--version").Output() // with none, major stays 0
	_, _ = fmt.Sscanf(string(version), "v%d", &major)
	if major < d.node {
		return nil, fmt.Errorf("%w: install npm, and Node.js %d or later", errMissing, d.node)
	}
	dir := filepath.Join(s.peerDir, d.packages[0])
	script := filepath.Join(dir, "driver.mjs")
	if _, err := os.Stat(script); err != nil && installFailure == nil {
		flags := []string{"install", "--prefix", dir, "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"}
		install := exec.CommandContext(ctx, "npm", append(flags, d.packages...)...)
		install.Stderr = os.Stderr
		if err := install.Run(); err != nil {
			installFailure = fmt.Errorf("%w: npm install: %w", errMissing, err)
		}
	}
	if installFailure != nil {
		return nil, installFailure
	}
	return []string{"node", script}, os.WriteFile(script, d.script, 0o644)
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
