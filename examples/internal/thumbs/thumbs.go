// Package thumbs has the sticks and buttons with which a demo's page is played by touch.
package thumbs

import (
	"embed"
	"errors"
	"io/fs"
)

//go:embed thumbs.js thumbs.css
var files embed.FS

// Add returns a page's files with thumbs.js and thumbs.css among them.
func Add(page fs.FS) fs.FS { return joined{page} }

type joined struct{ page fs.FS }

func (j joined) Open(name string) (fs.File, error) {
	file, err := j.page.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return files.Open(name)
	}
	return file, err
}
