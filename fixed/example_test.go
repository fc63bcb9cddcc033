package fixed_test

import (
	"fmt"

	"github.com/tickwire/tickwire/fixed"
)

func Example() {
	const gravity = fixed.One / 4
	velocity := fixed.Vec2{X: fixed.Int(3), Y: fixed.Int(4)}
	fmt.Println(velocity.Len())

	velocity.Y -= gravity
	fmt.Println(velocity.Scale(fixed.Half), fixed.Sin(fixed.HalfPi))
	fmt.Println(fixed.Max.Mul(fixed.Int(2)) == fixed.Max)
	// Output:
	// 5
	// {1.5 1.875} 1
	// true
}
