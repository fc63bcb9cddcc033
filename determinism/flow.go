package determinism

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"
)

const (
	whySum    = " is fused with a sum on arm64 and amd64 v3, but not elsewhere"
	whyUnseen = " can be fused with a sum in another function, once the call is inlined"
)

// holding says that a place can hold a float that has not been rounded. Its fields are
// exported for encoding as a fact.
type holding struct {
	At place
	// The float is Product, or if there is none, what was at Input when the function began.
	Product product
	Input   place
}

func (h holding) isProduct() bool { return h.Product != product{} }

type holdings map[holding]bool

// put adds the floats of a value, kept at p.
func (hs holdings) put(p place, value holdings) {
	for h := range value {
		h.At = p.at(h.At.Path)
		hs[h] = true
	}
}

// part returns the floats of a value's field or element.
func (hs holdings) part(path string) holdings {
	found := holdings{}
	for h := range hs {
		if rest, ok := cutPath(h.At.Path, path); ok {
			h.At.Path = rest
			found[h] = true
		}
	}
	return found
}

// flow follows floats through one function.
type flow struct {
	*fusionFinder
	fn     *ssa.Function
	values map[ssa.Value]holdings
	memory holdings
	// seen is what a caller sees: floats that are added, returned or left in memory.
	seen holdings
	// named is the effects of each function that has been used as a value so far.
	named [][]holding
	// at is the position of the instruction in hand.
	at token.Pos
}

// follow reads each block once. What goes round a loop meets another value at its head,
// and the compiler fuses only with a value that it knows.
func (f *flow) follow() {
	for i, param := range f.fn.Params {
		f.values[param] = holdings{}
		for _, path := range floatPaths(param.Type()) {
			f.values[param][holding{At: place{Path: path}, Input: place{Param: i + 1, Path: path}}] = true
		}
	}
	after := map[*ssa.BasicBlock]holdings{}
	for _, block := range reversePostorder(f.fn.Blocks[0]) {
		f.memory = holdings{}
		for _, before := range block.Preds {
			maps.Copy(f.memory, after[before])
		}
		for _, instruction := range block.Instrs {
			f.at = cmp.Or(instruction.Pos(), f.at)
			f.noteFunctions(instruction)
			f.step(instruction)
		}
		after[block] = f.memory
	}
}

func reversePostorder(entry *ssa.BasicBlock) (order []*ssa.BasicBlock) {
	visited := map[*ssa.BasicBlock]bool{}
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		if visited[block] {
			return
		}
		visited[block] = true
		for _, next := range block.Succs {
			visit(next)
		}
		order = append(order, block)
	}
	visit(entry)
	slices.Reverse(order)
	return order
}

func (f *flow) step(instruction ssa.Instruction) {
	switch in := instruction.(type) {
	case *ssa.Store:
		f.store(in)
	case *ssa.Return:
		f.leave(in)
	case ssa.Value:
		f.values[in] = f.evaluate(in)
	}
}

// evaluate returns the unrounded floats in a value. Whatever is not listed rounds them,
// or hides them from the compiler.
func (f *flow) evaluate(value ssa.Value) holdings {
	result := holdings{}
	switch v := value.(type) {
	case *ssa.BinOp:
		return f.arithmetic(v)
	case *ssa.Call:
		return f.call(v.Common())
	case *ssa.UnOp:
		if v.Op != token.MUL {
			return f.values[v.X]
		}
		for _, path := range floatPaths(v.Type()) {
			result.put(place{Path: path}, f.load(placeOf(v.X).at(path)))
		}
	case *ssa.Phi: // the compiler may know which way a branch goes
		for _, edge := range v.Edges {
			maps.Copy(result, f.values[edge])
		}
	case *ssa.Field:
		return f.values[v.X].part(fieldStep(v.X.Type(), v.Field))
	case *ssa.Index:
		return f.values[v.X].part(indexStep(v.Index))
	case *ssa.Extract:
		return f.values[v.Tuple].part(resultStep(v.Index))
	case *ssa.ChangeType:
		if !isFloat(v.Type()) {
			return f.values[v.X]
		}
	case *ssa.MakeInterface:
		return f.values[v.X]
	case *ssa.TypeAssert:
		if !v.CommaOk {
			return f.values[v.X]
		}
		result.put(place{Path: resultStep(0)}, f.values[v.X])
	}
	return result
}

func (f *flow) arithmetic(op *ssa.BinOp) holdings {
	_, xIsConstant := op.X.(*ssa.Const)
	_, yIsConstant := op.Y.(*ssa.Const)
	if !isFloat(op.Type()) || xIsConstant && yIsConstant || f.isAllowed(f.at) {
		return nil
	}
	if op.Op == token.ADD || op.Op == token.SUB {
		f.add(f.values[op.X], whySum)
		f.add(f.values[op.Y], whySum)
		return nil
	}
	if isNumber(op.Type(), types.IsComplex) {
		f.flagComplex(op)
		return nil
	}
	x, factor := constantFactor(op)
	switch {
	case x == nil && op.Op == token.QUO:
		return nil
	case math.Abs(factor) == 1:
		return f.values[x]
	case factor == 2: // compiled as x + x
		f.add(f.values[x], whySum)
		return nil
	}
	return holdings{{Product: f.newProduct(op, isPowerOfTwo(factor))}: true}
}

// add reports the products in a value, and leaves its other floats for callers to judge.
func (f *flow) add(value holdings, why string) {
	if f.isAllowed(f.at) {
		return
	}
	for h := range value {
		if h.isProduct() {
			f.flagProduct(h.Product, f.at, why)
		} else {
			f.seen[holding{At: place{Root: inSum}, Input: h.Input}] = true
		}
	}
}

func (f *flow) load(p place) holdings {
	found := holdings{}
	if p.Root != inLocal {
		found[holding{Input: p.outside()}] = true
	}
	for h := range f.memory {
		if h.At.canOverlap(p) {
			h.At = place{}
			found[h] = true
		}
	}
	return found
}

func (f *flow) store(store *ssa.Store) {
	if len(floatPaths(store.Val.Type())) == 0 {
		return
	}
	p := placeOf(store.Addr)
	maps.DeleteFunc(f.memory, func(h holding, _ bool) bool { return p.covers(h.At) })
	f.memory.put(p, f.values[store.Val])
}

// leave reports a product that is returned, since the callers that add to it may be
// unmarked or not written yet.
func (f *flow) leave(ret *ssa.Return) {
	for i, result := range ret.Results {
		for h := range f.values[result] {
			if h.isProduct() && !h.Product.Scales {
				f.add(holdings{h: true}, whyUnseen)
			} else {
				f.seen.put(place{Root: inResult, Path: resultStep(i)}, holdings{h: true})
			}
		}
	}
	for h := range f.memory {
		if h.At.Root != inLocal {
			h.At = h.At.outside()
			f.seen[h] = true
		}
	}
}
