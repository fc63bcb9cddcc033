package bind

import (
	"fmt"
	"go/constant"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/boundary"
)

func (b *builder) buildC(m *model) (files, error) {
	file, library, err := b.buildNative(m, snake(m.name))
	if err != nil {
		return nil, err
	}
	if b.native.name != thisMachine {
		file = path.Join(strings.ReplaceAll(b.native.name, "/", "-"), file)
	}
	header, _ := generateC(m)
	return files{snake(m.name) + ".h": []byte(header), file: library}, nil
}

// cLanguage writes the header's declarations, and the definitions that go into the library.
type cLanguage struct {
	*model
	*printer
	definitions printer
}

func generateC(m *model) (header, definitions string) {
	types, functions := &printer{unit: "    "}, &printer{unit: "    "}
	g := &cLanguage{model: m, printer: types, definitions: printer{unit: "    "}}
	g.line("#define %s %#xULL", g.macro("Fingerprint"), m.Fingerprint)
	for _, v := range m.values {
		g.gap()
		g.doc(renamed(v.doc, v.name, g.macro(v.name)))
		g.line("#define %s %s", g.macro(v.name), cLiteral(v.value))
	}
	for _, t := range m.types {
		g.declareType(t)
	}
	g.declareEvents()
	g.printer = functions
	for _, c := range m.Classes {
		g.class(c)
	}
	header = strings.NewReplacer("// The game's types follow.\n", types.String(), "// The game's functions follow.\n", functions.String()).
		Replace(m.fillIn(runtimeFile("c/runtime.h")))
	return header, m.fillIn(runtimeFile("c/runtime.c")) + g.definitions.String()
}

func (g *cLanguage) doc(text string) { g.comment("/// ", g.restyle(text, snake)) }

func (g *cLanguage) typeName(name string) string { return pascal(g.name) + name }

func (g *cLanguage) function(name string) string { return snake(g.name) + "_" + snake(name) }

func (g *cLanguage) macro(name string) string { return strings.ToUpper(g.function(name)) }

// cKeywords has those of C and C++, and the macros of their usual headers, that could name a field.
var cKeywords = strings.Fields(`alignas alignof and asm assert auto bitand bitor bool break case catch char class compl complex concept const
	continue default delete do double else enum errno explicit export extern false far float for friend goto if inline int interface linux long
	mutable namespace near new not nullptr operator or private protected public register requires restrict return short signed sizeof small
	static stderr stdin stdout struct switch template this throw true try typedef typeid typename typeof union unix unsigned using virtual
	void volatile while xor`)

func cName(name string) string {
	if name = snake(name); slices.Contains(cKeywords, name) {
		return name + "_"
	}
	return name
}

func cLiteral(v constant.Value) string {
	switch n, signed := constant.Int64Val(constant.ToInt(v)); {
	case v.Kind() == constant.String:
		var quoted strings.Builder
		for _, b := range []byte(constant.StringVal(v)) {
			if b < ' ' || b > '~' || strings.ContainsRune(`"\?`, rune(b)) {
				fmt.Fprintf(&quoted, `\%03o`, b)
			} else {
				quoted.WriteByte(b)
			}
		}
		return `"` + quoted.String() + `"`
	case v.Kind() == constant.Float:
		return "((double)" + jsLiteral(v) + ")"
	case v.Kind() == constant.Int && !signed:
		return v.ExactString() + "ULL"
	case n < 0:
		return "(" + v.ExactString() + ")"
	}
	return v.ExactString()
}

var cTypes = map[boundary.Kind]string{
	"bool": "bool", "float32": "float", "float64": "double", "int": "int64_t", "uint": "uint64_t",
	boundary.Fixed: "double", boundary.Duration: "int64_t", boundary.Time: "int64_t",
}

// declare returns the declaration of a name, which may be one such as "*items", as a type.
func (g *cLanguage) declare(t *boundary.Type, name string) string {
	base := cTypes[t.Kind]
	switch {
	case t.Kind == boundary.Array && name[0] == '*':
		return g.declare(t.Elem, fmt.Sprintf("(%s)[%d]", name, t.Len))
	case t.Kind == boundary.Array:
		return g.declare(t.Elem, fmt.Sprintf("%s[%d]", name, t.Len))
	case t.Kind == boundary.Optional:
		return g.pointer(t.Elem, name)
	case t.Kind == boundary.Error:
		return g.pointer(g.Failure, name)
	case t.Kind == boundary.String || g.named[t.ID] != nil:
		base = g.typeName(g.nameOf(t))
	case base == "":
		base = string(t.Kind) + "_t"
	}
	return base + " " + name
}

func (g *cLanguage) pointer(t *boundary.Type, name string) string {
	return "const " + strings.TrimPrefix(g.declare(t, "*"+name), "const ")
}

func (g *cLanguage) structure(name string, body func()) {
	g.block(fmt.Sprintf("typedef struct %s {", g.typeName(name)), fmt.Sprintf("} %s;", g.typeName(name)), body)
}

func (g *cLanguage) declareType(t *namedType) {
	if t.Kind == boundary.Array || t.Kind == boundary.Optional {
		return
	}
	g.gap()
	g.doc(renamed(t.doc, t.name, g.typeName(t.name)))
	switch t.Kind {
	case boundary.Struct:
		g.structure(t.name, func() { g.declareFields(t) })
	case boundary.List:
		g.structure(t.name, func() { g.line("%s;\n%ssize_t count;", g.pointer(t.Elem, "items"), g.unit) })
	case boundary.Map:
		g.structure(t.name+"Entry", func() {
			g.line("%s;", g.declare(t.Elem.Fields[0].Type, "key"))
			g.line("%s;", g.declare(t.Elem.Fields[1].Type, "value"))
		})
		g.gap()
		g.doc("In a result, its entries are in the order of their keys.")
		g.structure(t.name, func() { g.line("const %s *items;\n%ssize_t count;", g.typeName(t.name+"Entry"), g.unit) })
	default:
		g.declareEnum(t)
	}
}

func (g *cLanguage) declareFields(t *namedType) {
	for _, f := range t.fields {
		doc := withUnits(renamed(f.doc, f.Name, cName(f.name)), f.Type, "nanoseconds")
		if f.Type.Kind == boundary.Time {
			doc = strings.TrimSpace(doc + "\nIn Unix milliseconds, or 0.")
		}
		g.doc(doc)
		g.line("%s;", g.declare(f.Type, cName(f.name)))
	}
	if len(t.fields) == 0 {
		g.line("char unused;")
	}
}

// declareEnum uses a typedef, since the size of a C enum is the compiler's choice.
func (g *cLanguage) declareEnum(t *namedType) {
	g.line("typedef %s;", g.declare(&boundary.Type{Kind: t.Kind}, g.typeName(t.name)))
	g.block("enum {", "};", func() {
		for _, v := range t.values {
			name := g.macro(strings.TrimSuffix(t.name, "Code") + " " + v.name)
			if t.name == "ErrorCode" && v.name == "Ok" {
				name = g.macro(v.name)
			}
			g.doc(renamed(v.doc, v.name, name))
			if n, ok := constant.Int64Val(v.value); ok && n >= math.MinInt32 && n <= math.MaxInt32 {
				g.line("%s = %d,", name, n)
			} else {
				g.line("#define %s %s", name, cLiteral(v.value))
			}
		}
	})
}

// memberDocs describes the functions and events of each kind of declaration.
var memberDocs = map[string]string{
	"input Set":         "Gives a seat's input, counting from 0. Call it on each frame, before the update. It holds until\nthe next call, except that a pulse goes to exactly one tick.",
	"input Stale":       "A press that will never run, as it missed its tick by over a second. The id is the seat.",
	"entity Render":     "Gets those to draw on this frame: the player's own predicted, and the others interpolated.",
	"entity Latest":     "Gets each as the server last described it, with no owner.",
	"entity Drawn":      "Gets one as it is drawn on this frame, or NULL.",
	"entity Mine":       "Gets the one that this client controls, or else one that it owns, or NULL.",
	"entity LatestTick": "Gets the tick of an entity's latest state, or 0.",
	"entity Write":      "Sets the state of one that this client owns. Start each change from what is drawn.",
	"entity Spawn":      "The entity with the id is first drawn, whether it is new or has come into view.",
	"entity Change":     "The entity with the id has reached a new state.",
	"entity Despawn":    "The entity with the id is no longer drawn. The value is what was last drawn.",
	"entity Reject":     "The server did not make the predicted spawn with the id.",
	"single Render":     "Gets the state at the moment that is being drawn. It is zero until it arrives.",
	"single Latest":     "Gets the state as the server last described it.",
	"single Change":     "The drawn state has arrived or changed.",
	"static Get":        "Gets a copy of the data.",
	"static Version":    "Gets a number that changes when the data does.",
	"static Change":     "The data has arrived or changed.",
	"entity Gliding":    "Gets whether an entity has just changed parent, and is drawn on its way to its new place.",
	"grid Get":          "Gets a tile as it looks on this frame, or zeros outside the grid.",
	"grid Has":          "Gets whether a tile is in the grid, and has arrived.",
	"grid Read":         "Gets a region's tiles, with x changing fastest and z slowest.",
	"grid Change":       "A region to redraw: one tile, or a chunk that has come into view or left it.",
	"command Send":      "Queues a message, to leave with the next update.",
	"request Call":      "Asks the server. The outcome is an event of a later update, whose id is the tag.",
	"request Reply":     "The outcome of the call whose tag is the id: a value, or else a failure.",
}

type cEvent struct {
	*boundary.Event
	name, doc string
}

func (g *cLanguage) events() (list []cEvent) {
	for _, c := range g.Classes {
		for _, e := range c.Events {
			doc := strings.Replace(g.classDoc(c, "On"+e.Name, "This"), "adds a handler", "is", 1)
			if replyOf(c, e.Name) != nil {
				doc = memberDocs["request Reply"]
			}
			list = append(list, cEvent{e, c.Name + " " + e.Name, doc})
		}
		for _, member := range c.Members {
			for _, e := range member.Events {
				if !e.Unusable {
					list = append(list, cEvent{e, g.memberNames[member] + " " + e.Name, memberDocs[member.Kind+" "+e.Name]})
				}
			}
		}
	}
	return list
}

func (g *cLanguage) declareEvents() {
	g.gap()
	g.line("typedef uint32_t %s;", g.typeName("EventKind"))
	g.block("enum {", "};", func() {
		for _, e := range g.events() {
			if g.doc(e.doc); e.Lazy {
				g.doc("It is reported only after " + g.function("listen") + ".")
			}
			g.line("%s = %d,", g.macro("Event "+e.name), e.Number)
		}
	})
	g.gap()
	g.doc("Something that an update reports. Its value is the member that is named after its kind.")
	g.structure("Event", func() {
		g.line("%s kind;", g.typeName("EventKind"))
		g.line("uint64_t id;")
		g.block("union {", "};", func() {
			for _, e := range g.events() {
				if e.Value != nil {
					g.line("%s;", g.pointer(e.Value, snake(e.name)))
				}
			}
		})
		g.line("%s;", g.pointer(g.Failure, "failure"))
	})
	g.gap()
	g.structure("EventList", func() { g.line("const %s *items;\n%ssize_t count;", g.typeName("Event"), g.unit) })
}

func (g *cLanguage) class(c *boundary.Class) {
	g.gap()
	g.doc(g.classDoc(c, "", g.typeName(c.Name)))
	g.line("typedef uint32_t %s;", g.typeName(c.Name))
	for _, method := range c.Methods {
		name := g.function(c.Name + " " + method.Name)
		if method.Role == boundary.Constructor {
			name = g.function(method.Name)
		}
		doc := withUnits(g.classDoc(c, method.Name, name), method.Out, "nanoseconds")
		if method.Role == boundary.Async {
			doc += "\nIt returns at once. The outcome is an event of a later update, whose id is the tag."
		}
		g.method(c, method, name, doc, true)
	}
	for _, member := range c.Members {
		if slices.ContainsFunc(member.Methods, func(m *boundary.Method) bool { return m.Role != boundary.Unusable }) {
			g.gap()
			g.comment("// ", g.memberDoc(member, snake(g.memberNames[member])))
		}
		for axis, name := range []string{"Width", "Height", "Depth"} {
			if member.Kind == "grid" {
				g.line("#define %s %d", g.macro(g.memberNames[member]+" Grid "+name), member.Size[axis])
			}
		}
		for _, method := range member.Methods {
			if method.Role != boundary.Unusable {
				g.method(c, method, g.function(g.memberNames[member]+" "+method.Name), memberDocs[member.Kind+" "+method.Name], false)
			}
		}
	}
}

// cCall is a function's parameters, and what its body makes of them.
type cCall struct {
	parameters, before []string
	handle, arg, in    string
}

func (g *cLanguage) method(c *boundary.Class, method *boundary.Method, name, doc string, spread bool) {
	call := cCall{handle: "0", arg: "0", in: "NULL"}
	if method.Role != boundary.Constructor {
		call.handle = snake(c.Name)
		call.parameters = append(call.parameters, g.typeName(c.Name)+" "+call.handle)
	}
	if method.Arg != "" {
		call.arg = snake(method.Arg)
		call.parameters = append(call.parameters, "uint64_t "+call.arg)
	}
	if method.In != nil && spread {
		g.spread(&call, method.In)
	} else if method.In != nil {
		call.in = "value"
		call.parameters = append(call.parameters, g.pointer(method.In, "value"))
	}
	helper, last := "call_for", "result, sizeof *result"
	buffer := g.typeName("Buffer") + " *buffer"
	switch {
	case method.Out == nil:
		helper, last = "call", "NULL"
	case method.Role == boundary.Constructor:
		call.parameters = append(call.parameters, g.typeName(c.Name)+" *result")
	case method.Role == boundary.Update:
		helper, last = "call_into", "buffer, events, sizeof *events"
		call.parameters = append(call.parameters, buffer, g.typeName("EventList")+" *events")
	case method.Out.HasAddresses():
		helper, last = "call_into", "buffer, "+last
		call.parameters = append(call.parameters, buffer, g.declare(method.Out, "*result"))
	default:
		call.parameters = append(call.parameters, g.declare(method.Out, "*result"))
	}
	signature := fmt.Sprintf("%s %s(%s)", g.typeName("ErrorCode"), name, strings.Join(call.parameters, ", "))
	g.gap()
	g.doc(doc)
	g.line("%s %s;", g.macro("API"), signature)
	g.definitions.gap()
	g.definitions.block(signature+" {", "}", func() {
		for _, statement := range call.before {
			g.definitions.line("%s", statement)
		}
		g.definitions.line("return %s(%s, %d, %s, %s, %s);", helper, call.handle, method.Number, call.arg, call.in, last)
	})
}

// spread makes each field of a struct a parameter. One that is a struct may be NULL for zeros.
func (g *cLanguage) spread(call *cCall, in *boundary.Type) {
	var fields, sets []string
	for _, p := range in.Fields {
		name := cName(p.Name)
		fields = append(fields, g.declare(p.Type, name)+";")
		parameter, set := g.declare(p.Type, name), fmt.Sprintf("in.%s = %[1]s;", name)
		switch p.Type.Kind {
		case boundary.String:
			parameter, set = "const char *"+name, fmt.Sprintf("in.%s = string_of(%[1]s);", name)
		case boundary.Struct:
			parameter, set = g.pointer(p.Type, name), fmt.Sprintf("if (%s) in.%[1]s = *%[1]s;", name)
		case boundary.List:
			parameter, set = g.pointer(p.Type.Elem, name)+", size_t count", fmt.Sprintf("in.%s.items = %[1]s, in.%[1]s.count = count;", name)
		}
		call.parameters = append(call.parameters, parameter)
		sets = append(sets, set)
	}
	call.in = "&in"
	call.before = append([]string{"struct { " + strings.Join(fields, " ") + " } in;", "memset(&in, 0, sizeof in);"}, sets...)
}
