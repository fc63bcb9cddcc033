package determinism

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// dynamicCall is a call through an interface or a type parameter. It is described
// by names, so that packages further down can match their own types against it.
type dynamicCall struct {
	Method          string
	Params, Results int
	Others          string // all the interface's methods, between spaces
}

type dynamicSite struct {
	dynamicCall
	pos token.Pos
}

func (g *graph) isStandard(pkg *types.Package) bool {
	if pkg == nil {
		return true
	}
	inModule := g.pass.Module != nil && strings.HasPrefix(pkg.Path()+"/", g.pass.Module.Path+"/")
	return pkg != g.pass.Pkg && !inModule && looksStandard(pkg.Path())
}

// asDynamic leaves out the standard interfaces, such as io.Writer, which nearly
// everything in a program could stand behind.
func (g *graph) asDynamic(obj types.Object) (dynamicCall, bool) {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil || g.isStandard(fn.Pkg()) {
		return dynamicCall{}, false
	}
	iface, ok := fn.Signature().Recv().Type().Underlying().(*types.Interface)
	if !ok {
		return dynamicCall{}, false
	}
	var names []string
	for m := range iface.Methods() {
		names = append(names, m.Name())
	}
	return dynamicCall{fn.Name(), fn.Signature().Params().Len(), fn.Signature().Results().Len(), strings.Join(names, " ")}, true
}

// resolveDynamicCalls joins each dynamic call to every known method that it could reach.
func (g *graph) resolveDynamicCalls() {
	var methods []types.Object
	for _, fact := range g.pass.AllObjectFacts() {
		methods = append(methods, fact.Object)
	}
	slices.SortFunc(methods, func(a, b types.Object) int { return cmp.Compare(standardName(a), standardName(b)) })
	for _, n := range g.nodes {
		methods = append(methods, n.object)
	}
	byName := map[string][]*types.Func{}
	for _, obj := range methods {
		if t := receiverOf(obj); t != nil && !types.IsInterface(t) {
			byName[obj.Name()] = append(byName[obj.Name()], obj.(*types.Func))
		}
	}
	for _, n := range g.nodes {
		for i := 0; i < len(n.dynamic); i++ { // use may add more
			d := n.dynamic[i]
			for _, fn := range byName[d.Method] {
				if d.reaches(fn) {
					g.use(n, d.pos, fn)
				}
			}
		}
	}
}

func (d dynamicCall) reaches(fn *types.Func) bool {
	if s := fn.Signature(); s.Params().Len() != d.Params || s.Results().Len() != d.Results {
		return false
	}
	for name := range strings.FieldsSeq(d.Others) {
		if obj, _, _ := types.LookupFieldOrMethod(receiverOf(fn), true, fn.Pkg(), name); obj == nil {
			return false
		}
	}
	return true
}
