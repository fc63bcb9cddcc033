package snapshot

import (
	"cmp"
	"slices"
)

// trackList keeps tracks in order of id. It gathers changes and makes them in one pass, so
// that a crowd which comes or goes together does not move the list once for each.
type trackList struct {
	tracks         []*track
	added, removed []*track
}

func (l *trackList) add(t *track) { l.added = append(l.added, t) }

// remove must be followed by update before the track is reused.
func (l *trackList) remove(t *track) { l.removed = append(l.removed, t) }

func (l *trackList) all() []*track {
	l.update()
	return l.tracks
}

func (l *trackList) update() {
	if len(l.added) > 0 {
		l.mergeAdded()
	}
	if len(l.removed) > 0 {
		l.dropRemoved()
	}
}

func (l *trackList) mergeAdded() {
	slices.SortFunc(l.added, byTrackID)
	end := len(l.tracks)
	l.tracks = append(l.tracks, l.added...)
	for i, t := range slices.Backward(l.added) {
		place, _ := slices.BinarySearchFunc(l.tracks[:end], t, byTrackID)
		copy(l.tracks[place+i+1:], l.tracks[place:end])
		l.tracks[place+i] = t
		end = place
	}
	l.added = l.added[:0]
}

func (l *trackList) dropRemoved() {
	slices.SortFunc(l.removed, byTrackID)
	kept, rest := l.tracks[:0], l.tracks
	for _, t := range l.removed {
		place, _ := slices.BinarySearchFunc(rest, t, byTrackID)
		kept = append(kept, rest[:place]...)
		rest = rest[place+1:]
	}
	l.tracks = append(kept, rest...)
	l.removed = l.removed[:0]
}

func byTrackID(a, b *track) int { return cmp.Compare(a.id, b.id) }
