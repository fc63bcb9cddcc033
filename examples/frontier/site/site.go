// Package site holds the frontier's web page: its look, its controls and its drawing. The
// page gets the game itself from package web, built for WebAssembly.
package site

import (
	"embed"
	"io/fs"

	"github.com/tickwire/tickwire/examples/internal/thumbs"
)

// Package is the import path of the program that the page runs.
const Package = "github.com/tickwire/tickwire/examples/frontier/web"

//go:embed files
var files embed.FS

// Files returns the page's files, for page.Config.
func Files() fs.FS {
	root, _ := fs.Sub(files, "files") // it fails only on an invalid name
	return thumbs.Add(root)
}
