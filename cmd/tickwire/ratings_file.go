package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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

type pastResults struct {
	history history
	names   []string
	notes   []string

	columns *resultColumns
	known   map[string]int
	// lastLine is where each player was last seen.
	lastLine     []int
	side, scores [2]int
}

// readResults reads a file a row at a time, and keeps only who played, who won and when.
func readResults(file io.Reader, c *resultColumns, needDates bool) (*pastResults, error) {
	r := &pastResults{columns: c, known: map[string]int{}}
	t, err := r.findColumns(file, needDates)
	if err != nil {
		return nil, err
	}
	var unplayed, firstUnplayed int
	var m pastMatch
	for row, err := range t.Rows() {
		if err != nil {
			return nil, err
		}
		if r.scores[0] >= 0 && isNoScore(row.Text(r.scores[0])) && isNoScore(row.Text(r.scores[1])) {
			unplayed++
			firstUnplayed = cmp.Or(firstUnplayed, row.Line)
			// A fixture's date may be the one that shows whether the day comes first.
			_, _ = r.history.dates.Read(row)
			continue
		}
		if err := r.readMatch(row, &m); err != nil {
			return nil, err
		}
		r.history.add(m)
	}
	if r.history.matches == 0 {
		return nil, errors.New("it has a header, but no match with a result")
	}
	if unplayed > 0 {
		r.notes = append(r.notes, fmt.Sprintf("left out %d rows that have no scores, the first on line %d", unplayed, firstUnplayed))
	}
	if r.history.dates.Column < 0 {
		r.notes = append(r.notes, "no column of dates was found, so rows are taken in order with no time between them; --date names one")
	}
	return r, r.history.dates.Err()
}

func (r *pastResults) findColumns(file io.Reader, needDates bool) (*table.Reader, error) {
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
	if needDates || c.date != "" {
		for i := range layouts {
			layouts[i] = append(layouts[i], date)
		}
	}
	t, err := table.NewReader(file, layouts...)
	if errors.As(err, new(*table.MissingError)) {
		return nil, fmt.Errorf("%w; --help lists the flags that name other columns", err)
	} else if err != nil {
		return nil, err
	}
	names := layouts[t.Layout]
	r.history.dates.Column = t.Column(date)
	r.side = [2]int{t.Column(names[0]), t.Column(names[1])}
	r.scores = [2]int{-1, -1}
	if len(names) >= len(scored) {
		r.scores = [2]int{t.Column(names[2]), t.Column(names[3])}
	}
	return t, nil
}

// isNoScore recognises the cell of a fixture that is yet to be played.
func isNoScore(cell string) bool {
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "null"}, strings.ToLower(cell))
}

func (r *pastResults) readMatch(row table.Row, m *pastMatch) (err error) {
	if r.history.dates.Column >= 0 {
		if m.date, err = r.history.dates.Read(row); err != nil {
			return err
		}
	}
	m.scores = [2]float64{1, 0}
	for i, column := range r.side {
		if r.scores[i] >= 0 {
			if m.scores[i], err = row.Float(r.scores[i]); err != nil {
				return err
			}
		}
		names := []string{row.Text(column)}
		if separator := r.columns.teamSeparator; separator != "" {
			names = strings.Split(names[0], separator)
		}
		m.sides[i] = m.sides[i][:0]
		for _, name := range names {
			if name = r.tidy(name); name == "" {
				return row.Errorf(column, "a name is missing")
			}
			player := r.player(name)
			if r.lastLine[player] == row.Line {
				return row.Errorf(column, "%s is in the match twice", name)
			}
			r.lastLine[player] = row.Line
			m.sides[i] = append(m.sides[i], player)
		}
	}
	return nil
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
		r.known[strings.Clone(key)] = i // or it would hold on to its whole line
		r.names = append(r.names, strings.Clone(name))
		r.lastLine = append(r.lastLine, 0)
	}
	return i
}
