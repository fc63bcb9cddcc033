package determinism

import (
	"go/types"
	"slices"
	"strings"
)

var (
	goroutineFault = fault{Kind: kindConcurrent, What: "a goroutine runs in an order that varies", Fix: "call the function directly"}
	selectFault    = fault{Kind: kindConcurrent, What: "select depends on timing and on chance", Fix: "read channels outside the step, and pass the result in as input"}
)

func mapFault(what string) fault {
	return fault{Kind: kindMap, What: what + " gives a random order", Fix: "range over tickwire.Sorted(m) or slices.Sorted(maps.Keys(m))"}
}

// standardName is "append", "time.Now" or "sync/atomic.Int32.Add".
func standardName(obj types.Object) string {
	if obj.Pkg() == nil {
		return obj.Name()
	}
	path := strings.TrimSuffix(obj.Pkg().Path(), "/v2")
	if t := receiverOf(obj); t != nil {
		path += "." + t.Obj().Name()
	}
	return path + "." + obj.Name()
}

// among reports whether name is prefix followed by one of the space-separated words.
func among(name, prefix, words string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && slices.Contains(strings.Fields(words), rest)
}

// exactMath is what IEEE 754 defines to the last bit, or that only moves bits.
const exactMath = `Abs Ceil Copysign Dim FMA Float32bits Float32frombits Float64bits Float64frombits Floor Frexp
	Ilogb Inf IsInf IsNaN Ldexp Logb Max Min Mod Modf NaN Nextafter Nextafter32 Pow10 Remainder Round RoundToEven
	Signbit Sqrt Trunc`

// standardFault judges a use of the standard library.
func standardFault(obj types.Object) (fault, bool) {
	name := standardName(obj)
	_, isFunc := obj.(*types.Func)
	plain := func(path string) bool { return isFunc && name == path+"."+obj.Name() }
	switch {
	case iteratesMap(name), among(name, "reflect.Value.", "MapKeys MapRange"), name == "sync.Map.Range":
		return mapFault(name), true
	case among(name, "time.", "Now Since Until After AfterFunc Tick NewTimer NewTicker Sleep"),
		among(name, "context.", "WithTimeout WithDeadline WithTimeoutCause WithDeadlineCause"):
		return fault{Kind: kindClock, What: name + " depends on the clock", Fix: "count frames in the state"}, true
	case plain("math/rand") && !strings.HasPrefix(obj.Name(), "New"), obj.Pkg().Path() == "crypto/rand", name == "hash/maphash.MakeSeed":
		return fault{Kind: kindRandom, What: name + " is randomness that peers do not share", Fix: "keep a seeded fixed.Rand in the state"}, true
	case name == "sync.WaitGroup.Go", name == "context.AfterFunc":
		return goroutineFault, true
	case name == "reflect.Select":
		return selectFault, true
	case plain("math") && !among(name, "math.", exactMath), plain("math/cmplx") && !among(name, "math/cmplx.", "Conj Inf IsInf IsNaN NaN"),
		among(name, "math/rand.", "Rand.NormFloat64 Rand.ExpFloat64 Zipf.Uint64"):
		return fault{Kind: kindMath, What: name + " varies by processor", Fix: "use package fixed, or a table of constants"}, true
	}
	return fault{}, false
}

// addedArguments counts the leading arguments that a standard function can bring to a sum,
// once it is inlined.
func addedArguments(name string) int {
	switch name {
	case "math.Dim":
		return 2
	case "math.Modf", "math/cmplx.Conj":
		return 1
	}
	return 0
}

func iteratesMap(name string) bool { return among(name, "maps.", "Keys Values All") }

func ignoresOrder(name string) bool {
	return among(name, "slices.", "Sorted SortedFunc") || among(name, "maps.", "Collect Insert")
}

func sortsArgument(name string) bool {
	return among(name, "slices.", "Sort SortFunc SortStableFunc") || among(name, "sort.", "Ints Strings Float64s Slice SliceStable Sort Stable")
}

// mutatesFirst reports whether a built-in or standard function writes through its
// receiver, or else its first argument.
func mutatesFirst(name string) bool {
	method := name[strings.LastIndex(name, ".")+1:]
	switch {
	case strings.HasPrefix(name, "sync/atomic."):
		return !strings.HasPrefix(method, "Load")
	case strings.HasPrefix(name, "math/rand."):
		return strings.Count(name, ".") == 2
	case strings.HasPrefix(name, "bytes.Buffer."), strings.HasPrefix(name, "strings.Builder."):
		return !among(method, "", "Len Cap String Bytes Available")
	}
	return sortsArgument(name) || among(name, "", "delete clear copy") ||
		among(name, "slices.", "Reverse Delete DeleteFunc Compact CompactFunc Replace") ||
		among(name, "maps.", "Copy Insert DeleteFunc") ||
		among(name, "sync.Map.", "Store Delete Swap Clear LoadOrStore LoadAndDelete CompareAndSwap CompareAndDelete")
}
