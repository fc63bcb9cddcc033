//go:build !js

// Package site holds the duel's web page, which draws, makes the sounds and reads the
// controller. The rules and the netcode are in package web, which it runs as WebAssembly.
package site

import (
	"embed"
	"io/fs"

	"github.com/tickwire/tickwire/examples/internal/thumbs"
	"github.com/tickwire/tickwire/host/page"
)

//go:embed files
var embedded embed.FS

// Page describes the page, for page.New. It expects a relay on the server that serves it.
func Page() page.Config {
	files, _ := fs.Sub(embedded, "files") // the name is valid
	return page.Config{Package: "github.com/tickwire/tickwire/examples/duel/web", Files: thumbs.Add(files)}
}
