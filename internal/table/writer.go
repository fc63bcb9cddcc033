package table

import (
	"encoding/csv"
	"io"
	"strings"
	"unicode"
)

// Writer writes CSV in which text stays text when a spreadsheet opens it.
type Writer struct {
	csv *csv.Writer
	row []string
}

// NewWriter returns a Writer. Call Flush after the last row.
func NewWriter(w io.Writer) *Writer { return &Writer{csv: csv.NewWriter(w)} }

// Write writes one row, with each cell passed through Defuse.
func (w *Writer) Write(cells ...string) error {
	w.row = w.row[:0]
	for _, cell := range cells {
		w.row = append(w.row, Defuse(cell))
	}
	return w.csv.Write(w.row)
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// Defuse puts an apostrophe before anything that a spreadsheet would run as a
// formula. That includes text after a semicolon, tab or line break, where some
// locales start a new cell. A number such as -1.5 is left alone.
func Defuse(cell string) string {
	const triggers = "=+-@＝＋－＠"
	if !strings.ContainsAny(cell, triggers) || plainNumber.MatchString(cell) {
		return cell
	}
	var b strings.Builder
	atStart := true
	for _, r := range cell {
		if atStart && strings.ContainsRune(triggers, r) {
			b.WriteByte('\'')
		}
		b.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || atStart && (r == '"' || unicode.IsSpace(r) || !unicode.IsGraphic(r))
	}
	return b.String()
}
