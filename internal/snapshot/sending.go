package snapshot

import "slices"

// sendingLinks is the links that have a record in each snapshot, in order. Few change from one
// survey to the next, so those that are inspected amend it.
type sendingLinks struct {
	ordinary, exact []queued
	// placed says that no link has been added or dropped since their places were noted.
	placed bool
}

func (b *linkSummary) queued(place int32) queued {
	return queued{place, b.slot & -int32(count(b.watch <= watchRule))}
}

// amend is for a link that has been inspected. An exact one is at every survey, in order.
func (s *sendingLinks) amend(place int32, b *linkSummary) {
	if !s.placed {
		return
	}
	if b.phase == linkFirst {
		s.exact = append(s.exact, queued{link: place})
	}
	i := lastWhere(len(s.ordinary), func(i int) bool { return s.ordinary[i].link <= place })
	i += count(len(s.ordinary) > 0 && s.ordinary[i].link < place)
	switch has := i < len(s.ordinary) && s.ordinary[i].link == place; {
	case has && b.phase == linkSending:
		s.ordinary[i] = b.queued(place)
	case has:
		s.ordinary = slices.Delete(s.ordinary, i, i+1)
	case b.phase == linkSending:
		s.ordinary = slices.Insert(s.ordinary, i, b.queued(place))
	}
}

// refill starts afresh. scratch has room for all the links.
func (s *sendingLinks) refill(summaries []linkSummary, scratch []queued) {
	ordinary := scratch[:len(summaries)]
	s.exact, s.placed = s.exact[:0], true
	n := 0
	for i := range summaries {
		// Half of the links move in a typical world, so this counts where it might have branched.
		b := &summaries[i]
		ordinary[n] = b.queued(int32(i))
		n += int(b.phase & linkSending)
		if b.phase == linkFirst {
			s.exact = append(s.exact, queued{link: int32(i)})
		}
	}
	if n > cap(s.ordinary) {
		s.ordinary = make([]queued, 0, cap(summaries))
	}
	s.ordinary = append(s.ordinary[:0], ordinary[:n]...)
}

// fillQueue lends the World's queue to the plan. The exact links are at its end.
func (v *Viewer) fillQueue() {
	w, s := v.world, &v.sending
	w.queue = slices.Grow(w.queue[:0], len(v.summaries))
	if !s.placed {
		s.refill(v.summaries, w.queue)
	}
	w.queue, w.planner = append(append(w.queue, s.ordinary...), s.exact...), v
	v.plan.queue = w.queue
}
