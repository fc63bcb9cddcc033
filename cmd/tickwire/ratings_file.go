package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tickwire/tickwire/internal/table"
)

// resultColumns names the columns of a file of results. Empty means the usual names.
type resultColumns struct {
	date, teamSeparator string
	sides, scores       [2]string
	winner, loser       string
	exactNames          bool
}

func resultColumnFlags(in *invocation) *resultColumns {
	c := new(resultColumns)
	in.flags.StringVar(&c.date, "date", "", "the `COLUMN` of dates; without one, rows are taken in order")
	in.flags.StringVar(&c.sides[0], "home", "", "the `COLUMN` that names one side")
	in.flags.StringVar(&c.sides[1], "away", "", "the `COLUMN` that names the other side")
	in.flags.StringVar(&c.scores[0], "home-score", "", "the `COLUMN` of the first side's score")
	in.flags.StringVar(&c.scores[1], "away-score", "", "the `COLUMN` of the other side's score")
	in.flags.StringVar(&c.winner, "winner", "", "in a file with no scores, the `COLUMN` that names the winner")
	in.flags.StringVar(&c.loser, "loser", "", "in a file with no scores, the `COLUMN` that names the loser")
	in.flags.StringVar(&c.teamSeparator, "team-separator", "", "the `TEXT` between team-mates in one cell, such as +")
	in.flags.BoolVar(&c.exactNames, "exact-names", false, "tell apart names that differ only in letter case or spacing, as ids may")
	return c
}

type pastMatch struct {
	date   time.Time
	sides  [2][]int // indexes into names
	scores [2]float64
}

type pastResults struct {
	matches []pastMatch
	names   []string
	notes   []string

	columns      *resultColumns
	known        map[string]int
	date         int
	side, scores [2]int
}

// readResults returns the matches of a file, oldest first.
func readResults(file io.Reader, c *resultColumns, needDates bool) (*pastResults, error) {
	data, err := io.ReadAll(io.LimitReader(file, table.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	r := &pastResults{columns: c, known: map[string]int{}}
	t, err := r.findColumns(string(data), needDates)
	if err != nil {
		return nil, err
	}
	var unplayed []int
	for _, row := range t.Rows {
		if r.scores[0] >= 0 && isNoScore(row.Text(r.scores[0])) && isNoScore(row.Text(r.scores[1])) {
			unplayed = append(unplayed, row.Line)
			continue
		}
		m, err := r.readMatch(row)
		if err != nil {
			return nil, err
		}
		r.matches = append(r.matches, m)
	}
	if len(r.matches) == 0 {
		return nil, errors.New("it has a header, but no match with a result")
	}
	if len(unplayed) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("left out %d rows that have no scores, the first on line %d", len(unplayed), unplayed[0]))
	}
	if r.date < 0 {
		r.notes = append(r.notes, "no column of dates was found, so rows are taken in order with no time between them; --date names one")
	}
	// In a file that runs newest first, so do the matches of one day.
	byDate := func(a, b pastMatch) int { return a.date.Compare(b.date) }
	if !slices.IsSortedFunc(r.matches, byDate) && slices.IsSortedFunc(r.matches, func(a, b pastMatch) int { return byDate(b, a) }) {
		slices.Reverse(r.matches)
	}
	slices.SortStableFunc(r.matches, byDate)
	return r, nil
}

func (r *pastResults) findColumns(text string, needDates bool) (*table.Table, error) {
	c := r.columns
	date := cmp.Or(c.date, "date|played|played_at|match_date|timestamp")
	scored := []string{
		cmp.Or(c.sides[0], "home_team|home|player1|player_a|team1|team_a|white"),
		cmp.Or(c.sides[1], "away_team|away|player2|player_b|team2|team_b|black"),
		cmp.Or(c.scores[0], "home_score|home_goals|score1|score_a|white_score"),
		cmp.Or(c.scores[1], "away_score|away_goals|score2|score_b|black_score"),
	}
	decided := []string{cmp.Or(c.winner, "winner"), cmp.Or(c.loser, "loser")}
	layouts := [][]string{scored, decided}
	if c.winner != "" || c.loser != "" {
		layouts = layouts[1:]
	}
	var firstErr error
	for _, names := range layouts {
		required := names
		if needDates || c.date != "" {
			required = append(slices.Clone(names), date)
		}
		t, err := table.Read(strings.NewReader(text), required...)
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		r.date, r.side, r.scores = t.Column(date), [2]int{t.Column(names[0]), t.Column(names[1])}, [2]int{-1, -1}
		if len(names) > 2 {
			r.scores = [2]int{t.Column(names[2]), t.Column(names[3])}
		}
		return t, nil
	}
	return nil, fmt.Errorf("%w; --help lists the flags that name other columns", firstErr)
}

// isNoScore recognises the cell of a fixture that is yet to be played.
func isNoScore(cell string) bool {
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "null"}, strings.ToLower(cell))
}

func (r *pastResults) readMatch(row table.Row) (m pastMatch, err error) {
	if r.date >= 0 {
		if m.date, err = row.Date(r.date); err != nil {
			return m, err
		}
	}
	m.scores = [2]float64{1, 0}
	for i, column := range r.side {
		if r.scores[i] >= 0 {
			if m.scores[i], err = row.Float(r.scores[i]); err != nil {
				return m, err
			}
		}
		names := []string{row.Text(column)}
		if separator := r.columns.teamSeparator; separator != "" {
			names = strings.Split(names[0], separator)
		}
		for _, name := range names {
			if name = r.tidy(name); name == "" {
				return m, row.Errorf(column, "a name is missing")
			}
			player := r.player(name)
			if slices.Contains(m.sides[0], player) || slices.Contains(m.sides[1], player) {
				return m, row.Errorf(column, "%s is in the match twice", name)
			}
			m.sides[i] = append(m.sides[i], player)
		}
	}
	return m, nil
}

func (r *pastResults) tidy(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool {
		return unicode.IsControl(c) || !r.columns.exactNames && unicode.IsSpace(c)
	}), " ")
}

// player numbers a name. Its first spelling is the one that is shown.
func (r *pastResults) player(name string) int {
	key := name
	if !r.columns.exactNames {
		key = strings.ToLower(name)
	}
	i, ok := r.known[key]
	if !ok {
		i = len(r.names)
		r.known[key], r.names = i, append(r.names, name)
	}
	return i
}
