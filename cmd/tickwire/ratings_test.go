//go:build !js

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

func writeResults(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "results.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rateFile(t *testing.T, args ...string) (summary string, logLoss float64) {
	t.Helper()
	var report ratingsReport
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), append([]string{"ratings", "--json"}, args...), &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil || status != 0 {
		t.Fatal(err, &stderr)
	}
	summary = fmt.Sprintf("%d %d %.4f", report.Matches, report.Scored, *report.LogLoss)
	for _, r := range report.Ratings[:3] {
		summary += fmt.Sprintf(", %s %.2f", r.Name, r.Value)
	}
	return summary, *report.LogLoss
}

// The results are those of martj42/international_results (CC0).
func TestRatingsOfInternationalFootball(t *testing.T) {
	path := testenv.Shared(t, "data", "ratings", "results.csv")
	const want = "49520 19530 0.5198, Spain 2112.06, Argentina 2083.31, France 2011.19"
	if got, _ := rateFile(t, path, "--system", "elo", "--score-from", "2000-01-01"); got != want {
		t.Errorf("Elo gave %s", got)
	}
	if _, loss := rateFile(t, path, "--system", "glicko2", "--score-from", "2000-01-01"); loss > 0.510 {
		t.Errorf("Glicko-2's log loss is %v", loss)
	}
	data, _ := os.ReadFile(path)
	saved := "\ufeffInternational results\r\n\r\n"
	var rows strings.Builder
	for line := range strings.Lines(string(data)) {
		if line[4] == '-' {
			line = line[8:10] + "." + line[5:7] + "." + line[:4] + line[10:]
		} else {
			line = strings.ToUpper(line)
		}
		rows.WriteString(strings.ReplaceAll(strings.TrimSpace(line), ",", ";") + "\r\n")
	}
	if got, _ := rateFile(t, writeResults(t, saved+rows.String()+";;;;;;;;\r\n"), "--system", "elo", "--score-from", "2000-01-01"); got != want {
		t.Errorf("as a spreadsheet saves it: %s", got)
	}
}

const resultsHeader = "date,home_team,away_team,home_score,away_score\n"

func TestRatingsOfFilesInOtherForms(t *testing.T) {
	const want = "3 3 0.6774, Red 1531.26, Green 1500.70, Blue 1468.03"
	for name, c := range map[string][]string{
		"clean":                   {resultsHeader + "2024-01-20,Red,Blue,2,0\n2024-01-20,Green,Red,0,1\n2024-03-01,Blue,Green,1,3\n"},
		"newest first":            {resultsHeader + "2024-03-01,Blue,Green,1,3\n2024-01-20,Green,Red,0,1\n2024-01-20,Red,Blue,2,0\n"},
		"spreadsheet":             {"\ufeffOur league\r\nDate;Home Team;Away Team;Home Score;Away Score\r\n20/01/2024;Red;Blue;2;0\r\n\r\n20/01/2024;Green;RED ;0;1\r\n01/03/2024;blue;Green;1;3\r\n"},
		"with fixtures":           {resultsHeader + "2024-01-20,Red,Blue,2,0\n2024-01-20,Green,Red,0,1\n2024-03-01,Blue,Green,1,3\n2030-01-01,Red,Pink,NA,NA\n"},
		"month first, shown last": {resultsHeader + "1/2/2024,Red,Blue,2,0\n1/2/2024,Green,Red,0,1\n2/1/2024,Blue,Green,1,3\n2/13/2024,Red,Blue,,\n"},
		"shuffled":                {resultsHeader + "2024-01-21,Green,Red,0,1\n2024-03-01,Blue,Green,1,3\n2024-01-20,Red,Blue,2,0\n"},
		"no scores":               {"winner,loser\nRed,Blue\nRed,Green\nGreen,Blue\n"},
		"other columns":           {"x,y,p,q\nRed,Blue,2,0\nGreen,Red,0,1\nBlue,Green,1,3\n", "--home", "x", "--away", "y", "--home-score", "p", "--away-score", "q"},
	} {
		if got, _ := rateFile(t, append([]string{writeResults(t, c[0]), "--system", "elo"}, c[1:]...)...); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
	if got, _ := rateFile(t, writeResults(t, "winner,loser\nb + a,c + d\n"), "--system", "elo", "--team-separator", "+"); got != "1 1 0.6931, a 1516.00, b 1516.00, c 1484.00" {
		t.Errorf("teams: %s", got)
	}
}

func TestRatingsNameTheCauseOfAnError(t *testing.T) {
	for text, want := range map[string]string{
		resultsHeader + "01/02/2024,Red,Blue,2,0\n":          "01/02/2024",
		resultsHeader + "2024-01-02,Red,Blue,2,\n":           "line 2: away_score",
		resultsHeader + "2024-01-02,Red,red,2,1\n":           "in the match twice",
		resultsHeader + "2024-01-02,,Blue,2,1\n":             "a name is missing",
		"winner,loser\nAna,Bo\n\xC8\xE2\xE0\xED,Bo\n":        "line 3 is not UTF-8 text; save the file as UTF-8",
		"winner,loser\nSmith, J,Bo\n":                        "line 2 has 3 values",
		"winner,loser\nAna,\"Ace\" Jones\n":                  `line 2, "Ana,\"Ace\" Jones": text follows a closing quote`,
		"winner,loser\nAna,\"Bo\nCy,Di\nEd,Flo\"\nGus,Hal\n": "line 2 opens a quote that line 4 closes",
		"winner,looser\nAna,Bo\n":                            "no column named loser",
		resultsHeader:                                        "no match",
		"date,home_team,away_team\n2024-01-02,a,b\n":         "home_score",
	} {
		var stdout, stderr strings.Builder
		if status := run(t.Context(), []string{"ratings", writeResults(t, text)}, &stdout, &stderr); status != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%q: status %d, %s", text, status, &stderr)
		}
	}
}

// heapAtEnd is the end of a file, which notes how much of the heap is in use by then.
type heapAtEnd struct{ bytes uint64 }

func (h *heapAtEnd) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	h.bytes = stats.HeapAlloc
	return 0, io.EOF
}

func TestRatingsKeepLittleOfEachRow(t *testing.T) {
	const rows = 200_000
	thousand := strings.Repeat("2024-01-20,Red,Blue,2,0,"+strings.Repeat("x", 100)+"\n", 1000)
	var before, after heapAtEnd
	parts := []io.Reader{&before, strings.NewReader(strings.TrimSpace(resultsHeader) + ",note\n")}
	for range rows / 1000 {
		parts = append(parts, strings.NewReader(thousand))
	}
	results, err := readResults(io.MultiReader(append(parts, &after)...), new(resultColumns), false)
	if err != nil || results.history.matches != rows {
		t.Fatal(err)
	}
	if kept := (int64(after.bytes) - int64(before.bytes)) / rows; kept > 24 {
		t.Errorf("kept %d bytes of each row", kept)
	}
}
