module github.com/tickwire/tickwire/examples/ebiten

go 1.26.0

require (
	github.com/hajimehoshi/ebiten/v2 v2.8.8
	github.com/tickwire/tickwire v0.0.0
)

replace github.com/tickwire/tickwire => ../..
