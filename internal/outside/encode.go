package outside

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// Encode records the value that a pointer points at. A field that is not data, such as an
// unexported connection, comes back as zero, and leftOut names it. An exported function or
// channel is an error. A field tagged json:"-" is passed over.
func (h Handles) Encode(pointer any) (encoded []byte, leftOut []string, err error) {
	e := encoder{Handles: h}
	v := reflect.ValueOf(pointer).Elem()
	tree := e.tree(v, v.Type().String(), 0)
	if e.err != nil {
		return nil, nil, e.err
	}
	encoded, err = json.Marshal(tree)
	return encoded, e.leftOut, err
}

type encoder struct {
	Handles
	leftOut []string
	err     error
}

// tree returns nil for a zero value. v is addressable, and name is that of the nearest field.
func (e *encoder) tree(v reflect.Value, name string, depth int) any {
	if depth > maxDepth {
		e.err = cmp.Or(e.err, fmt.Errorf("%s contains itself, or nests over %d deep; use ids in place of pointers", name, maxDepth))
	}
	// IsZero counts a negative zero as zero, and an array or a struct may hold one.
	switch t := v.Type(); {
	case e.err != nil, !v.CanFloat() && t.Kind() != reflect.Struct && t.Kind() != reflect.Array && v.IsZero():
		return nil
	case e.Handles[t] != nil:
		return strconv.FormatUint(e.Handles[t].ID(v.Interface()), 10)
	case isBinary(t):
		data, err := v.Addr().Interface().(binaryValue).MarshalBinary()
		e.err = err
		return base64.StdEncoding.EncodeToString(data)
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return base64.StdEncoding.EncodeToString(v.Bytes())
	}
	switch v.Kind() {
	case reflect.Pointer:
		return []any{e.tree(v.Elem(), name, depth+1)}
	case reflect.Slice, reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = e.tree(v.Index(i), name, depth+1)
		}
		return list
	case reflect.Map:
		return e.entries(v, name, depth+1)
	case reflect.Struct:
		return e.fields(v, depth+1)
	case reflect.Interface:
		return e.dynamic(v, name, depth+1)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		e.err = fmt.Errorf("%s is a %v; tag it `json:\"-\"` if the game's state does not depend on it", name, v.Kind())
		return nil
	}
	return formatScalar(v)
}

func formatScalar(v reflect.Value) string {
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case v.CanComplex():
		return strconv.FormatComplex(v.Complex(), 'g', -1, 128)
	case v.Kind() == reflect.Bool:
		return "true"
	}
	return strconv.Quote(v.String())
}

// entries lists a map's keys and values in pairs, sorted so that one match gives one file.
func (e *encoder) entries(v reflect.Value, name string, depth int) []any {
	type entry struct {
		order string
		pair  []any
	}
	var entries []entry
	for key, value := range v.Seq2() {
		pair := []any{e.tree(addressable(key), name, depth), e.tree(addressable(value), name, depth)}
		entries = append(entries, entry{fmt.Sprint(pair[0]), pair})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	pairs := make([]any, len(entries))
	for i := range entries {
		pairs[i] = entries[i].pair
	}
	return pairs
}

func (e *encoder) fields(v reflect.Value, depth int) map[string]any {
	t, fields := v.Type(), map[string]any{}
	shared := hasField(t, func(f reflect.StructField) bool { return isLock(f.Type) })
	for i := range t.NumField() {
		f := t.Field(i)
		name := cmp.Or(t.Name(), "struct") + "." + f.Name
		hidden := !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct)
		switch {
		case f.Name == "_" || f.Tag.Get("json") == "-" || isLock(f.Type) && !holdsValue(f.Type):
		case holdsValue(f.Type), hidden && (shared || !e.isData(f.Type, map[reflect.Type]bool{})):
			e.leftOut = append(e.leftOut, name)
		default:
			fields[f.Name] = e.tree(field(v, i), name, depth)
		}
	}
	return fields
}

// dynamic returns the name of the type that an interface holds, and the value.
func (e *encoder) dynamic(v reflect.Value, name string, depth int) any {
	if v.Type() == errorType {
		return []any{errorType.String(), e.tree(reflect.ValueOf(recordError(v.Interface().(error))).Elem(), name, depth)}
	}
	t := v.Elem().Type()
	if dynamicTypes[t.String()] != t {
		e.leftOut = append(e.leftOut, name)
		return nil
	}
	return []any{t.String(), e.tree(addressable(v.Elem()), name, depth)}
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
