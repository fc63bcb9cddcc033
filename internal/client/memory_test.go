package client_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
)

func TestSmallStateThatDecodesToGigabytesEndsAClientFirst(t *testing.T) {
	type flag struct{ Up bool }
	type banner struct {
		Up    bool
		Cloth [1 << 16]byte `wire:"-"`
	}
	b := newBuilds()
	flags := tickwire.Entity[[]flag](b.server, "row")
	banners := tickwire.Entity[[]banner](b.client, "row")
	b.start(t, "rtt=20ms")
	p := b.play()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 40 {
		flags.Spawn(b.Room, make([]flag, 1000)) // 64 MB each, on the client
	}
	b.Run(2 * time.Second)
	roomtest.Mentions(t, p.Err(), "more memory than a client allows")
	roomtest.Equal(t, "what is left", roomtest.Count(banners.Render(p.Client))+roomtest.Count(banners.Latest(p.Client)), 0)
	runtime.ReadMemStats(&after)
	roomtest.AtMost(t, "bytes allocated", after.TotalAlloc-before.TotalAlloc, 512<<20)
}
