package world

import (
	"bytes"
	"time"
)

// This file finds the changes that the game makes through a pointer that it has kept.

// scanTime is how often each page is compared with its last copy. With a snapshot's wait, such a
// change is on its way within 100 ms.
const scanTime = 70 * time.Millisecond

// scan touches the changed entities of the pages whose turn it is. It goes by updates, which a
// recording keeps and a pause does not stop.
func (w *World) scan() {
	every := max(uint64(scanTime)*uint64(w.TickRate)/uint64(time.Second), 1)
	for _, t := range w.Tables {
		for _, p := range t.storage.pages {
			if (p.turn+w.Updates)%every == 0 && p.used > 0 {
				t.scan(p)
			}
		}
	}
}

func (t *Table) scan(p *page) {
	n := len(p.entities)
	same := bytes.Equal(p.values.Bytes(0, n), p.seen.Bytes(0, n))
	if same && p.digests == nil {
		return
	}
	for i := range n {
		changed := !same && !bytes.Equal(p.values.Bytes(i, 1), p.seen.Bytes(i, 1))
		if !changed && p.digests != nil {
			changed = p.digests[i] != t.Layout.Digest(&t.world.hashing, p.values.At(i))
		}
		if changed && p.entities[i].Alive {
			t.world.touch(&p.entities[i])
		}
	}
}

// remember notes an entity as it is published.
func (e *Entity) remember() {
	t, p := e.Table, e.page
	t.Layout.Assign(p.seen.At(int(e.place)), e.Value)
	if p.digests != nil {
		p.digests[e.place] = t.Layout.Digest(&t.world.hashing, e.Value)
	}
}
