package workload

import (
	"math"
	"time"

	"github.com/tickwire/tickwire"
)

// Report is a match's score. docs/demo.md says what each figure means.
type Report struct {
	Seed                 uint64  `json:"seed"`
	Connected            int     `json:"connected"`
	Disconnects          int     `json:"disconnects"`
	Resumes              uint64  `json:"resumes"`
	LargestPacketBytes   int     `json:"largest_packet_bytes"`
	DownBytesPerSecond   float64 `json:"down_bytes_per_second"`
	UpBytesPerSecond     float64 `json:"up_bytes_per_second"`
	InputsMissedPercent  float64 `json:"inputs_missed_percent"`
	InputDelayMs         float64 `json:"input_delay_ms"`
	ViewDelayMs          float64 `json:"view_delay_ms"`
	ExtrapolatedPercent  float64 `json:"extrapolated_percent"`
	CorrectionsPerMinute float64 `json:"corrections_per_minute"`
	Presses              int     `json:"presses"`
	PressesLost          int     `json:"presses_lost"`
	PressesStale         uint64  `json:"presses_stale"`
	PressesLate          uint64  `json:"presses_late"`
	Shots                int     `json:"shots"`
	HitAgreementPercent  float64 `json:"hit_agreement_percent"`
	Hits                 int     `json:"hits"`
	Kills                int     `json:"kills"`
	Goals                int     `json:"goals"`
	PopInPercent         float64 `json:"pop_in_percent"`
}

type tally struct {
	inputDelay, viewDelay mean
	shots, agreed, hits   int
	presses, pressesLost  int
	kills, goals          int
	reveals, popIns       int
}

type mean struct {
	seconds float64
	count   int
}

func (m *mean) add(d time.Duration) { m.seconds, m.count = m.seconds+d.Seconds(), m.count+1 }

func (m mean) milliseconds() float64 { return ratio(1000*m.seconds, float64(m.count)) }

// ratio is rounded to three places, and 0 when there is nothing to divide by.
func ratio[N int | uint64 | float64](part, whole N) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(1000*float64(part)/float64(whole)) / 1000
}

// Report scores the match so far.
func (m *Match) Report() Report {
	r := Report{
		Seed: m.seed, Shots: m.shots, Hits: m.hits, Kills: m.kills, Goals: m.goals,
		Presses: m.presses, PressesLost: m.pressesLost, PressesLate: m.Room.Stats().LatePresses,
		InputDelayMs: m.inputDelay.milliseconds(), ViewDelayMs: m.viewDelay.milliseconds(),
		HitAgreementPercent: 100 - ratio(100*(m.shots-m.agreed), m.shots), PopInPercent: ratio(100*m.popIns, m.reveals),
	}
	r.HitAgreementPercent = ratio(r.HitAgreementPercent, 1)
	var down, up, frames, extrapolated, corrections uint64
	for _, p := range m.Players {
		stats, traffic := p.Client.Stats(), p.Machine.Traffic()
		if p.Client.Status() == tickwire.Playing {
			r.Connected++
		} else if p.Client.Err() != nil || p.Machine.Err() != nil {
			r.Disconnects++
		}
		r.PressesLost += p.overduePresses()
		r.PressesStale += stats.StalePresses
		r.Resumes += stats.Resumes
		r.LargestPacketBytes = max(r.LargestPacketBytes, traffic.Down.Largest, traffic.Up.Largest)
		down, up = down+traffic.Down.Bytes, up+traffic.Up.Bytes
		frames += stats.Frames - p.before.Frames
		extrapolated += stats.Extrapolated - p.before.Extrapolated
		corrections += stats.Corrections - p.before.Corrections
	}
	if !m.scoring {
		return r
	}
	played := (m.World.Now() - WarmUp).Seconds() * float64(len(m.Players))
	r.DownBytesPerSecond, r.UpBytesPerSecond = ratio(float64(down), played), ratio(float64(up), played)
	r.ExtrapolatedPercent = ratio(100*extrapolated, frames)
	r.CorrectionsPerMinute = ratio(60*float64(corrections), played)
	room := m.Room.Stats()
	missed := room.InputsMissed - m.before.InputsMissed
	r.InputsMissedPercent = ratio(100*missed, missed+room.Inputs-m.before.Inputs)
	return r
}
