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
-- README.md --
Third MaxSeats Seats Point X Stats Sent Config Rate Box Promoted Open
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
func Unshown(Stats) {}
func Open[T comparable](c Config) *Box[T] { return nil }
-- internal/core/core.go --
package core
type Stats struct{ Sent int }
type Hidden int
`

func loadSource(t *testing.T, text string) *api {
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

func TestOnlyUnannouncedBreaksOfShownNamesAreRefused(t *testing.T) {
	record, err := loadSource(t, source).record("")
	if err != nil {
		t.Fatal(err)
	}
	const changelog = "# Changelog\n## Unreleased\n`m.Point` has gone.\n## Older\n`m.Open` has gone.\n"
	for _, c := range []struct{ from, to, want string }{
		{"secret int", "Extra, other []string", ""},
		{"func Unshown", "func Other", ""},
		{"(c Config)", "(config Config)", ""},
		{"type Point", "type Place", ""},
		{"9, 3", "10, 3", ""},
		{"func Open", "func Start", "m.Open has gone"},
		{"T comparable", "T ~int", "m.Open was"},
		{"X, Y int", "Z, Y int", "m.Point.X has gone"},
		{"9, 3", "9, 4", "m.Seats was"},
		{") Promoted", ") Renamed", "m.Box.Promoted has gone"},
		{"Sent int", "Sent uint", "m.Stats.Sent was"},
		{`json:"rate"`, `json:"hz"`, "json:hz"},
		{"Unshown(Stats)", "Unshown(core.Stats)", ""},
		{"Unshown(Stats)", "Unshown(core.Hidden)", "m.Unshown shows internal/core.Hidden"},
	} {
		changed := loadSource(t, strings.Replace(source, c.from, c.to, 1))
		got := strings.Join(append(changed.breaks(record, changelog), changed.leaks...), "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func TestANameStaysRecordedWhenThePagesStopShowingIt(t *testing.T) {
	record, err := loadSource(t, source).record("m.Unshown func()\nm.Gone func()\n")
	if err != nil || !strings.Contains(record, "m.Unshown ") || strings.Contains(record, "m.Gone") {
		t.Errorf("got %v and:\n%s", err, record)
	}
}
