// Package table reads CSV files as people and spreadsheets save them, and writes
// CSV that a spreadsheet cannot take for formulas.
//
// The reader accepts UTF-8, UTF-16 and Windows-1252, any line ending, commas,
// semicolons, tabs or bars, titles above the header, blank rows, repeated headers,
// and column names in any case or order. Where a value is ambiguous, it returns an
// error that names the line, the column and the fix.
package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

const (
	// MaxBytes is the size of the largest file that Read accepts.
	MaxBytes = 256 << 20
	// maxLine bounds the cells in a row, each of which costs far more than its separator.
	maxLine = 1 << 20
	// headerSearch is how many lines from the top may hold the header.
	headerSearch = 50
	separators   = ",;\t|"
)

// Table is the rows of a file under its header.
type Table struct {
	// Header holds the column names as the file spells them.
	Header []string
	// Rows holds every row that is not blank.
	Rows []Row

	separator rune
	columns   map[string]int
	dayOrder  map[int]dateOrder
}

// Row is one row of a Table. Its methods take a column's index from Table.Column.
type Row struct {
	// Line is where the row starts in the file, counting from 1.
	Line  int
	cells []string
	table *Table
}

// Read reads a table whose header has all the required columns. A name may list
// alternatives, as in "home|home_team". Names match whatever their case, spaces
// and punctuation.
func Read(r io.Reader, required ...string) (*Table, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(text) {
		if len(line) > maxLine {
			return nil, fmt.Errorf("a line is over %d MiB; save the file as CSV with one row a line", maxLine>>20)
		}
	}
	t, line, rest, err := findHeader(text, required)
	if err != nil {
		return nil, err
	}
	for _, name := range required {
		key := fold(t.Header[t.Column(name)])
		if slices.ContainsFunc(t.Header[t.Column(name)+1:], func(h string) bool { return fold(h) == key }) {
			return nil, fmt.Errorf("line %d: two columns are named %q; rename or remove one", line, t.Header[t.Column(name)])
		}
	}
	return t, t.readRows(rest, line)
}

// Column returns the index of the first column with one of the names, or -1.
func (t *Table) Column(names string) int {
	for name := range strings.SplitSeq(names, "|") {
		if i, ok := t.columns[fold(name)]; ok {
			return i
		}
	}
	return -1
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func newCSV(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

func clean(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' })
	}
	return cells
}

// findHeader tries each separator on each of the first lines.
func findHeader(text string, required []string) (t *Table, line int, rest string, err error) {
	var nearest *Table
	var lacks []string
	buffer := bufio.NewReader(nil) // or each try would make its own
	for rest = text; rest != "" && line < headerSearch; {
		var head string
		head, rest, _ = strings.Cut(rest, "\n")
		line++
		for _, separator := range separators {
			buffer.Reset(strings.NewReader(head))
			r := newCSV(buffer, separator)
			r.LazyQuotes = true
			cells, _ := r.Read()
			c := &Table{Header: clean(cells), separator: separator, columns: map[string]int{}}
			for i, name := range slices.Backward(c.Header) {
				if key := fold(name); key != "" {
					c.columns[key] = i
				}
			}
			missing := slices.DeleteFunc(slices.Clone(required), func(name string) bool { return c.Column(name) >= 0 })
			switch {
			case len(c.columns) == 0:
			case len(missing) == 0 && (t == nil || len(c.columns) > len(t.columns)):
				t = c
			case nearest == nil || len(missing) < len(lacks) || len(missing) == len(lacks) && len(c.columns) > len(nearest.columns):
				nearest, lacks = c, missing
			}
		}
		if t != nil {
			return t, line, rest, nil
		}
	}
	if nearest == nil {
		return nil, 0, "", errors.New("the file is empty")
	}
	return nil, 0, "", fmt.Errorf("no column named %s; add a header row that has it (the closest is %.120q)",
		strings.ReplaceAll(strings.Join(lacks, ", "), "|", " or "), strings.Join(nearest.Header, string(nearest.separator)))
}

func (t *Table) readRows(text string, headerLine int) error {
	strict := newCSV(strings.NewReader(text), t.separator)
	for {
		start := strict.InputOffset()
		cells, err := strict.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var line int
		if fault := new(csv.ParseError); errors.As(err, &fault) {
			line = fault.StartLine
			if cells = t.repair(text[start:strict.InputOffset()]); cells == nil || fault.Line != line {
				return fmt.Errorf("line %d: a quote is not closed; double any quote inside a quoted value", headerLine+line)
			}
		} else {
			line, _ = strict.FieldPos(0)
		}
		cells = clean(cells)
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		switch {
		case len(cells) == 0, t.isHeader(cells), len(cells) == 1 && len(t.Header) > 1 && strings.HasPrefix(cells[0], "#"):
		case len(cells) > len(t.Header):
			return fmt.Errorf("line %d has %d values but the header has %d; put quotes around a value that holds %q",
				headerLine+line, len(cells), len(t.Header), t.separator)
		default:
			t.Rows = append(t.Rows, Row{Line: headerLine + line, cells: cells, table: t})
		}
	}
}

// repair reads a line that has a quote inside an unquoted value, or spaces after a
// quoted one. It returns nil if the line has a worse fault.
func (t *Table) repair(line string) (cells []string) {
	for rest, more := strings.TrimSpace(line), true; more; {
		var cell string
		if quoted, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			inner, after, closed := cutQuoted(quoted)
			cell, rest, more = strings.Cut(after, string(t.separator))
			if !closed || strings.TrimSpace(cell) != "" {
				return nil
			}
			cell = strings.ReplaceAll(inner, `""`, `"`)
		} else {
			cell, rest, more = strings.Cut(rest, string(t.separator))
		}
		cells = append(cells, cell)
	}
	return cells
}

// cutQuoted cuts text at its first quote that is not doubled.
func cutQuoted(text string) (inner, after string, closed bool) {
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func (t *Table) isHeader(cells []string) bool {
	return len(cells) > 1 && len(cells) >= len(t.columns) && len(cells) <= len(t.Header) &&
		slices.EqualFunc(cells, t.Header[:len(cells)], strings.EqualFold)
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
	if column >= 0 && column < len(r.table.Header) {
		name = r.table.Header[column]
	}
	return fmt.Errorf("line %d: %s is %.60q: %w", r.Line, name, r.Text(column), fmt.Errorf(format, args...))
}
