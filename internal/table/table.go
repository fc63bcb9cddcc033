// Package table reads CSV files as people and spreadsheets save them, a row at a time,
// and writes CSV that a spreadsheet cannot take for formulas.
//
// The reader accepts what package text does, with commas, semicolons, tabs or bars,
// titles above the header, blank rows, repeated headers, and column names in any case or
// order. Where a value is ambiguous, it returns an error that names the line, the column
// and the fix.
package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tickwire/tickwire/internal/text"
)

// MaxBytes is the size of the largest file that a Reader accepts.
const MaxBytes = 1 << 30

var errTooLarge = fmt.Errorf("the file is over %d GiB; leave out the oldest rows, or unused columns", MaxBytes>>30)

// Reader reads the rows of a file under its header.
type Reader struct {
	header
	lines *text.Scanner
	read  int
	// narrowest is the fewest cells in a row so far. padded is the widest of the rows that
	// have more than the header, and that a stray separator could have made so.
	narrowest int
	padded    struct{ line, cells int }
}

// Row is one row of a file. Its methods take a column's index from Reader.Column.
type Row struct {
	// Line is where the row starts in the file, counting from 1.
	Line   int
	cells  []string
	header *header
}

// NewReader reads up to a header that has all the columns of one of the layouts. A
// column's name may list alternatives, as in "home|home_team". Names match whatever their
// case, spaces and punctuation.
func NewReader(file io.Reader, layouts ...[]string) (*Reader, error) {
	if f, ok := file.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > MaxBytes {
			return nil, errTooLarge
		}
	}
	buffered := bufio.NewReader(file)
	switch magic, _ := buffered.Peek(4); {
	case string(magic) == "PK\x03\x04", string(magic) == "\xD0\xCF\x11\xE0":
		return nil, errors.New("the file is a workbook or an archive; save the sheet as CSV")
	case bytes.HasPrefix(magic, []byte("\x1F\x8B")):
		return nil, errors.New("the file is compressed; unpack it first")
	}
	r := &Reader{lines: text.NewScanner(buffered), narrowest: text.MaxLine}
	if err := r.findHeader(layouts); err != nil {
		return nil, err
	}
	return r, nil
}

// nextLine returns a line with its accents composed, or io.EOF.
func (r *Reader) nextLine() (string, error) {
	if !r.lines.Scan() {
		if err := r.lines.Err(); err != nil {
			return "", err
		}
		return "", io.EOF
	}
	r.read += len(r.lines.Bytes()) + 1
	if r.read > MaxBytes {
		return "", errTooLarge
	}
	return norm.NFC.String(string(r.lines.Bytes())), nil
}

// Rows yields each row that is not blank, and ends at the first error. A Row is valid
// until the next.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		row := Row{header: &r.header}
		for {
			err := r.readRow(&row)
			if errors.Is(err, io.EOF) || !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func (r *Reader) readRow(row *Row) error {
	for {
		line, err := r.nextLine()
		if err != nil {
			return err
		}
		row.Line = r.lines.Line()
		if err := r.readCells(row, line); err != nil {
			return err
		}
		width := len(row.cells)
		for len(row.cells) > 0 && row.cells[len(row.cells)-1] == "" {
			row.cells = row.cells[:len(row.cells)-1]
		}
		isComment := len(row.cells) == 1 && len(r.names) > 1 && strings.HasPrefix(row.cells[0], "#")
		if len(row.cells) > 0 && !isComment && !r.isRepeatedBy(row.cells) {
			return r.checkWidth(row, width)
		}
	}
}

// readCells reads the row that starts with line. A quoted value may go on over more lines,
// as a note does, unless that could be two stray quotes with rows between them.
func (r *Reader) readCells(row *Row, line string) (err error) {
	rowLike := 0
	next := func() (string, error) {
		if r.couldBeRow(line) {
			rowLike++
		}
		line, err = r.nextLine()
		return line, err
	}
	row.cells, err = split(row.cells[:0], line, r.separator, next)
	spans := r.lines.Line() > row.Line
	switch {
	case errors.Is(err, errAfterQuote) && !spans:
		return fmt.Errorf("line %d, %.80q: %w", row.Line, line, err)
	case errors.Is(err, errAfterQuote), errors.Is(err, errOpenQuote):
		return fmt.Errorf("line %d: %w", row.Line, errOpenQuote)
	case err != nil || !spans:
		return err
	}
	if r.couldBeRow(line) {
		rowLike++
	}
	if rowLike > 1 || slices.ContainsFunc(r.required, func(column int) bool { return strings.Contains(row.Text(column), "\n") }) {
		return fmt.Errorf("line %d opens a quote that line %d closes; remove the stray quotes, or put the value on one line", row.Line, r.lines.Line())
	}
	return nil
}

// checkWidth refuses a row whose values a stray separator has moved. Empty cells past the
// header are harmless if every row has them, or if nothing follows the required columns.
func (r *Reader) checkWidth(row *Row, width int) error {
	tooWide := func(line, cells int) error {
		return fmt.Errorf("line %d has %d values but the header has %d; put quotes around a value that holds %q", line, cells, len(r.names), r.separator)
	}
	if len(row.cells) > len(r.names) {
		return tooWide(row.Line, len(row.cells))
	}
	if width > max(len(r.names), r.padded.cells) && len(row.cells) > r.leastCells {
		r.padded.line, r.padded.cells = row.Line, width
	}
	r.narrowest = min(r.narrowest, width)
	if r.padded.cells > r.narrowest {
		return tooWide(r.padded.line, r.padded.cells)
	}
	return nil
}

// Text returns a cell without the space around it. A missing cell, or column -1, is empty.
func (r Row) Text(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// Errorf returns an error about a cell, which names its line, column and value.
func (r Row) Errorf(column int, format string, args ...any) error {
	name := "a missing column"
	if column >= 0 && column < len(r.header.names) {
		name = r.header.names[column]
	}
	return fmt.Errorf("line %d: %s is %.60q: %w", r.Line, name, r.Text(column), fmt.Errorf(format, args...))
}
