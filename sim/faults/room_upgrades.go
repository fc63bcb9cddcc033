package faults

import (
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

// upgrade has a new process take the rooms over. Now and then it cannot load them, or something breaks on the way.
func (s server) upgrade() {
	run, dice := s.run, s.run.dice
	build, mishap := s.nextBuild(), pick(dice, "", "", "", "", "", "that cannot load", "that is killed", "whose link is cut", "whose old server crashes")
	config := sim.UpgradeConfig{
		Rooms: maps.Collect(s.spareRooms(build).all), SamePort: dice.oneIn(2), Delay: dice.between(time.Millisecond, pick[time.Duration](dice, 2, 80)*time.Millisecond),
	}
	if mishap == "that cannot load" {
		stranger, err := tickwire.NewRoom(tickwire.NewGame("another game"), s.rooms[0].past.config)
		if !run.must(err) {
			return
		}
		config.Rooms[pick(dice, s.rooms...).past.name] = stranger
	}
	run.inject("upgrade", "mishap", mishap, "build", build, "same_port", config.SamePort, "delay", config.Delay)
	s.begin(lossless)
	h := &handover{
		server: s, Upgrade: run.world.Upgrade(config), old: slices.Clone(s.rooms),
		toAnother: build != s.build, mishap: mishap,
	}
	if mishap != "" {
		run.report.Faults["upgrade "+mishap]++
	}
	s.later(dice.between(0, pick[time.Duration](dice, 200, 1000, 2500)*time.Millisecond), h.breakIt)
}

// handover is one upgrade.
type handover struct {
	server
	*sim.Upgrade
	old       []*watchedRoom
	toAnother bool
	mishap    string
}

func (h *handover) breakIt() {
	switch {
	case h.Done():
	case h.mishap == "that is killed":
		h.Kill()
	case h.mishap == "whose link is cut":
		h.CutLink()
		h.later(10*time.Second, func() {
			if !h.Done() {
				h.Kill()
			}
		})
	case h.mishap == "whose old server crashes":
		h.expected = lossy
		h.run.world.Crash()
		h.lose()
		h.outage(time.Second)
	}
	h.when(h.Done, h.end)
}

func (h *handover) end() {
	run, err := h.run, h.Err()
	run.trace("upgrade ended", "err", err)
	switch {
	case err == nil && h.mishap == "that cannot load":
		run.fail(Continuity, "a build that cannot load the room has taken it over")
	case err == nil:
		for _, w := range h.old {
			w.doomed = true
		}
		if run.Count("upgrades"); h.toAnother {
			run.Count("upgrades to another build")
		}
	case h.expected == lossy:
		h.restartAfter(h.downtime(), h.build)
		return
	default:
		run.Count("upgrades called off")
	}
	h.endWhenRunning(h.storeFault(), nil)
}
