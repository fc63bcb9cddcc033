package schema

// description names an embedded Schema, since Layout has a method of that name.
type description = Schema

// placement says where a schema's cells lie in memory: in a Go value, or in a Row.
// So one decoder serves both.
type placement struct {
	*description
	slots    []slot // by cell
	byteRuns []int  // by place in sent: how many plain bytes lie side by side from there
}

// inRow has no tables, since a schema may come from a file that must cost little memory.
func (s *Schema) inRow() *placement { return &placement{description: s} }

func (p *placement) slot(cell int) slot {
	if uint(cell) < uint(len(p.slots)) {
		return p.slots[cell]
	}
	return slot{offset: 8 * uintptr(cell), size: 8}
}

func (p *placement) decodeCells(r *Reader, v address, f form) {
	if f == quantised {
		for i := 0; i < len(p.sent); i++ {
			run := p.sent[i]
			if n := item(p.byteRuns, i); n > 1 {
				r.ReadRaw(v.plus(p.slot(run.start).offset).bytes(uintptr(n)))
				i += n - 1
			} else if g := &p.grids[run.start]; g.method != groupMember {
				v.store(p.slot(run.start), g.restore(r.ReadBits(g.bits)))
			} else {
				p.storeRun(v, run, p.readRun(r, run))
			}
		}
	} else {
		for i := range p.cells {
			v.store(p.slot(i), r.ReadBits(p.cells[i].ExactBits))
		}
	}
}

// decodeCellDelta reads the start of a delta, and reports whether its blobs follow.
func (p *placement) decodeCellDelta(r *Reader, base, v address) (changed bool) {
	changed = r.ReadBool()
	for _, run := range p.sent {
		if changed && (!p.flagged(run) || r.ReadBool()) {
			p.storeRun(v, run, p.readChange(r, run, base.load(p.slot(run.start))))
		} else if s := p.slot(run.start); p.grids[run.start].lossless(base.load(s)) {
			v.store(s, base.load(s))
		} else {
			q, _ := p.quantizeRun(base, run)
			p.storeRun(v, run, p.restoreRun(run, q))
		}
	}
	return changed
}

// decodeCellChanges is decodeCellDelta for a value that is its own base, and is quantised.
func (p *placement) decodeCellChanges(r *Reader, v address) (changed bool) {
	if !r.ReadBool() {
		return false
	}
	for _, run := range p.sent {
		if !p.flagged(run) || r.ReadBool() {
			p.storeRun(v, run, p.readChange(r, run, v.load(p.slot(run.start))))
		}
	}
	return true
}

func (p *placement) loadRun(v address, r run) (u unit) {
	for i := r.start; i < r.end; i++ {
		u[i-r.start] = v.load(p.slot(i))
	}
	return u
}

func (p *placement) storeRun(v address, r run, u unit) {
	for i := r.start; i < r.end; i++ {
		v.store(p.slot(i), u[i-r.start])
	}
}

func (p *placement) quantizeRun(v address, r run) (q unit, clamped int) {
	if r.end-r.start > 1 {
		return quantizeGroup(p.grids[r.start:r.end], p.loadRun(v, r))
	}
	q[0], clamped = p.grids[r.start].quantize(v.load(p.slot(r.start)))
	return q, clamped
}
