package session

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const maxFarewells = 16384

// farewells remembers why sessions ended, for clients that were out of reach at
// the time and come back to resume.
type farewells struct {
	reasons map[uint64]drive.Goodbye
	order   []farewell
}

type farewell struct {
	handle uint64
	until  time.Duration
}

func (f *farewells) add(handle uint64, why drive.Goodbye, until time.Duration) {
	if f.reasons == nil {
		f.reasons = map[uint64]drive.Goodbye{}
	}
	if len(f.order) == maxFarewells {
		f.dropOldest()
	}
	why.Text = goodbyeText(why.Text)
	f.reasons[handle], f.order = why, append(f.order, farewell{handle, until})
}

func (f *farewells) find(handle uint64) drive.Goodbye {
	if why, ok := f.reasons[handle]; ok {
		return why
	}
	return drive.Goodbye{Reason: drive.TimedOut, Text: "the server no longer holds this session"}
}

func (f *farewells) expire(now time.Duration) {
	for len(f.order) > 0 && f.order[0].until <= now {
		f.dropOldest()
	}
}

func (f *farewells) dropOldest() {
	delete(f.reasons, f.order[0].handle)
	f.order = f.order[1:]
}
