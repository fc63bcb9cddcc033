// Package text reads text files as any system saves them, and writes text that a
// terminal cannot take for commands.
//
// A file is UTF-8, or UTF-16 with its byte order mark, with any line ending. Nothing
// else can be told from its bytes, so anything else is an error.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickwire/tickwire/internal/private"
)

const (
	// MaxLine is the most bytes in a line.
	MaxLine = 1 << 20
	// MaxFile is the size of the largest file that ReadFile accepts.
	MaxFile = 16 << 20
)

// Scanner reads a file line by line. Its errors never quote a line, which may be a secret.
type Scanner struct {
	lines  *bufio.Scanner
	number int
	err    error
}

// NewScanner returns a Scanner that reads r.
func NewScanner(r io.Reader) *Scanner {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLine)
	lines.Split(cutLine)
	return &Scanner{lines: lines}
}

func cutLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), bytes.TrimRight(data, "\x00\x1A"), nil // padding, or DOS's end of file
	case end < 0, !atEOF && string(data[end:]) == "\r":
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// Scan moves to the next line. It returns false at the end of the file, or at an error.
func (s *Scanner) Scan() bool {
	if s.err != nil {
		return false
	}
	s.number++
	if !s.lines.Scan() {
		s.err = s.lines.Err()
		if errors.Is(s.err, bufio.ErrTooLong) {
			s.err = fmt.Errorf("line %d is over %d MiB; save the file as text, in lines", s.number, MaxLine>>20)
		}
		return false
	}
	if line := s.Bytes(); !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		s.err = fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", s.number)
	}
	return s.err == nil
}

// Bytes returns the line without its ending. The next Scan overwrites it.
func (s *Scanner) Bytes() []byte { return s.lines.Bytes() }

// Line returns the line's number, counting from 1.
func (s *Scanner) Line() int { return s.number }

// Err returns the error that stopped Scan, if any.
func (s *Scanner) Err() error { return s.err }

// Decode returns the content of a file as UTF-8, with "\n" after each line.
func Decode(data []byte) ([]byte, error) {
	var decoded []byte
	lines := NewScanner(bytes.NewReader(data))
	for lines.Scan() {
		decoded = append(append(decoded, lines.Bytes()...), '\n')
	}
	return decoded, lines.Err()
}

// ReadFile reads a file, and decodes it as Decode does.
func ReadFile(path string) ([]byte, error) {
	data, err := readWhole(path)
	if err != nil {
		return nil, err
	}
	decoded, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return decoded, nil
}

func readWhole(path string) ([]byte, error) {
	file, err := private.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if len(data) > MaxFile {
		return nil, fmt.Errorf("%s is over %d MiB; check that it is the right file", path, MaxFile>>20)
	}
	return data, err
}
