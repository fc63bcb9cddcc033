package debug

import (
	"reflect"
	"testing"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/report"
)

func FuzzParseDebug(f *testing.F) {
	f.Add(proto.AppendDebug(nil, 0, &proto.ClaimsMessage{Corrections: []report.Correction{{Type: "a"}}, Drawn: []proto.DrawnAnswer{{Positions: []proto.Placed{{}}}}})[1:])
	f.Add(proto.AppendDebug(nil, 0, &watchReport{Report: report.Debug{Census: map[string]int{"a": 1}, Peers: []report.PeerReport{{}}, Events: []report.Event{{}}}})[1:])
	f.Add(proto.AppendDebug(nil, 0, &report.Control{Action: "net", Scale: 0.5})[1:])
	f.Fuzz(func(t *testing.T, body []byte) {
		roundTrip[proto.ClaimsMessage](t, body)
		roundTrip[watchReport](t, body)
		roundTrip[watchRequest](t, body)
		roundTrip[report.Control](t, body)
		roundTrip[proto.DrawnQuestion](t, body)
	})
}

func roundTrip[T any](t *testing.T, body []byte) {
	if first, ok := proto.ParseDebug[T](body); ok {
		if second, ok := proto.ParseDebug[T](proto.AppendDebug(nil, 0, &first)[1:]); !ok || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v", first, second)
		}
	}
}
