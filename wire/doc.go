// Package wire turns Go values into as few bits as their struct tags allow.
//
// [Writer] and [Reader] are bit streams. [Compile] reads the tags of a type
// once and returns a [Codec], which encodes, compares, copies and blends values
// of that type. A [Schema] describes the type to code that does not have it,
// and a [Row] holds a value for such code.
//
//	type Player struct {
//		X, Y   float32 `wire:"range=0..<1024,step=1/64,pos"`
//		Facing float32 `wire:"angle"`
//		Health uint8   `wire:"range=0..100"`
//		Name   string  `wire:"max=16"`
//	}
//
// docs/schemas.md lists every tag, and docs/protocol/values.md gives the bits.
package wire
