//go:build !js

package debugger

import (
	"math"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/netsim"
)

// These pass between the page and its server, as JSON. They are no public format.

type request struct {
	Query   *tickwire.DebugQuery
	Control *tickwire.DebugControl
}

type message struct {
	Hello *hello `json:",omitempty"`
	Frame *frame `json:",omitempty"`
	// Problem is a request that failed, and Ended why nothing more will come.
	Problem, Ended string `json:",omitempty"`
}

type hello struct {
	Rollback bool
	Game     string
	// Run changes whenever a member's ID may have passed to someone else.
	Run string
	// Whole describes the values of the room or session, and Each those of a member.
	Whole, Each []chart
	Presets     []netsim.Preset
	// Hints is by declaration, and then by field.
	Hints map[string]map[string]string
	// Inputs and Grids name the declarations of those kinds.
	Inputs, Grids []string
}

type frame struct {
	// At is in seconds.
	At            float64
	Tick          uint64
	TimeScale     float64
	Room, Status  string
	Rooms         []string
	Controls      bool
	Query         tickwire.DebugQuery
	Values        []number
	Members       []member
	Depths        []uint64
	Events        []event
	EventsDropped uint64
	Bytes         []tickwire.ByteCount
	BytesSpan     float64
	Census        map[string]int
	Entities      []entity
	Matching      int
	Fields        []string
}

// member is a client of a room, or a player of a session.
type member struct {
	ID         int
	Name, Note string
	Up, Down   string `json:",omitempty"`
	Values     []number
	// Outage is the seconds for which it has not answered.
	Outage number `json:",omitempty"`
	Away   bool   `json:",omitempty"`
	// Differing and Differences are as in a PeerReport.
	Differing   int      `json:",omitempty"`
	Differences []string `json:",omitempty"`
}

// IDs go as text, since JavaScript would round them.
type entity struct {
	tickwire.EntityReport
	ID string
}

type event struct {
	tickwire.DebugEvent
	At      float64
	Entity  string
	Targets []target `json:",omitempty"`
}

type target struct {
	tickwire.ShotTarget
	ID string
}

// idText shows a predicted spawn's long id in fewer characters.
func idText(id tickwire.ID) string {
	if id > math.MaxUint32 {
		return "p" + strconv.FormatUint(uint64(id)<<1>>1, 36)
	}
	return strconv.FormatUint(uint64(id), 10)
}

// number is null when it is unknown.
type number float64

var unknown = math.NaN()

func (n number) MarshalJSON() ([]byte, error) {
	f := math.Round(float64(n)*1000) / 1000
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, f, 'g', -1, 64), nil
}

// chart is one graph. A frame's values follow the order of the charts and their lines.
type chart struct {
	Title, Unit, Help string
	// Claim marks what only the client knows.
	Claim bool
	// Floor is the least that the axis spans, so that noise looks like noise.
	Floor float64
	// Budget is a line not to cross.
	Budget float64
	Lines  []line
}

type line struct {
	// Key names the column of a CSV file.
	Key, Label string
}

// figure is a chart and how to read its values from a sample.
type figure[S any] struct {
	chart
	read func(S) []float64
}

func chartsOf[S any](figures []figure[S]) (charts []chart) {
	for _, f := range figures {
		charts = append(charts, f.chart)
	}
	return charts
}

func valuesOf[S any](figures []figure[S], sample S) (values []number) {
	for _, f := range figures {
		for _, v := range f.read(sample) {
			values = append(values, number(v))
		}
	}
	return values
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// measured is an estimate that rests on acks, and so is unknown during an outage.
func measured(value float64, outage time.Duration) float64 {
	if outage > 0 {
		return unknown
	}
	return value
}

// rate is unknown for a first sample, and for a counter that has started again.
func rate(now, was uint64, span time.Duration) float64 {
	if now < was || span <= 0 {
		return unknown
	}
	return float64(now-was) / span.Seconds()
}

// hints finds the fields that cost more than they need to.
func hints(types []tickwire.TypeInfo) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, t := range types {
		all[t.Name] = hintsOf(t.Schemas[0])
	}
	return all
}

func hintsOf(s *schema.Schema) map[string]string {
	found := map[string]string{}
	for _, cell := range s.Cells() {
		switch bits := strconv.Itoa(cell.Bits); {
		case cell.Server, cell.Group != schema.Alone:
		case cell.Kind.IsFloat() && cell.Step == 0 && cell.Ranged:
			found[cell.Path] = "no step: a raw " + bits + "-bit float"
		case cell.Kind.IsFloat() && cell.Step == 0:
			found[cell.Path] = "no range or step: a raw " + bits + "-bit float"
		case !cell.Ranged && cell.Bits > 16:
			found[cell.Path] = "no range: up to " + bits + " bits"
		}
	}
	for _, blob := range s.Blobs() {
		if !blob.IsCollection() || blob.Server {
			continue
		}
		for path, hint := range tickwire.Sorted(hintsOf(blob.Element)) {
			found[blob.Path] = path + " of each element: " + hint
			break
		}
	}
	return found
}
