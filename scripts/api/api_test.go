package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

const source = `
-- go.mod --
module example.com/m
go 1.26
-- m.go --
package m
import "example.com/m/internal/core"
const Third = 1.0 / 3
const MaxSeats, Seats = 9, 3

type Point struct{ X, Y int }
type Stats = core.Stats
type Config struct {
	Rate int 'json:"rate"'
	secret int
}
type Box[T any] struct{ base }
type base struct{}
func (base) Promoted() {}
func (*Box[T]) sealed() {}
type Sealed interface{ sealed() }
func Open[T comparable](c Config) *Box[T] { return nil }
-- internal/core/core.go --
package core
type Stats struct{ Sent int }
func Hidden() {}
`

func loadSource(t *testing.T, text string) *module {
	files, err := txtar.FS(txtar.Parse([]byte(strings.ReplaceAll(text, "'", "`"))))
	dir := t.TempDir()
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	m, err := load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestOnlyChangesThatBreakUsersAreRefused(t *testing.T) {
	record := loadSource(t, source).record()
	for _, c := range []struct{ from, to, want string }{
		{"secret int", "Extra, other string", ""},
		{"Hidden", "Moved", ""},
		{"func Open", "func Start", "Open: removed"},
		{"secret int", "secret []int", ""},
		{"Sent int", "Sent int; Kinds map[string]int", ""},
		{"X, Y int", "X, Y int; Tags []string", "comparable"},
		{"9, 3", "10, 3", ""},
		{"9, 3", "8, 3", "MaxSeats"},
		{"9, 3", "9, 4", "Seats"},
		{"Promoted", "Renamed", "Promoted"},
		{"Sent int", "Sent uint", "Sent"},
		{`json:"rate"`, `json:"hz"`, `from "rate" to "hz"`},
		{"1.0 / 3", "1.0 / 4", "Third"},
	} {
		broken, _, err := loadSource(t, strings.Replace(source, c.from, c.to, 1)).compare(record)
		if got := strings.Join(broken, "\n"); err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s to %s: got %q, %v; want %q", c.from, c.to, got, err, c.want)
		}
	}
}
