package workload

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/rollback"
)

// Result is the score of a run.
type Result struct {
	Seed uint64 `json:"seed"`
	// Connected counts the peers that play with another at the end. Disconnects and Resumes are
	// the most leaves, and rejoins, that one peer saw.
	Connected   int `json:"connected"`
	Disconnects int `json:"disconnects"`
	Resumes     int `json:"resumes"`
	// Largest is the largest datagram. Down and Up are one peer's UDP payload, from and to all
	// others, after the first 2 seconds.
	Largest int     `json:"largest_packet_bytes"`
	Down    float64 `json:"down_bytes_per_second"`
	Up      float64 `json:"up_bytes_per_second"`
	// InputBody is the mean of the session's part of an input packet.
	InputBody float64 `json:"input_body_bytes"`

	// Frames counts those that all confirmed, and Stalled is the mean of the ticks stalled or
	// frozen.
	Frames  uint64  `json:"frames"`
	Stalled float64 `json:"stalled_frames"`
	// RollbackP99 is the depth that 99% of rollbacks did not exceed.
	RollbackP99 int `json:"rollback_frames_p99"`

	// These are over all players, from the confirmed inputs.
	Presses      int `json:"presses"`
	PressesLost  int `json:"presses_lost"`
	CombosBroken int `json:"combos_broken"`

	// Desyncs counts reports. The rest are the first one's frame and text, and its time since the
	// fault.
	Desyncs          int      `json:"desyncs"`
	FirstDesyncFrame *uint64  `json:"first_desync_frame"`
	FirstDesync      *string  `json:"first_desync"`
	DesyncDelay      *float64 `json:"desync_delay_ms"`

	// Hashes has each peer's state after the last of Frames, and OfflineHash that of a plain loop
	// over the confirmed inputs.
	Hashes      []string `json:"hashes"`
	OfflineHash string   `json:"offline_hash"`
}

func (r *run) score() *Result {
	result := &Result{Seed: r.Seed, Frames: math.MaxUint64, Desyncs: len(r.reports)}
	var presses bridge.Score
	var depths [rollback.MaxWindow + 1]uint64
	var rollbacks, packets, bodies uint64
	for _, p := range r.peers {
		stats, traffic := p.session.Stats(), p.machine.Traffic()
		if stats.Status == rollback.Playing && slices.ContainsFunc(p.session.Players(nil), isRemote) {
			result.Connected++
		}
		result.Disconnects, result.Resumes = max(result.Disconnects, p.leaves), max(result.Resumes, p.returns)
		result.Largest = max(result.Largest, p.largest, traffic.Up.Largest)
		result.Up += float64(traffic.Up.Bytes)
		result.Down += float64(traffic.Down.Bytes)
		result.Frames = min(result.Frames, stats.Confirmed)
		result.Stalled += float64(stats.Stalled)
		for depth, count := range stats.Depths {
			depths[depth] += count
		}
		rollbacks, packets, bodies = rollbacks+stats.Rollbacks, packets+stats.InputPackets, bodies+stats.InputBytes
		presses.Add(p.polled, p.played)
	}
	peers := float64(len(r.peers))
	seconds := peers * (r.world.Now() - r.ratesFrom).Seconds()
	result.Up, result.Down = ratio(result.Up, seconds), ratio(result.Down, seconds)
	result.Stalled, result.InputBody = ratio(result.Stalled, peers), ratio(float64(bodies), float64(packets))
	result.Presses, result.PressesLost, result.CombosBroken = presses.Presses, presses.Lost, presses.Broken
	for within := depths[0]; 100*within < 99*rollbacks; within += depths[result.RollbackP99] {
		result.RollbackP99++
	}
	r.scoreHashes(result)
	return result
}

func isRemote(player rollback.PlayerInfo) bool { return player.Connected && !player.Local }

func (r *run) scoreHashes(result *Result) {
	for _, p := range r.peers {
		text := ""
		if hash, ok := p.hashes[result.Frames-1]; ok {
			text = fmt.Sprintf("%016x", hash)
		}
		result.Hashes = append(result.Hashes, text)
	}
	if hash, ok := r.runOffline(result.Frames); ok {
		result.OfflineHash = fmt.Sprintf("%016x", hash)
	}
	if len(r.reports) > 0 {
		first := r.reports[0]
		result.FirstDesyncFrame, result.FirstDesync = &first.Frame, new(first.Error())
		if r.brokenAt > 0 {
			result.DesyncDelay = new(ratio(float64((first.at - r.brokenAt).Microseconds()), 1000))
		}
	}
}

// ratio divides, to two decimal places.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return math.Round(100*a/b) / 100
}
