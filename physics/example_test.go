package physics_test

import (
	"fmt"

	"github.com/tickwire/tickwire/physics"
)

// A ball rolls into a wall. In a game, the loop's body is the step given to tickwire.Simulate,
// and the variables are an entity's fields.
func Example() {
	var x, y, vx, vy float64 = 0, 0, 4, 0
	var space physics.Space[float64]
	for range 60 {
		space.Add(physics.Body[float64]{ID: 1, Shape: physics.Shape{Radius: 0.5, Mass: 1, Bounce: 0.5}, X: &x, Y: &y, VX: &vx, VY: &vy})
		space.AddWall(2, -5, 3, 5)
		space.Step(1.0 / 60)
	}
	fmt.Printf("its velocity is now %.1f\n", vx)
	// Output: its velocity is now -2.0
}
