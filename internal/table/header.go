package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

const (
	// headerSearch is how many lines from the top may hold the header.
	headerSearch = 50
	separators   = ",;\t|"
)

// header is a line, read as the names of columns and compared with a layout.
type header struct {
	// Layout is the index of the layout that the file has.
	Layout int

	names     []string
	separator rune
	columns   map[string]int
	// required holds the layout's columns that are there, and missing names the others.
	required []int
	missing  []string
	// leastCells is the width of a row that ends with the last required column.
	leastCells int
}

// findHeader tries each separator and layout on each of the first lines.
func (r *Reader) findHeader(layouts [][]string) error {
	for range headerSearch {
		line, err := r.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for _, separator := range separators {
			h := parseHeader(line, separator)
			for i, layout := range layouts {
				if candidate := h.comparedWith(i, layout); candidate.isCloserThan(r.header) {
					r.header = candidate
				}
			}
		}
		if r.isComplete() {
			return r.checkUnique(r.lines.Line())
		}
	}
	if len(r.columns) == 0 {
		return errors.New("the file is empty")
	}
	return &MissingError{r.missing, strings.Join(r.names, string(r.separator))}
}

// MissingError says that no line has all the columns of a layout.
type MissingError struct {
	columns []string
	closest string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("no column named %s; add a header row that has it (the closest is %.120q)",
		strings.ReplaceAll(strings.Join(e.columns, ", "), "|", " or "), e.closest)
}

func parseHeader(line string, separator rune) header {
	// A title may have any quotes. The cells before a bad one are enough to judge it.
	names, _ := split(nil, line, separator, func() (string, error) { return "", io.EOF })
	h := header{names: names, separator: separator, columns: map[string]int{}}
	for i, name := range slices.Backward(names) {
		if key := fold(name); key != "" {
			h.columns[key] = i
		}
	}
	return h
}

func (h header) comparedWith(index int, layout []string) header {
	h.Layout = index
	for _, name := range layout {
		if column := h.Column(name); column >= 0 {
			h.required = append(h.required, column)
			h.leastCells = max(h.leastCells, column+1)
		} else {
			h.missing = append(h.missing, name)
		}
	}
	return h
}

func (h *header) isComplete() bool { return len(h.required) > 0 && len(h.missing) == 0 }

func (h *header) isCloserThan(other header) bool {
	if h.isComplete() != other.isComplete() {
		return h.isComplete()
	}
	return cmp.Or(len(h.required)-len(other.required), len(h.columns)-len(other.columns)) > 0
}

func (h *header) checkUnique(line int) error {
	for _, column := range h.required {
		key := fold(h.names[column])
		if slices.ContainsFunc(h.names[column+1:], func(name string) bool { return fold(name) == key }) {
			return fmt.Errorf("line %d: two columns are named %q; rename or remove one", line, h.names[column])
		}
	}
	return nil
}

// Column returns the index of the first column with one of the names, or -1.
func (h *header) Column(names string) int {
	for name := range strings.SplitSeq(names, "|") {
		if i, ok := h.columns[fold(name)]; ok {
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

func (h *header) isRepeatedBy(cells []string) bool {
	return len(cells) > 1 && len(cells) >= len(h.columns) && len(cells) <= len(h.names) &&
		slices.EqualFunc(cells, h.names[:len(cells)], strings.EqualFold)
}

// couldBeRow reports whether a line, with its quotes ignored, reaches every required column.
func (h *header) couldBeRow(line string) bool {
	return strings.Count(line, string(h.separator))+1 >= h.leastCells
}
