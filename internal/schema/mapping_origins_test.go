package schema

import (
	"fmt"
	"strings"
	"testing"
)

// An element is a kind and a count that both builds have, and a mark that only the server's has.
func TestAnEditedSliceKeepsEachUnseenPartWithItsElementOrIsRefused(t *testing.T) {
	type seen struct{ Kind, Count byte }
	type whole struct{ Kind, Count, Mark byte }
	own, theirs := layoutOf[[]seen](t), layoutOf[[]whole](t, Tag("[].Mark", "default=95"))
	down, up := mappingOf(t, theirs, own, SentFields), mappingOf(t, own, theirs, SentFields)
	for _, c := range []struct{ base, edited, want string }{
		{"a1x b1y", "a2 b2", "a2x b2y"},
		{"a1x b1y", "b1 a1", "b1y a1x"},
		{"a1x b1y", "c1 b1 d1 a1", "c1_ b1y d1_ a1x"},
		{"a1x a1y", "a1 a2", "a1x a2y"},
		{"a1x a1y", "c1 a1 a1", "c1_ a1x a1y"},
		{"a1x b1z a1y", "b1 a1", "b1z a1y"},
		{"a1x b1y c1z", "c1", "c1z"},
		{"a1x a1x", "a1", "a1x"},
		{"a1_ b1y", "b1 c1", "b1y c1_"},
		{"a1x a1y", "a1", ""},
		{"a1x a1y a1x", "a1 a1", ""},
		{"a1x b2y", "b2 a3", ""},
		{"a1x b2y", "b3 a4", ""},
		{"a1x b1y", "b2", ""},
		{"a1x", "a2 a3", ""},
	} {
		var truth []whole
		var edit []seen
		for word := range strings.FieldsSeq(c.base) {
			truth = append(truth, whole{word[0], word[1], word[2]})
		}
		for word := range strings.FieldsSeq(c.edited) {
			edit = append(edit, seen{word[0], word[1]})
		}
		var base, local, was, edited, merged Row
		theirs.Pack(&base, Value(&truth))
		down.Convert(&local, base, nil)
		up.Convert(&was, local, nil)
		own.Pack(&local, Value(&edit))
		up.Convert(&edited, local, nil)
		var got []string
		if up.Merge(&merged, base, was, edited) == "" {
			theirs.Unpack(Value(&truth), merged)
			for _, e := range truth {
				got = append(got, fmt.Sprintf("%c%c%c", e.Kind, e.Count, e.Mark))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q written as %q: got %q, want %q", c.base, c.edited, got, c.want)
		}
	}
}
