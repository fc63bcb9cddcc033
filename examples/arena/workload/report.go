package workload

import "github.com/tickwire/tickwire/examples/internal/score"

// Report is a match's score. docs/figures.md says what each figure means.
type Report struct {
	score.Report
	Presses             int     `json:"presses"`
	PressesLost         int     `json:"presses_lost"`
	Shots               int     `json:"shots"`
	HitAgreementPercent float64 `json:"hit_agreement_percent"`
	Hits                int     `json:"hits"`
	Kills               int     `json:"kills"`
	Goals               int     `json:"goals"`
	PopInPercent        float64 `json:"pop_in_percent"`
}

type tally struct {
	shots, agreed, hits  int
	presses, pressesLost int
	kills, goals         int
	reveals, popIns      int
}

// Report scores the match so far.
func (m *Match) Report() Report {
	r := Report{
		Report: m.board.Report(), Shots: m.shots, Hits: m.hits, Kills: m.kills, Goals: m.goals,
		Presses: m.presses, PressesLost: m.pressesLost, PopInPercent: score.Ratio(100*m.popIns, m.reveals),
		HitAgreementPercent: score.Ratio(100-score.Ratio(100*(m.shots-m.agreed), m.shots), 1),
	}
	for _, p := range m.Players {
		r.PressesLost += p.overduePresses()
	}
	return r
}
