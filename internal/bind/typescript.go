package bind

import (
	"encoding/json"
	"fmt"
	"go/constant"
	"strings"

	"github.com/tickwire/tickwire/internal/boundary"
)

const packageJSON = `{
  "name": %q,
  "description": "The game's rules and client, ` + marker + `",
  "version": "0.0.0",
  "private": true,
  "type": "module",
  "main": "./index.js",
  "types": "./index.d.ts",
  "exports": {
    ".": { "types": "./index.d.ts", "default": "./index.js" },
    "./game.wasm": "./game.wasm"
  }
}
`

func (b *builder) buildTypeScript(m *model) (files, error) {
	program, support, err := b.buildWasm()
	if err != nil {
		return nil, err
	}
	module, declarations := generateTypeScript(m)
	return files{
		"package.json": fmt.Appendf(nil, packageJSON, strings.Join(words(m.name), "-")),
		"index.js":     []byte(module),
		"index.d.ts":   []byte(declarations),
		"runtime.js":   []byte(banner + "\n" + runtimeFile("ts/compiled/runtime.js")),
		"runtime.d.ts": []byte(banner + "\n" + runtimeFile("ts/compiled/runtime.d.ts")),
		"wasm_exec.js": support,
		"game.wasm":    program,
	}, nil
}

// typeScript writes a module and its declarations side by side.
type typeScript struct {
	*model
	js, dts printer
}

func generateTypeScript(m *model) (module, declarations string) {
	g := &typeScript{model: m, js: printer{unit: "  "}, dts: printer{unit: "  "}}
	g.js.line("%s\n\nimport * as tw from \"./runtime.js\";\n\nexport { TickwireError } from \"./runtime.js\";\n", banner)
	g.js.line("const library = new tw.Library(new URL(\"./game.wasm\", import.meta.url), %#xn);\n", m.Fingerprint)
	g.js.line("export const load = (wasm) => library.load(wasm);")
	const types = "Abortable, CommandType, EffectType, Entity, EntityType, ErrorCode, Grant, GridRegion, GridType, InputType,\n" +
		"  RequestType, SingleType, StaticType, Unsubscribe, WasmSource, WritableEntityType,"
	g.dts.line("%s\n\nimport { TickwireError } from \"./runtime.js\";\nimport type {\n  %s\n} from \"./runtime.js\";\n", banner, types)
	g.dts.line("export { TickwireError };\nexport type {\n  %s\n};\n", types)
	g.doc("Loads the game's wasm, from beside this module unless it is given. Connecting does so by itself.")
	g.dts.line("export declare function load(wasm?: WasmSource): Promise<void>;")
	for _, v := range m.values {
		g.gap()
		g.doc(v.doc)
		g.js.line("export const %s = %s;", v.name, jsLiteral(v.value))
		g.dts.line("export declare const %s = %s;", v.name, jsLiteral(v.value))
	}
	for _, t := range m.types {
		if !t.internal && t.name != "ErrorCode" {
			g.declareType(t)
		}
	}
	for _, c := range m.Classes {
		g.class(c)
	}
	return g.js.String(), g.dts.String()
}

func (g *typeScript) gap() {
	g.js.gap()
	g.dts.gap()
}

func (g *typeScript) doc(text string) {
	text = strings.ReplaceAll(g.restyle(text, camel), "*/", "*\\/")
	switch {
	case strings.Contains(text, "\n"):
		g.dts.line("/**")
		g.dts.comment(" * ", text)
		g.dts.line(" */")
	case text != "":
		g.dts.line("/** %s */", text)
	}
}

func jsLiteral(v constant.Value) string {
	const largestExact = 1<<53 - 1
	switch n, exact := constant.Int64Val(constant.ToInt(v)); {
	case v.Kind() == constant.Int && (!exact || n > largestExact || n < -largestExact):
		return v.ExactString() + "n"
	case v.Kind() == constant.String:
		quoted, _ := json.Marshal(constant.StringVal(v)) // any string will
		return string(quoted)
	case v.Kind() == constant.Float:
		f, _ := constant.Float64Val(v)
		return fmt.Sprint(f)
	}
	return v.ExactString()
}

func (g *typeScript) typeOf(t *boundary.Type) string {
	if named := g.named[t.ID]; named != nil && t.Elem == nil {
		return named.name
	}
	switch t.Kind {
	case boundary.Bool:
		return "boolean"
	case "int64", "uint64":
		return "bigint"
	case boundary.String:
		return "string"
	case boundary.Time:
		return "Date | undefined"
	case boundary.Error:
		return "TickwireError | undefined"
	case boundary.Optional:
		return g.typeOf(t.Elem) + " | undefined"
	case boundary.Map:
		return fmt.Sprintf("Map<%s, %s>", g.typeOf(t.Elem.Fields[0].Type), g.typeOf(t.Elem.Fields[1].Type))
	case boundary.List, boundary.Array:
		return g.arrayOf(t)
	}
	return "number"
}

func (g *typeScript) arrayOf(t *boundary.Type) string {
	const longestTuple = 4 // as for a vector or a rotation
	switch element := g.typeOf(t.Elem); {
	case g.isBytes(t):
		return "Uint8Array"
	case t.Kind == boundary.Array && t.Len <= longestTuple:
		return "[" + element + strings.Repeat(", "+element, t.Len-1) + "]"
	case strings.Contains(element, "|"):
		return "(" + element + ")[]"
	default:
		return element + "[]"
	}
}

func (g *typeScript) codec(t *boundary.Type) string {
	switch {
	case t == nil:
		return "undefined"
	case g.isBytes(t):
		return "tw.bytes"
	case t.Kind == boundary.Struct || t.Elem != nil:
		return camel(g.nameOf(t)) + "Codec"
	case t.Kind == boundary.Fixed:
		return "tw.float64"
	case g.enumOf(t) != nil && strings.HasSuffix(string(t.Kind), "64"): // an enum is a number
		return "tw." + strings.TrimSuffix(string(t.Kind), "64")
	}
	return "tw." + string(t.Kind)
}

func (g *typeScript) declareType(t *namedType) {
	if g.isBytes(t.Type) {
		return
	}
	g.js.gap()
	switch name := g.codec(t.Type); t.Kind {
	case boundary.Struct:
		g.declareStruct(t)
	case boundary.Array:
		g.js.line("const %s = tw.array(%s, %d);", name, g.codec(t.Elem), t.Len)
	case boundary.List, boundary.Optional:
		g.js.line("const %s = tw.%s(%s);", name, t.Kind, g.codec(t.Elem))
	case boundary.Map:
		key, value := t.Elem.Fields[0], t.Elem.Fields[1]
		g.js.line("const %s = tw.map(%s, %s, %d, %d);", name, g.codec(key.Type), g.codec(value.Type), value.Offset, t.Elem.Size)
	default:
		g.declareEnum(t)
	}
}

func (g *typeScript) declareEnum(t *namedType) {
	g.gap()
	g.doc(t.doc)
	g.js.block(fmt.Sprintf("export const %s = Object.freeze({", t.name), "});", func() {
		g.dts.block(fmt.Sprintf("export declare enum %s {", t.name), "}", func() {
			for _, v := range t.values {
				g.doc(v.doc)
				g.dts.line("%s = %s,", v.name, v.value)
				g.js.line("%s: %s, %s: %q,", v.name, v.value, jsKey(v.value), v.name)
			}
		})
	})
}

func jsKey(v constant.Value) string {
	if constant.Sign(v) < 0 {
		return fmt.Sprintf("%q", v)
	}
	return v.String()
}

func offset(n int) string {
	if n == 0 {
		return "at"
	}
	return fmt.Sprintf("at + %d", n)
}

func (g *typeScript) declareStruct(t *namedType) {
	g.gap()
	g.doc(t.doc)
	g.dts.block(fmt.Sprintf("export interface %s {", t.name), "}", func() {
		for _, f := range t.fields {
			g.doc(withUnits(renamed(f.doc, f.Name, camel(f.name)), f.Type, "milliseconds"))
			if typeName := g.typeOf(f.Type); strings.HasSuffix(typeName, " | undefined") {
				g.dts.line("%s?: %s;", camel(f.name), typeName)
			} else {
				g.dts.line("%s: %s;", camel(f.name), typeName)
			}
		}
	})
	g.js.block(fmt.Sprintf("const %s = {", g.codec(t.Type)), "};", func() {
		g.js.line("size: %d,", t.Size)
		g.js.block("read: (m, at) => ({", "}),", func() {
			for _, f := range t.fields {
				g.js.line("%s: %s.read(m, %s),", camel(f.name), g.codec(f.Type), offset(f.Offset))
			}
		})
		g.js.block("write(w, at, v) {", "},", func() {
			for _, f := range t.fields {
				g.js.line("w.put(%s, %s, v.%s, %[3]q);", offset(f.Offset), g.codec(f.Type), camel(f.name))
			}
		})
	})
}

// withUnits adds those of a duration to a doc comment.
func withUnits(doc string, t *boundary.Type, units string) string {
	if t != nil && (t.Kind == boundary.Duration || t.Kind == boundary.Optional && t.Elem.Kind == boundary.Duration) {
		return strings.TrimSpace(doc + "\nIn " + units + ".")
	}
	return doc
}

func (g *typeScript) class(c *boundary.Class) {
	g.gap()
	g.doc(g.classDoc(c, "", c.Name))
	g.js.block(fmt.Sprintf("export class %s {", c.Name), "}", func() {
		g.dts.block(fmt.Sprintf("export declare class %s {", c.Name), "}", func() {
			g.dts.line("private constructor();")
			g.js.line("#link;\n")
			g.js.block("constructor(link) {", "}", func() {
				g.js.line("this.#link = link;")
				for _, member := range c.Members {
					g.member(member)
				}
			})
			for _, method := range c.Methods {
				if method.Role != boundary.Constructor && !isPlumbing(c, method) {
					g.method(c, method)
				}
			}
			for _, e := range c.Events {
				if replyOf(c, e.Name) == nil {
					g.event(c, e)
				}
			}
			g.gap()
			g.doc("Closes it, at the end of a `using` block.")
			g.dts.line("[Symbol.dispose](): void;")
			g.js.block(`[Symbol.dispose ?? Symbol.for("Symbol.dispose")]() {`, "}", func() { g.js.line("this.close();") })
		})
	})
	for _, method := range c.Methods {
		if method.Role == boundary.Constructor {
			g.constructor(c, method)
		}
	}
}

func (g *typeScript) member(member *boundary.Member) {
	name, class := camel(g.memberNames[member]), memberClass(member)
	types, codecs := g.typeOf(member.Value), g.codec(member.Value)
	if member.Answer != nil {
		types += ", " + g.typeOf(member.Answer)
		codecs += ", " + g.codec(member.Answer)
	}
	declared := fmt.Sprintf("%s<%s>", class, types)
	if member.Kind == "command" && member.Events[0].Unusable {
		declared = fmt.Sprintf(`Pick<%s, "send">`, declared)
	}
	g.dts.gap()
	g.doc(g.memberDoc(member, name))
	g.dts.line("readonly %s: %s;", name, declared)
	method, event := firstNumbers(member)
	g.js.line("this.%s = new tw.%s(link, %d, %d, %s);", name, class, method, event, codecs+gridSize(member))
}

// parameters returns a method's, with and without their types, and the expression of its argument.
func (g *typeScript) parameters(method *boundary.Method, abortable bool) (typed, plain []string, argument string) {
	if method.In == nil {
		argument = "undefined"
	} else {
		argument = fmt.Sprintf("tw.argument(%d)", method.In.Size)
	}
	for i, p := range params(method) {
		name, value, typeName, spread, mark := camel(p.Name), camel(p.Name), g.typeOf(p.Type), "", ""
		if p.Type.Kind == boundary.Struct {
			typeName = "Partial<" + typeName + ">"
		}
		switch {
		case p.Name == "Source":
			typeName, value = typeName+" | Grant", "tw.toSource(source)"
		case p.Name == "Options" && abortable:
			typeName, abortable = typeName+" & Abortable", false
		case method.Role == boundary.Update:
			typeName, spread = "Partial<"+g.typeOf(p.Type.Elem)+">[]", "..."
		case typeName == "bigint":
			typeName += " | number"
		}
		if mayOmit(method, i) {
			mark = "?"
		}
		typed = append(typed, spread+name+mark+": "+typeName)
		plain = append(plain, spread+name)
		argument += fmt.Sprintf(".put(%d, %s, %s, %q)", p.Offset, g.codec(p.Type), value, name)
	}
	if abortable {
		typed = append(typed, "options?: Abortable")
		plain = append(plain, "options")
	}
	return typed, plain, argument
}

func (g *typeScript) method(c *boundary.Class, method *boundary.Method) {
	name := camel(method.Name)
	typed, plain, argument := g.parameters(method, method.Role == boundary.Async)
	first, result := name, "void"
	body := fmt.Sprintf("this.#link.call(%d, %s);", method.Number, argument)
	switch {
	case method.Role == boundary.Update:
		body = fmt.Sprintf("this.#link.update(%s);", argument)
	case method.Name == "Close":
		body = fmt.Sprintf("this.#link.close(%d);", method.Number)
	case method.Role == boundary.Async:
		reply := replyOf(c, method.Name)
		if first, result = "async "+name, "Promise<void>"; reply.Value != nil {
			result = "Promise<" + g.typeOf(reply.Value) + ">"
		}
		body = fmt.Sprintf("return this.#link.askAndPoll(%d, %d, %s, %s, options?.signal);", method.Number, reply.Number, g.codec(reply.Value), argument)
	case method.Out != nil:
		result = g.typeOf(method.Out)
		body = fmt.Sprintf("return this.#link.get(%d, %s, %s);", method.Number, g.codec(method.Out), argument)
	}
	g.gap()
	g.doc(withUnits(g.classDoc(c, method.Name, name), method.Out, "milliseconds"))
	if method.Role == boundary.Property || method.Role == boundary.FrameProperty {
		first = "get " + name
		g.dts.line("get %s(): %s;", name, result)
	} else {
		g.dts.line("%s(%s): %s;", name, strings.Join(typed, ", "), result)
	}
	body = strings.NewReplacer(", undefined);", ");", "(undefined);", "();").Replace(body)
	g.js.block(fmt.Sprintf("%s(%s) {", first, strings.Join(plain, ", ")), "}", func() { g.js.line("%s", body) })
}

func (g *typeScript) event(c *boundary.Class, e *boundary.Event) {
	name, parameter := "on"+e.Name, ""
	if e.Value != nil {
		parameter = "value: " + g.typeOf(e.Value)
	}
	g.gap()
	g.doc(g.classDoc(c, "On"+e.Name, name))
	g.dts.line("%s(handler: (%s) => void): Unsubscribe;", name, parameter)
	g.js.block(name+"(handler) {", "}", func() {
		g.js.line("return this.#link.on(%d, %s, (_, value) => handler(value));", e.Number, g.codec(e.Value))
	})
}

func (g *typeScript) constructor(c *boundary.Class, method *boundary.Method) {
	name, ready := camel(method.Name), methodOf(c.Scope, "Ready")
	typed, plain, argument := g.parameters(method, ready != nil)
	g.gap()
	g.doc(g.classDoc(c, method.Name, name))
	g.dts.line("export declare function %s(%s): Promise<%s>;", name, strings.Join(typed, ", "), c.Name)
	g.js.block(fmt.Sprintf("export async function %s(%s) {", name, strings.Join(plain, ", ")), "}", func() {
		g.js.line("await library.load();")
		g.js.line("const link = library.open(%d, %d, %s);", method.Number, methodOf(c.Scope, "Update").Number, argument)
		if ready != nil {
			g.js.line("await link.opened(%d, %d, options?.signal);", ready.Number, methodOf(c.Scope, "Close").Number)
		}
		g.js.line("return new %s(link);", c.Name)
	})
}
