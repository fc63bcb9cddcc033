package text

import (
	"fmt"
	"io"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Escape spells out, as in \u001b, each character that could command a terminal or turn
// the text around it. Tabs and newlines stay. JSON means the same after it.
func Escape(s string) string { return string(appendEscaped(nil, s)) }

func appendEscaped(b []byte, s string) []byte {
	for _, r := range s {
		control := unicode.IsControl(r) && r != '\n' && r != '\t'
		if control || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b = fmt.Appendf(b, `\u%04x`, r)
		} else {
			b = utf8.AppendRune(b, r)
		}
	}
	return b
}

// NewEscaper returns a writer that passes all text through Escape. Goroutines may share it.
func NewEscaper(w io.Writer) io.Writer { return &escaper{out: w} }

type escaper struct {
	mu  sync.Mutex
	out io.Writer
	// partial is the start of a character that the next write completes.
	partial string
}

func (e *escaper) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.partial + string(p)
	whole := max(len(s)-utf8.UTFMax+1, 0)
	for whole < len(s) && utf8.FullRuneInString(s[whole:]) {
		whole++
	}
	e.partial = s[whole:]
	if _, err := e.out.Write(appendEscaped(nil, s[:whole])); err != nil {
		return 0, err
	}
	return len(p), nil
}
