//go:build !js

// Package site holds the duel's web page, which draws, makes the sounds and reads the
// controller. The rules and the netcode are in package web, which it runs as WebAssembly.
//
// A bot is a whole peer in the same page, so its inputs cross the simulated network too. The sliders add to the page's
// own link, so two tabs' round trips add up. A hidden tab keeps playing, and a reloaded one gets its seat back.
//
// On a gamepad, the left stick or the d-pad moves. The left and top face buttons jump, the bottom one or the right
// stick attacks, and the right one is special. A trigger shields, and a shoulder button shoves.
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
