// Package mgl32 has the shapes of two types from a popular maths library.
package mgl32

type Vec3 [3]float32

type Quat struct {
	W float32
	V Vec3
}
