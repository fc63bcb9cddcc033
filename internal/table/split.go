package table

import (
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/tickwire/tickwire/internal/text"
)

var (
	errOpenQuote  = errors.New("a quote is not closed; remove it, or double any quote inside a quoted value")
	errAfterQuote = errors.New("text follows a closing quote; put quotes around the whole value, and double each quote inside it")
)

func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

// split appends the cells of a row, and calls next for a line that a quoted value runs on
// to. People type spaces around a quoted value and quotes inside a bare one. Package csv
// accepts those only in a mode that also lets a stray quote swallow the rows after it.
func split(cells []string, line string, separator rune, next func() (string, error)) ([]string, error) {
	budget := text.MaxLine
	for more := true; more; {
		var cell string
		line = strings.TrimLeftFunc(line, func(r rune) bool { return r != separator && isPadding(r) })
		if !strings.HasPrefix(line, `"`) {
			cell, line, more = strings.Cut(line, string(separator))
			cells = append(cells, strings.TrimRightFunc(cell, isPadding))
			continue
		}
		inner, after, closed := cutQuoted(line[1:])
		parts := []string{inner}
		for !closed {
			following, err := next()
			budget -= len(following) + 1
			if errors.Is(err, io.EOF) || budget < 0 {
				return cells, errOpenQuote
			} else if err != nil {
				return cells, err
			}
			inner, after, closed = cutQuoted(following)
			parts = append(parts, inner)
		}
		after, line, more = strings.Cut(after, string(separator))
		if strings.TrimFunc(after, isPadding) != "" {
			return cells, errAfterQuote
		}
		cell = strings.ReplaceAll(strings.Join(parts, "\n"), `""`, `"`)
		cells = append(cells, strings.TrimFunc(cell, isPadding))
	}
	return cells, nil
}

// cutQuoted cuts s at its first quote that is not doubled.
func cutQuoted(s string) (inner, after string, closed bool) {
	for i := 0; i < len(s); i++ {
		if strings.HasPrefix(s[i:], `""`) {
			i++
		} else if s[i] == '"' {
			return s[:i], s[i+1:], true
		}
	}
	return s, "", false
}
