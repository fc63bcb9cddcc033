package determinism

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// maxEffects bounds the work that a call costs. A function that moves more floats than
// this is far too large to inline.
const maxEffects = 512

// effectsOf returns what a function would do with its caller's floats, were it inlined.
func (f *fusionFinder) effectsOf(fn *ssa.Function) []holding {
	if generic := fn.Origin(); generic != nil {
		fn = generic
	}
	if effects, ok := f.effects[fn]; ok {
		return effects
	}
	if fn.Blocks == nil {
		return f.importedEffects(fn.Object())
	}
	f.effects[fn] = nil // for recursive calls
	body := flow{fusionFinder: f, fn: fn, values: map[ssa.Value]holdings{}, seen: holdings{}, at: fn.Pos()}
	body.follow()
	if len(body.seen) <= maxEffects {
		// Facts must encode the same way on each run, for the cache of "go vet".
		f.effects[fn] = slices.SortedFunc(maps.Keys(body.seen), func(a, b holding) int {
			return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
		})
	}
	return f.effects[fn]
}

func (f *fusionFinder) importedEffects(fn types.Object) []holding {
	if fn == nil || fn.Pkg() == nil {
		return nil
	}
	var s summary
	for i := range addedArguments(standardName(fn)) {
		s.Floats = append(s.Floats, holding{At: place{Root: inSum}, Input: place{Param: i + 1}})
	}
	f.pass.ImportObjectFact(fn, &s)
	return s.Floats
}

// noteFunctions remembers the functions and methods that a later call could reach by way
// of a function value or an interface.
func (f *flow) noteFunctions(instruction ssa.Instruction) {
	operands := instruction.Operands(nil)
	switch in := instruction.(type) {
	case *ssa.Call:
		operands = operands[1:] // the first is called, and not kept
	case *ssa.MakeInterface:
		for wanted := range in.Type().Underlying().(*types.Interface).Methods() {
			found, _, _ := types.LookupFieldOrMethod(in.X.Type(), true, wanted.Pkg(), wanted.Name())
			method, ok := found.(*types.Func)
			if !ok { // it was just rounded, which hides its type
				continue
			}
			if fn := f.fn.Prog.FuncValue(method.Origin()); fn != nil {
				f.named = append(f.named, f.effectsOf(fn))
			}
		}
	}
	for _, operand := range operands {
		if fn, ok := (*operand).(*ssa.Function); ok {
			f.named = append(f.named, f.effectsOf(fn))
		}
	}
}

// handsOverCode reports whether a callee is given, or has captured, something to call.
func handsOverCode(call *ssa.CallCommon) bool {
	given := call.Args
	if closure, ok := call.Value.(*ssa.MakeClosure); ok {
		given = slices.Concat(given, closure.Bindings)
	}
	return slices.ContainsFunc(given, func(v ssa.Value) bool {
		t := v.Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		iface, isInterface := t.Underlying().(*types.Interface)
		return holdsFunc(t, 1) || isInterface && iface.NumMethods() > 0
	})
}

func (f *flow) call(call *ssa.CallCommon) holdings {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return f.builtin(builtin.Name(), call.Args)
	}
	if f.isAllowed(f.at) {
		return nil
	}
	results := holdings{}
	callee := call.StaticCallee()
	if callee == nil {
		f.add(f.values[call.Value], whyUnseen)
		for _, arg := range call.Args {
			f.add(f.values[arg], whyUnseen)
		}
	}
	// The functions named here may run before, during or after what the callee does itself.
	callNamed := func() {
		if callee == nil || handsOverCode(call) {
			for _, effects := range f.named {
				f.apply(effects, nil, results)
			}
		}
	}
	callNamed()
	if callee != nil {
		f.apply(f.effectsOf(callee), call.Args, results)
		callNamed()
	}
	if call.Signature().Results().Len() == 1 {
		return results.part(resultStep(0))
	}
	return results
}

func (f *flow) builtin(name string, args []ssa.Value) holdings {
	result := holdings{}
	switch name {
	case "complex", "real", "imag":
		for _, arg := range args {
			maps.Copy(result, f.values[arg])
		}
	case "min", "max":
		if len(args) == 1 {
			return f.values[args[0]]
		}
	}
	return result
}

// apply does what a callee does. The arguments are nil if they are not known.
func (f *flow) apply(effects []holding, args []ssa.Value, results holdings) {
	bind := func(p place) place {
		switch {
		case p.Param == 0:
			return p
		case args == nil:
			return place{Root: inPointee, Path: p.Path}
		}
		return placeOf(args[p.Param-1]).at(p.Path)
	}
	stored := holdings{} // inputs are as they were before the call
	for _, effect := range effects {
		var value holdings
		switch input := effect.Input; {
		case effect.isProduct():
			value = holdings{{Product: effect.Product}: true}
		case input.Root != inValue:
			value = f.load(bind(input))
		case args != nil:
			value = f.values[args[input.Param-1]].part(input.Path)
		}
		switch effect.At.Root {
		case inSum:
			f.add(value, whyUnseen)
		case inResult:
			results.put(place{Path: effect.At.Path}, value)
		default:
			stored.put(bind(effect.At), value)
		}
	}
	maps.Copy(f.memory, stored)
}
