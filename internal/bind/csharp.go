package bind

import (
	"fmt"
	"go/constant"
	"go/types"
	"html"
	"math"
	"path"
	"strings"
	"unicode/utf16"

	"github.com/tickwire/tickwire/internal/boundary"
)

func (b *builder) buildCSharp(m *model) (files, error) {
	file, library, err := b.buildNative(m, "tickwire_"+snake(m.name))
	if err != nil {
		return nil, err
	}
	return files{
		pascal(m.name) + "Bindings.cs":               []byte(generateCSharp(m)),
		pascal(m.name) + "Runtime.cs":                []byte(m.fillIn(runtimeFile("csharp/Runtime.cs"))),
		pascal(m.name) + ".props":                    []byte(m.fillIn(runtimeFile("csharp/Template.props"))),
		path.Join("Plugins", b.native.plugins, file): library,
	}, nil
}

type cSharp struct {
	*model
	printer
}

func generateCSharp(m *model) string {
	g := &cSharp{m, printer{unit: "    "}}
	g.line("%s\n\n#pragma warning disable 1591 // what has no comment in Go has none here\n", banner)
	g.line("using System;\nusing System.Collections.Generic;\nusing System.Threading;\nusing System.Threading.Tasks;\n")
	g.braces("namespace Tickwire."+pascal(m.name), func() {
		for _, c := range m.Classes {
			g.class(c)
		}
		g.declareConstants()
		for _, t := range m.types {
			if !t.internal && t.Elem == nil {
				g.declareType(t)
			}
		}
		g.gap()
		g.braces("internal static partial class Native", func() { g.line("public const ulong Fingerprint = %#x;", m.Fingerprint) })
		g.gap()
		g.braces("internal static class Layouts", g.declareCodecs)
	})
	return g.String()
}

func (g *cSharp) braces(first string, body func()) { g.block(first+"\n{", "}", body) }

func (g *cSharp) doc(text string) {
	text = strings.NewReplacer("&#39;", "'", "&#34;", `"`).Replace(html.EscapeString(g.restyle(text, pascal)))
	if strings.Contains(text, "\n") {
		g.comment("/// ", "<summary>\n"+text+"\n</summary>")
	} else if text != "" {
		g.line("/// <summary>%s</summary>", text)
	}
}

var cSharpTypes = map[boundary.Kind]string{
	"bool": "bool", "int8": "sbyte", "int16": "short", "int32": "int", "int64": "long", "int": "long",
	"uint8": "byte", "uint16": "ushort", "uint32": "uint", "uint64": "ulong", "uint": "ulong",
	"float32": "float", "float64": "double", boundary.Fixed: "double", boundary.String: "string",
	boundary.Duration: "TimeSpan", boundary.Time: "DateTimeOffset?", boundary.Error: "TickwireException",
}

func isReference(t *boundary.Type) bool { return t.Elem != nil || t.Kind == boundary.String }

func (g *cSharp) typeOf(t *boundary.Type) string {
	switch {
	case t.Kind == boundary.Array || g.isBytes(t):
		return g.typeOf(t.Elem) + "[]"
	case t.Kind == boundary.List:
		return "List<" + g.typeOf(t.Elem) + ">"
	case t.Kind == boundary.Map:
		return fmt.Sprintf("Dictionary<%s, %s>", g.typeOf(t.Elem.Fields[0].Type), g.typeOf(t.Elem.Fields[1].Type))
	case t.Kind == boundary.Optional && isReference(t.Elem):
		return g.typeOf(t.Elem)
	case t.Kind == boundary.Optional:
		return g.typeOf(t.Elem) + "?"
	case g.named[t.ID] != nil:
		return g.nameOf(t)
	}
	return cSharpTypes[t.Kind]
}

func plainCodec(kind boundary.Kind) string {
	same := map[boundary.Kind]boundary.Kind{boundary.Int: "int64", boundary.Uint: "uint64", boundary.Fixed: "float64"}
	if same[kind] != "" {
		kind = same[kind]
	}
	return "Codecs." + title(string(kind))
}

func (g *cSharp) codec(t *boundary.Type) string {
	switch {
	case g.isBytes(t):
		return "Codecs.Bytes"
	case g.named[t.ID] != nil:
		return "Layouts.Of" + g.nameOf(t)
	}
	return plainCodec(t.Kind)
}

func (g *cSharp) declareConstants() {
	if len(g.values) == 0 {
		return
	}
	g.gap()
	g.doc("The game's constants.")
	g.braces("public static class Constants", func() {
		for _, v := range g.values {
			if typeName, literal := cSharpLiteral(v); typeName != "" {
				g.doc(v.doc)
				g.line("public const %s %s = %s;", typeName, pascal(v.name), literal)
			}
		}
	})
}

func cSharpLiteral(v namedValue) (typeName, literal string) {
	n, signed := constant.Int64Val(constant.ToInt(v.value))
	_, unsigned := constant.Uint64Val(constant.ToInt(v.value))
	switch kind := v.value.Kind(); {
	case kind == constant.Bool:
		return "bool", v.value.String()
	case kind == constant.String:
		for _, unit := range utf16.Encode([]rune(constant.StringVal(v.value))) {
			if unit < ' ' || unit > '~' || unit == '"' || unit == '\\' {
				literal += fmt.Sprintf(`\u%04x`, unit)
			} else {
				literal += string(rune(unit))
			}
		}
		return "string", `"` + literal + `"`
	case kind == constant.Float && v.kind != types.Float64: // engines draw with floats
		return "float", jsLiteral(v.value) + "f"
	case kind == constant.Float:
		return "double", jsLiteral(v.value) + "d"
	case signed && n >= math.MinInt32 && n <= math.MaxInt32:
		return "int", v.value.ExactString()
	case signed:
		return "long", v.value.ExactString()
	case unsigned:
		return "ulong", v.value.ExactString()
	}
	return "", ""
}

func (g *cSharp) declareType(t *namedType) {
	g.gap()
	g.doc(t.doc)
	if t.Kind != boundary.Struct {
		g.braces(fmt.Sprintf("public enum %s : %s", t.name, cSharpTypes[t.Kind]), func() {
			for _, v := range t.values {
				g.doc(v.doc)
				g.line("%s = %s,", v.name, v.value)
			}
		})
		return
	}
	g.braces("public partial struct "+t.name, func() {
		for _, f := range t.fields {
			g.doc(renamed(f.doc, f.Name, pascal(f.name)))
			g.line("public %s %s;", g.typeOf(f.Type), pascal(f.name))
		}
	})
}

func (g *cSharp) declareCodecs() {
	for _, t := range g.types {
		if !t.internal && !g.isBytes(t.Type) {
			g.line("public static readonly Codec<%s> Of%s = %s;", g.typeOf(t.Type), t.name, g.newCodec(t))
		}
	}
	for _, t := range g.types {
		if !t.internal && t.Kind == boundary.Struct {
			g.structCodec(t)
		}
	}
}

func (g *cSharp) newCodec(t *namedType) string {
	switch {
	case t.Kind == boundary.Struct:
		return "new " + t.name + "Layout()"
	case t.Kind == boundary.Array:
		return fmt.Sprintf("new ArrayCodec<%s>(%s, %d)", g.typeOf(t.Elem), g.codec(t.Elem), t.Len)
	case t.Kind == boundary.List:
		return fmt.Sprintf("new ListCodec<%s>(%s)", g.typeOf(t.Elem), g.codec(t.Elem))
	case t.Kind == boundary.Map:
		key, value := t.Elem.Fields[0], t.Elem.Fields[1]
		return fmt.Sprintf("new MapCodec<%s, %s>(%s, %s, %d, %d)",
			g.typeOf(key.Type), g.typeOf(value.Type), g.codec(key.Type), g.codec(value.Type), value.Offset, t.Elem.Size)
	case t.Kind == boundary.Optional && isReference(t.Elem):
		return fmt.Sprintf("new ReferenceCodec<%s>(%s)", g.typeOf(t.Elem), g.codec(t.Elem))
	case t.Kind == boundary.Optional:
		return fmt.Sprintf("new NullableCodec<%s>(%s)", g.typeOf(t.Elem), g.codec(t.Elem))
	}
	return fmt.Sprintf("new PlainCodec<%[1]s>(%[2]d, (r, at) => (%[1]s)%[3]s.Read(r, at), (w, at, v) => w.Integer(at, %[2]d, (long)v))",
		t.name, t.Size, plainCodec(t.Kind))
}

// directReads spare the commonest fields a virtual call, which Mono does not optimise away.
var directReads = map[boundary.Kind]string{
	"bool": "r.Bytes[%s] != 0", "uint8": "r.Bytes[%s]", "int8": "(sbyte)r.Bytes[%s]",
	"int16": "r.Int16(%s)", "uint16": "(ushort)r.Int16(%s)", "int32": "r.Int32(%s)", "uint32": "(uint)r.Int32(%s)",
	"int64": "r.Int64(%s)", "int": "r.Int64(%s)", "uint64": "(ulong)r.Int64(%s)", "float32": "r.Float32(%s)",
}

func (g *cSharp) structCodec(t *namedType) {
	g.gap()
	g.braces(fmt.Sprintf("private sealed class %sLayout : Codec<%[1]s>", t.name), func() {
		g.line("public %sLayout() : base(%d) { }\n", t.name, t.Size)
		g.braces(fmt.Sprintf("public override void Read(Reader r, int at, ref %s value)", t.name), func() {
			for _, f := range t.fields {
				if read := directReads[f.Type.Kind]; read != "" && g.named[f.Type.ID] == nil {
					g.line("value.%s = %s;", pascal(f.name), fmt.Sprintf(read, offset(f.Offset)))
				} else {
					g.line("%s.Read(r, %s, ref value.%s);", g.codec(f.Type), offset(f.Offset), pascal(f.name))
				}
			}
		})
		g.gap()
		g.braces(fmt.Sprintf("public override void Write(Writer w, int at, %s value)", t.name), func() {
			for _, f := range t.fields {
				g.line("%s.Write(w, %s, value.%s);", g.codec(f.Type), offset(f.Offset), pascal(f.name))
			}
		})
	})
}

func (g *cSharp) class(c *boundary.Class) {
	g.gap()
	g.doc(g.classDoc(c, "", c.Name))
	g.braces(fmt.Sprintf("public sealed class %s : IDisposable", c.Name), func() {
		g.fields(c)
		for _, member := range c.Members {
			g.gap()
			g.doc(g.memberDoc(member, g.memberNames[member]))
			g.line("public %s %s { get; }", g.memberType(member), g.memberNames[member])
		}
		for _, method := range c.Methods {
			if method.Role == boundary.Constructor {
				g.constructor(c, method)
			} else if !isPlumbing(c, method) {
				g.method(c, method)
			}
		}
		for _, e := range c.Events {
			if replyOf(c, e.Name) == nil {
				g.event(c, e)
			}
		}
		g.gap()
		g.doc("Closes it if it is open, and frees it.")
		g.line("public void Dispose() => link.Dispose();")
	})
}

func (g *cSharp) memberType(member *boundary.Member) string {
	if member.Answer != nil {
		return fmt.Sprintf("%s<%s, %s>", memberClass(member), g.typeOf(member.Value), g.typeOf(member.Answer))
	}
	return fmt.Sprintf("%s<%s>", memberClass(member), g.typeOf(member.Value))
}

// fields writes a class's private fields, and the constructor that sets them.
func (g *cSharp) fields(c *boundary.Class) {
	g.line("private readonly Link link;")
	sets := []string{"this.link = link;"}
	for _, member := range c.Members {
		codecs := g.codec(member.Value)
		if member.Answer != nil {
			codecs += ", " + g.codec(member.Answer)
		}
		method, event := firstNumbers(member)
		sets = append(sets, fmt.Sprintf("%s = new %s(link, %d, %d, %s);", g.memberNames[member], g.memberType(member), method, event, codecs+gridSize(member)))
	}
	for _, e := range c.Events {
		switch {
		case replyOf(c, e.Name) != nil:
		case e.Value == nil:
			g.line("private readonly Listener<bool> on%s;\n%sprivate Action %sHandlers;", e.Name, strings.Repeat(g.unit, g.depth), camel(e.Name))
			sets = append(sets, fmt.Sprintf("on%s = new Listener<bool>(link, %d, null, (id, value) => %sHandlers?.Invoke());", e.Name, e.Number, camel(e.Name)))
		default:
			g.line("private readonly Listener<%s> on%s;", g.typeOf(e.Value), e.Name)
			sets = append(sets, fmt.Sprintf("on%s = new Listener<%s>(link, %d, %s);", e.Name, g.typeOf(e.Value), e.Number, g.codec(e.Value)))
		}
	}
	for _, method := range c.Methods {
		if method.Role == boundary.FrameProperty {
			g.line("private %s last%s;", g.typeOf(method.Out), method.Name)
		} else if method.Role == boundary.Update && method.In != nil {
			g.line("private readonly %s oneInput = new %[1]s();", g.typeOf(method.In.Fields[0].Type))
		}
	}
	g.gap()
	g.braces(fmt.Sprintf("private %s(Link link)", c.Name), func() {
		for _, statement := range sets {
			g.line("%s", statement)
		}
	})
}

// parameters returns a method's, with and without their types, and the expression of its argument.
func (g *cSharp) parameters(method *boundary.Method) (typed, plain []string, argument string) {
	if method.In == nil {
		return nil, nil, "null"
	}
	argument = fmt.Sprintf("Writer.Start(%d)", method.In.Size)
	for i, p := range params(method) {
		parameter := g.typeOf(p.Type) + " " + camel(p.Name)
		if mayOmit(method, i) {
			parameter += " = default(" + g.typeOf(p.Type) + ")"
		}
		typed = append(typed, parameter)
		plain = append(plain, camel(p.Name))
		argument += fmt.Sprintf(".Put(%d, %s, %s)", p.Offset, g.codec(p.Type), camel(p.Name))
	}
	return typed, plain, argument
}

const cancellation = "CancellationToken cancellation = default(CancellationToken)"

func (g *cSharp) expressionBody(signature, format string, args ...any) {
	g.line("%s =>", signature)
	g.line("%s%s;", g.unit, strings.Replace(fmt.Sprintf(format, args...), ", null)", ")", 1))
}

func (g *cSharp) constructor(c *boundary.Class, method *boundary.Method) {
	name := strings.TrimSuffix(method.Name, c.Name)
	typed, plain, argument := g.parameters(method)
	g.gap()
	g.doc(g.classDoc(c, method.Name, name))
	g.expressionBody(fmt.Sprintf("public static %s %s(%s)", c.Name, name, strings.Join(typed, ", ")),
		"new %s(new Link(%d, %d, %s))", c.Name, method.Number, methodOf(c.Scope, "Update").Number, argument)
	if ready := methodOf(c.Scope, "Ready"); ready != nil {
		g.gap()
		g.doc(fmt.Sprintf("Is %s, and waits until that has worked or failed.", name))
		g.braces(fmt.Sprintf("public static async Task<%s> %sAsync(%s)", c.Name, name, strings.Join(append(typed, cancellation), ", ")), func() {
			g.line("%s made = %s(%s);", c.Name, name, strings.Join(plain, ", "))
			g.line("return await made.link.Opened(made, %d, cancellation);", ready.Number)
		})
	}
}

func (g *cSharp) method(c *boundary.Class, method *boundary.Method) {
	name := pascal(method.Name)
	typed, _, argument := g.parameters(method)
	signature := func(result string) string {
		return fmt.Sprintf("public %s %s(%s)", result, name, strings.Join(typed, ", "))
	}
	doc := g.classDoc(c, method.Name, name)
	if method.Role == boundary.FrameProperty {
		doc += "\nIts arrays and lists are used again after the next Update."
	}
	g.gap()
	g.doc(doc)
	switch {
	case method.Role == boundary.Property:
		g.line("public %s %s => link.Get(%d, %s);", g.typeOf(method.Out), name, method.Number, g.codec(method.Out))
	case method.Role == boundary.FrameProperty:
		g.line("public %s %s => link.Reuse(%d, %s, ref last%[2]s);", g.typeOf(method.Out), name, method.Number, g.codec(method.Out))
	case method.Role == boundary.Update && method.In == nil:
		g.line("public void Update() => link.Update();")
	case method.Role == boundary.Update:
		g.expressionBody(signature("void"), "link.Update(%s)", argument)
		g.gap()
		g.doc("Is Update for one local player, or for a spectator.")
		input := g.typeOf(method.In.Fields[0].Type.Elem)
		g.braces(fmt.Sprintf("public void Update(%s input = default(%[1]s))", input), func() {
			g.line("oneInput.Clear();")
			g.line("oneInput.Add(input);")
			g.line("Update(oneInput);")
		})
	case method.Name == "Close":
		g.line("public void Close() => link.Close(%d);", method.Number)
	case method.Role == boundary.Async:
		reply, result, codec := replyOf(c, method.Name), "Task", "Codecs.Bool"
		if reply.Value != nil {
			result, codec = "Task<"+g.typeOf(reply.Value)+">", g.codec(reply.Value)
		}
		name += "Async"
		typed = append(typed, cancellation)
		g.expressionBody(signature(result), "link.AskAndPoll(%d, %d, %s, %s, cancellation)", method.Number, reply.Number, argument, codec)
	case method.Out != nil:
		g.expressionBody(signature(g.typeOf(method.Out)), "link.Get(%d, %s, %s)", method.Number, g.codec(method.Out), argument)
	default:
		g.expressionBody(signature("void"), "link.Call(%d, %s)", method.Number, argument)
	}
}

func (g *cSharp) event(c *boundary.Class, e *boundary.Event) {
	g.gap()
	g.doc(strings.Replace(g.classDoc(c, "On"+e.Name, "On"+e.Name), "adds a handler", "has handlers", 1))
	if e.Value == nil {
		g.line("public event Action On%s { add { on%[1]s.Listen(); %[2]sHandlers += value; } remove { %[2]sHandlers -= value; } }", e.Name, camel(e.Name))
	} else {
		g.line("public event Action<%s> On%s { add { on%[2]s.Add(value); } remove { on%[2]s.Remove(value); } }", g.typeOf(e.Value), e.Name)
	}
}
