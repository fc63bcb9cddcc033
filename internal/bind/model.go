package bind

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/tickwire/tickwire/internal/boundary"
)

// model is a description with names and doc comments. Each language restyles the names.
type model struct {
	*boundary.Description
	*source
	name string
	game *gamePackage

	// types has each struct, enum and collection, after those that it uses.
	types  []*namedType
	named  map[int]*namedType // by ID
	shapes map[string]*namedType
	taken  namespace

	memberNames map[*boundary.Member]string
	values      []namedValue
	mentionable map[string]bool
}

type namedType struct {
	*boundary.Type
	name, doc string
	values    []namedValue // of an enum
	fields    []namedField
	// internal marks what only C shows, such as the row of an entity.
	internal bool
}

type namedField struct {
	boundary.Field
	name, doc string
}

// Names that the hand-written code has, or that it needs from its language.
const (
	reservedTypes = `Client Session Matchmaker Link Reader Writer Native NativeBuffer Codecs Layouts BytesCodec IListener Constants
		TickwireError TickwireException Grant Abortable Unsubscribe WasmSource Entity InputType EntityType WritableEntityType
		SingleType StaticType EffectType CommandType RequestType GridType GridRegion GridPoint String Buffer Event EventKind EventList
		Array Map Date Promise Partial Pick Uint8Array Object Symbol URL Action Task TimeSpan DateTimeOffset CancellationToken
		IDisposable Exception Encoding Marshal BitConverter GC Interlocked IntPtr UIntPtr IEnumerator IEnumerable
		Bool Int Uint Int8 Int16 Int32 Int64 Uint8 Uint16 Uint32 Uint64 Float32 Float64 Fixed Duration Time Error Bytes Load`
	reservedMembers = "Client Session Matchmaker Buffer Link Writer Codecs Layouts Dispose Constructor Then Equals GetHashCode GetType ToString"
)

// prefixes tell the library's types from a game's, which may well be named Status or Player.
var prefixes = map[string]string{
	".": "Client", "token": "Token", "rollback": "Rollback", "bridge": "Bridge", "match": "Match", "rating": "Match",
	"wire": "Field", "internal/schema": "Field",
}

var firstWord = regexp.MustCompile(`[A-Za-z][A-Za-z0-9_-]*`)

func newModel(d *boundary.Description, s *source, game *gamePackage, name string) *model {
	m := &model{
		Description: d, source: s, game: game, name: cmp.Or(name, firstWord.FindString(d.Game), "game"),
		named: map[int]*namedType{}, shapes: map[string]*namedType{}, taken: reserved(reservedTypes), memberNames: map[*boundary.Member]string{},
	}
	// The library's own types go first, so that a game's never changes their names.
	eachType(d, m.reserveOwn)
	m.add(d.Failure, "", true)
	m.named[d.Failure.Fields[0].Type.ID].internal = false
	for _, c := range d.Classes {
		m.addClass(c)
	}
	for _, value := range s.constants[game.path] {
		value.name = m.taken.take(value.name, value.name+"Value")
		m.values = append(m.values, value)
	}
	m.noteNames()
	return m
}

func ownTypeName(t *boundary.Type) string {
	_, name := splitName(t.Name)
	switch own := boundary.OwnPackage(t.Package); {
	case own == "" || name == "":
		return ""
	case own == "internal/boundary" && name == "Code":
		return "ErrorCode"
	case strings.HasPrefix(name, prefixes[own]) || own == "." && name != "Status":
		return pascal(name)
	default:
		return prefixes[own] + name
	}
}

func (m *model) reserveOwn(t *boundary.Type) {
	if t == nil {
		return
	}
	if name := ownTypeName(t); name != "" && (t.Kind == boundary.Struct || m.enumOf(t) != nil) {
		m.taken[strings.ToLower(name)] = true
	}
	m.reserveOwn(t.Elem)
	for _, f := range t.Fields {
		m.reserveOwn(f.Type)
	}
}

func (m *model) addClass(c *boundary.Class) {
	members := reserved(reservedMembers)
	for _, method := range c.Methods {
		members.take(method.Name)
	}
	for _, e := range c.Events {
		members.take("On" + e.Name)
	}
	for _, member := range c.Members {
		name := cmp.Or(member.Variable, member.Name)
		name = pascal(members.take(name, name+title(member.Kind)))
		m.memberNames[member] = name
		m.add(member.Value, name+"Value", false)
		m.add(member.Answer, name+"Answer", false)
		for _, watch := range member.Watches {
			m.addWatch(c, member, watch, members)
		}
	}
	for _, method := range c.Methods {
		for _, p := range params(method) {
			m.add(p.Type, method.Name+p.Name, false)
		}
		if method.Role != boundary.Update {
			m.add(method.Out, method.Name, false)
		}
	}
	for _, e := range c.Events {
		m.add(e.Value, e.Name, false)
	}
	for _, member := range c.Members {
		for _, method := range member.Methods {
			m.add(method.In, m.memberNames[member]+method.Name, true)
			m.add(method.Out, m.nameOf(member.Value)+"Entity", true)
		}
	}
}

// addWatch makes the changes to a collection an event of the class, such as ChestsItemsChange.
func (m *model) addWatch(c *boundary.Class, member *boundary.Member, watch *boundary.Event, taken namespace) {
	field := cmp.Or(watch.Name, "Element")
	watch.Name = strings.TrimPrefix(taken.take("On"+m.memberNames[member]+pascal(field)+"Change"), "On")
	c.Events = append(c.Events, watch)
	m.docs[ownName(c.GoTypes[0])+".On"+watch.Name] = fmt.Sprintf("On%s adds a handler for each element of %s that is added, changed or removed\n"+
		"in the %s %q, as it is drawn. The key of a list's element is its index.", watch.Name, field, member.Kind, member.Name)
}

// params returns the parameters of a class's method.
func params(method *boundary.Method) []boundary.Field {
	if method.In == nil {
		return nil
	}
	return method.In.Fields
}

func (m *model) enumOf(t *boundary.Type) []namedValue {
	if values := m.enums[t.Package+"."+t.Name]; strings.Contains(string(t.Kind), "int") && t.Kind != boundary.Fixed {
		return values
	}
	return nil
}

// nameOf returns a type's name, which for a plain one is that of its kind.
func (m *model) nameOf(t *boundary.Type) string {
	if named := m.named[t.ID]; named != nil {
		return named.name
	}
	return title(string(t.Kind))
}

func (m *model) isBytes(t *boundary.Type) bool {
	return t.Kind == boundary.List && t.Elem.Kind == "uint8" && m.enumOf(t.Elem) == nil
}

// add names a type and those within it. hint is for a struct that has no name in Go.
func (m *model) add(t *boundary.Type, hint string, internal bool) {
	if t == nil {
		return
	}
	if m.named[t.ID] != nil {
		return
	}
	n := &namedType{Type: t, internal: internal}
	_, goName := splitName(t.Name)
	switch {
	case t.Kind == boundary.Struct:
		n.name = m.nameType(t, hint)
		m.addFields(n)
	case m.enumOf(t) != nil:
		n.name = m.nameType(t, hint)
		n.values = enumValues(m.enumOf(t), goName)
	case t.Elem == nil:
		return
	default:
		shape := m.addCollection(t, hint, internal)
		if same := m.shapes[shape]; same != nil {
			m.named[t.ID] = same
			same.internal = same.internal && internal
			return
		}
		n.name = m.taken.take(shape)
		m.shapes[shape] = n
	}
	if t.Elem == nil {
		n.doc = renamed(m.docs[t.Package+"."+goName], goName, n.name)
	}
	m.named[t.ID] = n
	m.types = append(m.types, n)
}

var qualifier = regexp.MustCompile(`[\w./-]*\.`)

func (m *model) nameType(t *boundary.Type, hint string) string {
	switch own := ownTypeName(t); {
	case own != "":
		return own
	case t.Package == "":
		return m.taken.take(pascal(hint))
	}
	name := pascal(qualifier.ReplaceAllString(t.Name, "")) // Pair[path.Item] is PairItem
	return m.taken.take(name, pascal(path.Base(t.Package))+name)
}

func (m *model) addFields(n *namedType) {
	names := reserved("Equals GetHashCode GetType ToString")
	names.take(n.name) // C# gives no member its type's name
	for _, f := range n.Fields {
		m.add(f.Type, n.name+f.Name, n.internal)
		owner, typeName := splitName(f.From)
		n.fields = append(n.fields, namedField{f, names.take(f.Name, f.Name+"Value"), m.docs[owner+"."+typeName+"."+f.Name]})
	}
}

// addCollection returns a name that says what a collection holds.
func (m *model) addCollection(t *boundary.Type, hint string, internal bool) string {
	if t.Kind == boundary.Map {
		key, value := t.Elem.Fields[0].Type, t.Elem.Fields[1].Type
		m.add(key, hint+"Key", internal)
		m.add(value, hint+"Value", internal)
		return m.nameOf(key) + m.nameOf(value) + "Map"
	}
	m.add(t.Elem, hint, internal)
	switch t.Kind {
	case boundary.Array:
		return fmt.Sprintf("%sArray%d", m.nameOf(t.Elem), t.Len)
	case boundary.List:
		return m.nameOf(t.Elem) + "List"
	}
	return "Optional" + m.nameOf(t.Elem)
}

// enumValues drops the type's name from those of its constants, so WeaponSword is Weapon.Sword.
func enumValues(values []namedValue, typeName string) (short []namedValue) {
	names := namespace{}
	for _, v := range values {
		name := v.name
		if rest, ok := strings.CutPrefix(name, typeName); ok && rest != "" && rest[0] >= 'A' && rest[0] <= 'Z' {
			name = rest
		}
		name = pascal(names.take(name, v.name))
		v.doc = renamed(v.doc, v.name, name)
		v.name = name
		short = append(short, v)
	}
	return short
}

// classDoc returns the doc comment of a class, or of its method with a Go name.
func (m *model) classDoc(c *boundary.Class, goName, name string) string {
	if goName == "" {
		_, typeName := splitName(c.GoTypes[0])
		return renamed(m.docs[ownName(c.GoTypes[0])], typeName, name)
	}
	for _, goType := range c.GoTypes {
		if doc := m.docs[ownName(goType)+"."+goName]; doc != "" {
			return renamed(doc, goName, name)
		}
	}
	return ""
}

func (m *model) memberDoc(member *boundary.Member, name string) string {
	if doc := m.docs[m.game.path+"."+member.Variable]; doc != "" {
		return renamed(doc, member.Variable, name)
	}
	return fmt.Sprintf("The %s %q.", member.Kind, member.Name)
}

func methodOf(s boundary.Scope, name string) *boundary.Method {
	for _, method := range s.Methods {
		if method.Name == name && method.Role != boundary.Unusable {
			return method
		}
	}
	return nil
}

// replyOf returns the event that has the outcome of an Async method, or nil.
func replyOf(c *boundary.Class, name string) *boundary.Event {
	for _, e := range c.Events {
		if method := methodOf(c.Scope, name); e.Name == name && method != nil && method.Role == boundary.Async {
			return e
		}
	}
	return nil
}

// isPolled reports whether a class updates itself, which the matchmaker's does in TypeScript and C#.
func isPolled(c *boundary.Class) bool { return methodOf(c.Scope, "Abort") != nil }

// isPlumbing reports whether a method is for the hand-written code of TypeScript and C# alone.
func isPlumbing(c *boundary.Class, method *boundary.Method) bool {
	return method.Name == "Ready" || isPolled(c) && (method.Role == boundary.Update || method.Name == "Abort")
}

// firstNumbers returns those of a member's first method and first event.
func firstNumbers(member *boundary.Member) (method, event int) {
	if len(member.Methods) > 0 {
		method = member.Methods[0].Number
	}
	return method, member.Events[0].Number
}

// gridSize returns the last arguments of a grid's constructor.
func gridSize(member *boundary.Member) string {
	if member.Kind != "grid" {
		return ""
	}
	return fmt.Sprintf(", %d, %d, %d", member.Size[0], member.Size[1], member.Size[2])
}

// memberClass names the hand-written class of a declaration.
func memberClass(member *boundary.Member) string {
	switch {
	case member.Kind == "entity" && methodOf(member.Scope, "Write") != nil:
		return "WritableEntityType"
	case member.Kind == "command" && methodOf(member.Scope, "Send") == nil:
		return "EffectType"
	}
	return title(member.Kind) + "Type"
}

// mayOmit reports whether a parameter has a default: the last, if it is options or a login.
func mayOmit(method *boundary.Method, i int) bool {
	list := params(method)
	name := list[i].Name
	return i == len(list)-1 && (list[i].Type.Kind == boundary.Struct && name != "Result" || name == "Before" || name == "Token" && i > 0)
}
