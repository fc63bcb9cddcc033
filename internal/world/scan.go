package world

import (
	"bytes"
	"time"
)

// This file finds the changes that the game makes through a pointer that it has kept. It only
// publishes them, and leaves the simulation as it is, so a recording does not depend on it.

// scanTime is how often each page is compared with its last copy.
const scanTime = 70 * time.Millisecond

// scan looks at the pages whose turn it is. It goes by updates, which a pause does not stop.
func (w *World) scan() {
	every := max(uint64(scanTime)*uint64(w.TickRate)/uint64(time.Second), 1)
	for _, t := range w.Tables {
		for _, p := range t.storage.pages {
			if (p.scanPhase+w.Updates)%every == 0 && p.used > 0 && t.Decl.Shared() {
				t.scan(p)
			}
		}
	}
}

func (t *Table) scan(p *page) {
	n := len(p.entities)
	same := p.sameBytes()
	if same && p.digests == nil {
		return
	}
	for i := range n {
		if !p.remembered[i] {
			continue
		}
		if e := &p.entities[i]; t.differs(p, i, same) {
			t.Layout.Copy(t.staged, e.Value)
			t.clamp(t.staged)
			t.world.publish(e, t.staged)
			e.remember()
		}
	}
}

func (p *page) sameBytes() bool {
	return bytes.Equal(p.values.Bytes(0, len(p.entities)), p.lastCopy.Bytes(0, len(p.entities)))
}

// differs compares an entity with its last copy. same is the page's sameBytes.
func (t *Table) differs(p *page, i int, same bool) bool {
	if !same && !bytes.Equal(p.values.Bytes(i, 1), p.lastCopy.Bytes(i, 1)) {
		return true
	}
	return p.digests != nil && p.digests[i] != t.Layout.Digest(p.values.At(i))
}

// remember notes an entity as it is published.
func (e *Entity) remember() {
	t, p := e.Table, e.page
	e.summed, p.summed = false, false
	t.Layout.Assign(p.lastCopy.At(int(e.index)), e.Value)
	if p.remembered[e.index] = true; p.digests != nil {
		p.digests[e.index] = t.Layout.Digest(e.Value)
	}
}
