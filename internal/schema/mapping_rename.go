package schema

import (
	"slices"
	"strings"
)

// This file finds the fields that would look removed and added, and are one field changed.

// findReshaped finds a field of these that is a struct or an array among those, and a part of that.
func findReshaped(these, those []member) (whole, part *member) {
	unmatched := map[string]*member{}
	for i := range these {
		if these[i].twin == nil {
			unmatched[these[i].path] = &these[i]
		}
	}
	whole = unmatched[wholeValue]
	if whole != nil && len(these) == 1 && len(those) > 0 {
		return whole, &those[0]
	}
	for i := 0; i < len(those) && len(unmatched) > 0; i++ {
		part = &those[i]
		for end, r := range part.path {
			if (r == '.' || r == '[') && unmatched[part.path[:end]] != nil {
				return unmatched[part.path[:end]], part
			}
		}
	}
	return nil, nil
}

// clue is something that a field keeps when it is renamed.
type clue struct {
	// One of these is set: its name without case or underscores, or the nearest field
	// before or after it that both schemas have.
	spelling, after, before string
	// The others are zero beside a spelling.
	typ  string
	note note
}

// findRenamed finds two fields that have no twin, and that share a clue.
func findRenamed(sources, targets []member) (source, target *member) {
	clues := map[clue]*member{}
	eachClue(sources, func(c clue, f *member) {
		if clues[c] == nil {
			clues[c] = f
		}
	})
	eachClue(targets, func(c clue, f *member) {
		if source == nil && clues[c] != nil {
			source, target = clues[c], f
		}
	})
	return source, target
}

func eachClue(members []member, visit func(clue, *member)) {
	// An array that has grown or shrunk is no rename.
	shared := map[string]bool{}
	for i := range members {
		if members[i].twin != nil {
			shared[withoutIndexes(members[i].path)] = true
		}
	}
	// Cells and blobs each have an order of their own.
	firstBlob := slices.IndexFunc(members, func(f member) bool { return f.blob != nil })
	if firstBlob < 0 {
		firstBlob = len(members)
	}
	for _, list := range [][]member{members[:firstBlob], members[firstBlob:]} {
		const edge = "."
		after, start := edge, 0
		for end := range len(list) + 1 {
			before := edge
			if end < len(list) && list[end].twin == nil {
				continue
			} else if end < len(list) {
				before = list[end].path
			}
			for i := start; i < end; i++ {
				if f := &list[i]; !shared[withoutIndexes(f.path)] {
					visit(clue{spelling: strings.ToLower(strings.ReplaceAll(f.path, "_", ""))}, f)
					visit(clue{after: after, typ: f.typ, note: f.note}, f)
					visit(clue{before: before, typ: f.typ, note: f.note}, f)
				}
			}
			after, start = before, end+1
		}
	}
}

// withoutIndexes turns "Slots[2].Count" into "Slots[].Count".
func withoutIndexes(path string) string {
	inside := false
	return strings.Map(func(r rune) rune {
		if inside && r != ']' {
			return -1
		}
		inside = r == '['
		return r
	}, path)
}
