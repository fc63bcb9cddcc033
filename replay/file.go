package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/internal/private"
)

// NewFile returns a place to record to that overwrites nothing. It makes its file, which only this
// user can read, at the first write. If "match.replay" exists by then, it takes "match.2.replay", and so on.
// So a room that is restored or upgraded keeps each part of its recording, and one that never runs leaves none.
func NewFile(path string) io.WriteCloser { return &newFile{path: path} }

type newFile struct {
	path   string
	file   *os.File
	closed bool
}

func (f *newFile) Write(b []byte) (n int, err error) {
	if f.closed {
		return 0, fs.ErrClosed
	}
	if f.file == nil {
		if f.file, err = createNumbered(f.path); err != nil {
			return 0, err
		}
	}
	return f.file.Write(b)
}

func createNumbered(path string) (*os.File, error) {
	suffix := filepath.Ext(path)
	stem := strings.TrimSuffix(path, suffix)
	file, err := private.Create(path)
	for number := 2; errors.Is(err, fs.ErrExist); number++ {
		file, err = private.Create(fmt.Sprintf("%s.%d%s", stem, number, suffix))
	}
	return file, err
}

func (f *newFile) Close() error {
	if f.closed = true; f.file == nil {
		return nil
	}
	return f.file.Close()
}
