package table_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/table"
	"github.com/tickwire/tickwire/internal/testenv"
)

func Example() {
	file := "Results\r\n\r\nHome Team;Score\r\nCuraçao;2,5\r\n=Peru;-1\r\n"
	t, _ := table.NewReader(strings.NewReader(file), []string{"home|home_team", "score"})
	w := table.NewWriter(os.Stdout)
	for row := range t.Rows() {
		score, _ := row.Float(t.Column("score"))
		_ = w.Write(row.Text(t.Column("home_team")), fmt.Sprint(score))
	}
	_ = w.Flush()
	// Output:
	// Curaçao,2.5
	// '=Peru,-1
}

func describe(file string) (string, error) {
	t, err := table.NewReader(strings.NewReader(file), []string{"date", "team_name", "score"})
	if err != nil {
		return "", err
	}
	column := table.Dates{Column: t.Column("date")}
	var dates []table.Date
	var rest []string
	for row, err := range t.Rows() {
		if err != nil {
			return "", err
		}
		date, err := column.Read(row)
		if err != nil {
			return "", err
		}
		score, err := row.Float(t.Column("score"))
		if err != nil {
			return "", err
		}
		dates = append(dates, date)
		rest = append(rest, fmt.Sprint(row.Text(t.Column("team_name")), " ", score))
	}
	var b strings.Builder
	for i, date := range dates {
		fmt.Fprintf(&b, "%s %s|", column.Time(date).Format(time.DateOnly), rest[i])
	}
	return b.String(), column.Err()
}

const clean = "date,team_name,score\n2024-02-01,Curaçao,1234.5\n2024-02-13,Peru,-2\n"

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	files := map[string]string{
		"decomposed":             strings.ReplaceAll(clean, "ç", "c\u0327"),
		"European":               "sep=;\nDate;Team Name;SCORE\n01.02.2024;Curaçao;1.234,5\n13.02.2024;Peru;\u22122\n",
		"American":               "score,date,team name\n\"1,234.5\",2/1/2024,Curaçao\n-2.0,2/13/2024 3:00 PM,Peru",
		"titled":                 "My \"results, 2024\n,,\n" + clean + "\n,,\n# end\ndate,team_name,score\n",
		"padded":                 "date , team_name , score,,\n 1 Feb 2024 , \"Curaçao\" , 1 234.5,,\n2024/2/13,Peru\u00A0,-2,,,\n",
		"a note of two lines":    "date,team_name,score,note\n2024-02-01,Curaçao,1234.5,\"wet,\n\n\"\"cold\"\"\"\n2024-02-13,Peru,-2,a 5\" nail\n",
		"a comma after each row": "date,team_name,score,note\n2024-02-01,Curaçao,1234.5,a,\n2024-02-13,Peru,-2,,\n",
	}
	maps.Copy(files, testenv.SavedForms(clean))
	for name, file := range files {
		if got, err := describe(file); err != nil || got != "2024-02-01 Curaçao 1234.5|2024-02-13 Peru -2|" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                       "empty",
		"PK\x03\x04":                             "save the sheet as CSV",
		strings.ReplaceAll(clean, "ç", "\xE7"):   "line 2 is not UTF-8",
		clean + "13/01/2024,a,1\n01/13/2024,a,1": "line 5: date is \"01/13/2024\": some dates start with the day",
		clean + ",a,1":                           "want a date",
		"date,score,team_name,note\n2024-01-01,1,Smith, J,\n2024-01-01,1,Bo,\n": "line 2 has 5 values",
		"date,team_name,score,note\n2024-01-01,a,1,\"x\n2024-01-02,b,1,y\"\n":   "line 2 opens a quote that line 3 closes",
		clean + "2024-01-01,\"a\nb\",1":                                         "line 4 opens a quote that line 5 closes",
		"date;score\n":                                                          "no column named team_name",
		"date,team_name,score,Score\n":                                          "two columns",
		"x\n\n" + clean + "2024-01-01,a,b,3":                                    "line 6 has 4 values",
		clean + "2024-01-01,\"a,3\nb,c,d\n":                                     "line 4: a quote is not closed",
		clean + "2024-01-01,a,NaN":                                              `line 4: score is "NaN"`,
		clean + "2024-01-01,a":                                                  `line 4: score is ""`,
		clean + "2024-02-30,a,1":                                                "want a date",
		clean + "01/02/2024,a,1":                                                "the day or the month",
		"date;team_name;score\n20240101;a;1.234":                                "thousands or decimals",
	} {
		if _, err := describe(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestInt(t *testing.T) {
	for cell, want := range map[string]string{"7": "7", "+7.0": "7", "1e1": "10", "7.5": "whole", "11": "0 to 10", "0x1": "want a number"} {
		file, _ := table.NewReader(strings.NewReader("n\n"+cell), []string{"n"})
		var got string
		for row := range file.Rows() {
			got = fmt.Sprint(row.Int(0, 0, 10))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", cell, got, want)
		}
	}
}

func TestDefuse(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", " @x": " '@x", "-1+2": "'-1+2", "a;=b": "a;'=b", "\t+x": "\t'+x", "-1.5e-3": "-1.5e-3", "a-b": "a-b",
	} {
		if got := table.Defuse(cell); got != want {
			t.Errorf("%q: got %q, want %q", cell, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add("date;team_name;score\n1/2/2024;\"a\"\"b\" ;1,5\n")
	f.Fuzz(func(t *testing.T, file string) {
		if _, err := describe(file); err != nil && len(err.Error()) > len(file)*4+2000 {
			t.Errorf("an error of %d bytes", len(err.Error()))
		}
	})
}

func TestAWideLineCostsLittle(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{strings.Repeat(",", 4<<20), "line 1 is over"},
		{"date,team_name,score\n\"" + strings.Repeat("abcdefghijklmnopqrstuvwxyz\n", 200_000), "line 2: a quote is not closed"},
		{"date,team_name,score\n" + strings.Repeat(`"""" ,`, 10_000), "has 10000 values"},
	} {
		testenv.AllocatesAtMost(t, c.want, 12*uint64(len(c.file))+2<<20, func() {
			if _, err := describe(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %.100v, want %q", err, c.want)
			}
		})
	}
}

func TestAFileThatIsTooLargeIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(table.MaxBytes + 1); err != nil {
		t.Fatal(err)
	}
	if _, err := table.NewReader(file, []string{"a"}); err == nil || !strings.Contains(err.Error(), "over 1 GiB") {
		t.Errorf("got %v", err)
	}
}
