// Package schema reads the wire tags of a Go type, and does each operation on a value
// of that type: encode, compare, copy, clamp and blend.
//
// A [Layout] works on a value in memory, given its address. A [Schema] is the part of a
// layout that can be sent, and works on a [Row], for code that does not have the type.
// Package wire is the typed, public face of both.
package schema
