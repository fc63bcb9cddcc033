//go:build !js

package host_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/transport"
)

// gathering notes what a server asks of a transport that lets datagrams gather.
type gathering struct {
	transport.Transport
	before atomic.Pointer[time.Time]
	gather atomic.Bool
}

func (g *gathering) CatchUp(before time.Time, gather bool) {
	g.before.Store(&before)
	g.gather.Store(gather)
}

func TestATickFirstCatchesUpWithItsSockets(t *testing.T) {
	for net, gather := range map[string]bool{"": true, "rtt=50ms": false} {
		synctest.Test(t, func(t *testing.T) {
			socket := &gathering{Transport: new(transport.Memory).Listen()}
			r := newRig(t, host.NewServer, host.Config{Net: net, Transports: []transport.Transport{socket}})
			room, err := r.newRoom(tickwire.RoomConfig{TickRate: 60})
			if err != nil {
				t.Fatal(err)
			}
			var caughtUp atomic.Int64
			room.OnTick(func(*tickwire.Step) {
				if before := socket.before.Load(); before != nil && before.Equal(time.Now()) {
					caughtUp.Add(1)
				}
			})
			if err := r.AddRoom("", room); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second + time.Millisecond)
			if got := caughtUp.Load(); got != 60 || socket.gather.Load() != gather {
				t.Errorf("with the network %q, %d of 60 ticks had caught up, and gather is %v", net, got, socket.gather.Load())
			}
		})
	}
}

func TestLightRoomsComeToTickTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, host.NewServer, host.Config{})
		var ticked [2]atomic.Int64
		for i := range ticked {
			time.Sleep(7 * time.Millisecond)
			room, err := r.newRoom(tickwire.RoomConfig{TickRate: 60})
			if err != nil {
				t.Fatal(err)
			}
			room.OnTick(func(*tickwire.Step) { ticked[i].Store(time.Now().UnixMicro()) })
			if err := r.AddRoom(strconv.Itoa(i), room); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(8 * time.Second)
		if apart := time.Duration(ticked[0].Load()-ticked[1].Load()) * time.Microsecond; apart.Abs() > 50*time.Microsecond {
			t.Errorf("the rooms tick %v apart", apart)
		}
	})
}
