package member_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/member"
)

// mirror is a room that sends each payload back.
type mirror struct {
	drive.Room
	host drive.Host
	last drive.ID
}

func (m *mirror) Start(_ time.Duration, host drive.Host)  { m.host = host }
func (m *mirror) Advance(now time.Duration) time.Duration { return now + time.Millisecond }
func (m *mirror) Spent(time.Duration)                     {}
func (m *mirror) Done() bool                              { return false }

func (m *mirror) Handle(ev drive.Event) {
	if m.last = ev.From; ev.Kind == drive.Packet {
		m.host.Send(ev.From, ev.Payload)
	}
}

func TestARoomCanShapeOneSession(t *testing.T) {
	var network void
	var core mirror
	room := member.New(route.Config{Listen: true, Star: true, Founder: true}, &network).Host(&core, member.RoomConfig{})
	line := room.Local(nil)
	room.Step()
	line.Poll()
	for _, c := range []struct {
		up, down string
		want     time.Duration
	}{{"rtt=40ms", "rtt=100ms", 70 * time.Millisecond}, {"", "rtt=100ms", 50 * time.Millisecond}, {"", "", 0}} {
		if err := core.host.Shape(core.last, c.up, c.down); err != nil {
			t.Fatal(err)
		}
		line.Send([]byte("ping"))
		start := network.now
		for ; network.now < start+time.Second; network.now += time.Millisecond {
			room.Step()
			if _, ok := line.Poll(); ok {
				break
			}
		}
		if got := network.now - start; got != c.want {
			t.Errorf("%+v took %v", c, got)
		}
	}
	if core.host.Shape(core.last, "rtt=soon", "") == nil || core.host.Traffic(core.last).BytesReceived != 12 {
		t.Error("a bad spec passed, or the traffic is wrong:", core.host.Traffic(core.last))
	}
}
