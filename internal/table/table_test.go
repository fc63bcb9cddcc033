package table_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/tickwire/tickwire/internal/table"
	"github.com/tickwire/tickwire/internal/testenv"
)

func Example() {
	file := "Results\r\n\r\nHome Team;Score\r\nCuraçao;2,5\r\n=Peru;-1\r\n"
	t, _ := table.Read(strings.NewReader(file), "home|home_team", "score")
	w := table.NewWriter(os.Stdout)
	for _, row := range t.Rows {
		score, _ := row.Float(t.Column("score"))
		_ = w.Write(row.Text(t.Column("home_team")), fmt.Sprint(score))
	}
	_ = w.Flush()
	// Output:
	// Curaçao,2.5
	// '=Peru,-1
}

func describe(file string) (string, error) {
	t, err := table.Read(strings.NewReader(file), "date", "team_name", "score")
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, row := range t.Rows {
		date, err := row.Date(t.Column("date"))
		if err != nil {
			return "", err
		}
		score, err := row.Float(t.Column("score"))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&b, "%s %s %v|", date.Format(time.DateOnly), row.Text(t.Column("team_name")), score)
	}
	return b.String(), nil
}

const clean = "date,team_name,score\n2024-02-01,Curaçao,1234.5\n2024-02-13,Peru,-2\n"

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	wide := []byte("\xFF\xFE")
	for _, u := range utf16.Encode([]rune(strings.ReplaceAll(clean, ",", "\t"))) {
		wide = append(wide, byte(u), byte(u>>8))
	}
	for name, file := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":       string(wide),
		"Windows-1252": strings.ReplaceAll(clean, "ç", "\xE7"),
		"decomposed":   strings.ReplaceAll(clean, "ç", "c\u0327"),
		"European":     "sep=;\nDate;Team Name;SCORE\n01.02.2024;Curaçao;1.234,5\n13.02.2024;Peru;\u22122\n",
		"American":     "score,date,team name\n\"1,234.5\",2/1/2024,Curaçao\n-2.0,2/13/2024 3:00 PM,Peru",
		"titled":       "My \"results, 2024\n,,\n" + clean + "\n,,\n# end\ndate,team_name,score\n",
		"padded":       "date , team_name , score,,\n 1 Feb 2024 , \"Curaçao\" , 1 234.5,,\n2024/2/13,Peru\u00A0,-2,,,\n",
	} {
		if got, err := describe(file); err != nil || got != "2024-02-01 Curaçao 1234.5|2024-02-13 Peru -2|" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                       "empty",
		"PK\x03\x04":                             "save the sheet as CSV",
		"date;score\n":                           "no column named team_name",
		"date,team_name,score,Score\n":           "two columns",
		"x\n\n" + clean + "2024-01-01,a,b,3":     "line 6 has 4 values",
		clean + "2024-01-01,\"a,3\nb,c,d\n":      "line 4: a quote is not closed",
		clean + "2024-01-01,a,NaN":               `line 4: score is "NaN"`,
		clean + "2024-01-01,a":                   `line 4: score is ""`,
		clean + "2024-02-30,a,1":                 "want a date",
		clean + "01/02/2024,a,1":                 "the day or the month",
		"date;team_name;score\n20240101;a;1.234": "thousands or decimals",
	} {
		if _, err := describe(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestInt(t *testing.T) {
	for cell, want := range map[string]string{"7": "7", "+7.0": "7", "1e1": "10", "7.5": "whole", "11": "0 to 10", "0x1": "want a number"} {
		file, _ := table.Read(strings.NewReader("n\n"+cell), "n")
		if got := fmt.Sprint(file.Rows[0].Int(0, 0, 10)); !strings.Contains(got, want) {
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
		{strings.Repeat(",", 4<<20), "a line is over"},
		{"a,b\n" + strings.Repeat(`"""" ,`, 10_000), "has 10000 values"},
	} {
		testenv.AllocatesAtMost(t, c.want, 12*uint64(len(c.file))+2<<20, func() {
			if _, err := table.Read(strings.NewReader(c.file), "a"); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %.100v, want %q", err, c.want)
			}
		})
	}
}
