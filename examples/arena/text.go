package arena

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns a player's text as one printable line of at most limit bytes. It
// escapes nothing: a page must still show the result as text.
func Clean(text string, limit int) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == utf8.RuneError, unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text))
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
