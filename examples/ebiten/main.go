// Command ebiten plays the game of examples/tag in a native window, drawn by Ebitengine.
// Run each line in a terminal of its own, from this folder:
//
//	go run . -serve
//	go run . -net mobile
//
// It is a module of its own, so that games do not require that engine. On Linux the engine
// needs a C compiler and the headers of X11 and OpenGL.
package main

import (
	"context"
	"flag"
	"fmt"
	"image/color"
	"log"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/ebitenutil"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/tag"
	"github.com/tickwire/tickwire/host"
)

func main() {
	addr := flag.String("server", "localhost:7777", "the server's `address`")
	serve := flag.Bool("serve", false, "run the server too")
	net := flag.String("net", "", "a simulated network, as a `spec` such as mobile")
	flag.Parse()
	if err := run(*addr, *serve, *net); err != nil {
		log.Fatal(err)
	}
}

func run(addr string, serve bool, net string) error {
	if serve {
		if err := startServer(addr); err != nil {
			return err
		}
	}
	// Connect returns at once, so the window is up while the client joins.
	client, err := (&host.Dialer{Net: net}).Connect(tag.Game, host.DevServer(addr))
	if err != nil {
		return err
	}
	defer client.Close()
	ebiten.SetWindowTitle("tag")
	ebiten.SetWindowSize(tag.Width, tag.Height)
	// The client keeps its own ticks, so it wants one Update for each frame that is drawn.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	return ebiten.RunGame(window{client})
}

func startServer(addr string) error {
	open := func(string) (*tickwire.Room, error) { return tag.NewRoom() }
	server, err := host.Listen(context.Background(), addr, host.Config{Open: open})
	if err == nil {
		go func() { log.Print("the server has stopped: ", server.Serve(context.Background())) }()
	}
	return err
}

type window struct{ client *tickwire.Client }

func (window) Layout(int, int) (width, height int) { return tag.Width, tag.Height }

func (w window) Update() error {
	if ebiten.IsKeyPressed(ebiten.KeyEscape) {
		return ebiten.Termination
	}
	held := func(key ebiten.Key) int8 {
		if ebiten.IsKeyPressed(key) {
			return 1
		}
		return 0
	}
	return tag.Advance(w.client, tag.Controls{
		X: held(ebiten.KeyRight) - held(ebiten.KeyLeft),
		Y: held(ebiten.KeyDown) - held(ebiten.KeyUp),
	})
}

func (w window) Draw(screen *ebiten.Image) {
	screen.Fill(color.RGBA{0x1b, 0x20, 0x30, 0xff})
	for r, mine := range tag.Runners(w.client) {
		colour := color.RGBA{0x4c, 0xc2, 0xff, 0xff}
		if r.It {
			colour = color.RGBA{0xff, 0x60, 0x49, 0xff}
		}
		vector.DrawFilledCircle(screen, r.X, r.Y, tag.Radius, colour, true)
		if mine {
			vector.StrokeCircle(screen, r.X, r.Y, tag.Radius+4, 2, color.White, true)
		}
	}
	stats := w.client.Stats()
	ebitenutil.DebugPrint(screen, fmt.Sprintf("Arrow keys move. Red is it.\n%v, %s, %d ms", w.client.Status(), stats.Transport, stats.RTT.Milliseconds()))
}
