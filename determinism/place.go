package determinism

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// place is where a float is kept. Its fields are exported for encoding as a fact.
type place struct {
	Root rootKind
	// Name tells roots of one kind apart. A pointer with none could be any.
	Name string
	// Param is the number, from 1, of the parameter that is the root, or points to it.
	Param int
	// Path leads from the root to the float, as in "/Bodies/[]/Pos/[0]".
	Path string
}

type rootKind int

const (
	inValue    rootKind = iota // an SSA value, or an argument
	inLocal                    // a variable whose address is never taken
	inVariable                 // any other variable
	inPointee                  // what a pointer or slice points to
	inResult
	inSum
)

const anyIndex = "/[]"

// longestVector is the longest array whose elements are told apart when it is copied.
const longestVector = 4

func (p place) at(path string) place {
	p.Path += path
	return p
}

// placeOf returns what a pointer or slice points to.
func placeOf(address ssa.Value) place {
	switch a := address.(type) {
	case *ssa.FieldAddr:
		return placeOf(a.X).at(fieldStep(a.X.Type(), a.Field))
	case *ssa.IndexAddr:
		if _, isArray := a.X.Type().Underlying().(*types.Pointer); isArray {
			return placeOf(a.X).at(indexStep(a.Index))
		}
		return placeOf(a.X).at(anyIndex) // a slice may start anywhere
	case *ssa.Slice:
		return placeOf(a.X)
	case *ssa.Alloc:
		if !a.Heap {
			return place{Root: inLocal, Name: a.Name()}
		}
		return place{Root: inVariable, Name: fmt.Sprint(a.Pos())}
	case *ssa.FreeVar: // it has the position of the variable that it captures
		if a.Parent().Parent() != nil {
			return place{Root: inVariable, Name: fmt.Sprint(a.Pos())}
		}
	case *ssa.Global:
		return place{Root: inVariable, Name: a.String()}
	case *ssa.Parameter:
		n := slices.Index(a.Parent().Params, a) + 1
		return place{Root: inPointee, Name: fmt.Sprint(n), Param: n}
	}
	return place{Root: inPointee, Name: address.Name()}
}

// fieldStep names a field of a struct, or of the one that t points to.
func fieldStep(t types.Type, field int) (step string) {
	canBe(t, func(t types.Type) bool {
		switch t := t.(type) {
		case *types.Pointer:
			step = fieldStep(t.Elem(), field)
		case *types.Struct:
			step = "/" + t.Field(field).Name()
		}
		return step != ""
	})
	return step
}

func indexStep(index ssa.Value) string {
	if c, ok := index.(*ssa.Const); ok {
		return elementStep(c.Int64())
	}
	return anyIndex
}

func elementStep(n int64) string { return fmt.Sprintf("/[%d]", n) }

func resultStep(n int) string { return fmt.Sprint("/", n) }

// floatPaths returns the path to each part of a t that can be a float.
func floatPaths(t types.Type) (paths []string) {
	add := func(step string, part types.Type) {
		for _, path := range floatPaths(part) {
			paths = append(paths, step+path)
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			add("/"+field.Name(), field.Type())
		}
	case *types.Array:
		if u.Len() > longestVector {
			add(anyIndex, u.Elem())
			break
		}
		for i := range u.Len() {
			add(elementStep(i), u.Elem())
		}
	default:
		if _, isOpen := types.Unalias(t).(*types.TypeParam); isOpen || isFloat(t) {
			return []string{""}
		}
	}
	return paths
}

func firstStep(path string) (step, rest string) {
	if i := strings.IndexByte(path[1:], '/'); i >= 0 {
		return path[:i+1], path[i+1:]
	}
	return path, ""
}

// cutPath returns the rest of a path, if it can start with prefix.
func cutPath(path, prefix string) (rest string, ok bool) {
	for path != "" && prefix != "" {
		var a, b string
		a, path = firstStep(path)
		b, prefix = firstStep(prefix)
		areIndexes := a[1] == '[' && b[1] == '['
		if a != b && (!areIndexes || a != anyIndex && b != anyIndex) {
			return "", false
		}
	}
	return path, prefix == ""
}

func (p place) hasRootOf(q place) bool { return p.Root == q.Root && p.Name == q.Name && p.Name != "" }

// canOverlap reports whether two places in memory can be the same float.
func (p place) canOverlap(q place) bool {
	if p.hasRootOf(q) {
		rest, ok := cutPath(p.Path, q.Path)
		return ok && rest == ""
	}
	return p.canPointInto(q) || q.canPointInto(p)
}

// canPointInto judges by paths alone: v.X can be s.Pos.X, but v.Y and b.Vel.X cannot.
func (p place) canPointInto(q place) bool {
	if p.Root != inPointee || q.Root == inLocal {
		return false
	}
	tail := q.Path
	for strings.Count(tail, "/") > strings.Count(p.Path, "/") {
		_, tail = firstStep(tail)
	}
	_, ok := cutPath(tail, p.Path)
	return ok
}

// covers reports whether a store to p is sure to overwrite q.
func (p place) covers(q place) bool {
	return p.hasRootOf(q) && !strings.Contains(p.Path, anyIndex) && strings.HasPrefix(q.Path+"/", p.Path+"/")
}

// outside returns p as a caller sees it.
func (p place) outside() place {
	if p.Root == inPointee && p.Param == 0 {
		p.Name = ""
	}
	return p
}
