package outside

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

var errShape = errors.New("the recorded value is of another type")

// Decode reads what Encode wrote into what a pointer points at. A struct keeps the fields that
// were not written. dropped names those that had a value, and that it lacks.
func (h Handles) Decode(encoded []byte, pointer any) (dropped []string, err error) {
	var tree any
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return nil, err
	}
	d := decoder{Handles: h}
	err = d.set(reflect.ValueOf(pointer).Elem(), tree)
	return d.dropped, err
}

type decoder struct {
	Handles
	dropped []string
}

func (d *decoder) setFields(v reflect.Value, fields map[string]any) error {
	for i := range v.NumField() {
		name := v.Type().Field(i).Name
		tree, written := fields[name]
		if !written {
			continue
		}
		delete(fields, name)
		if err := d.set(field(v, i), tree); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] != nil {
			d.dropped = append(d.dropped, name)
		}
	}
	return nil
}

func (d *decoder) set(v reflect.Value, tree any) error {
	switch tree := tree.(type) {
	case nil:
		v.SetZero()
		return nil
	case string:
		return d.setText(v, tree)
	case []any:
		return d.setList(v, tree)
	case map[string]any:
		if v.Kind() != reflect.Struct {
			return errShape
		}
		return d.setFields(v, tree)
	}
	return errShape
}

func (d *decoder) setText(v reflect.Value, text string) error {
	switch t := v.Type(); {
	case d.Handles[t] != nil:
		id, err := strconv.ParseUint(text, 10, 64)
		v.Set(reflect.ValueOf(d.Handles[t].Find(id)))
		return err
	case isBinary(t):
		data, err := base64.StdEncoding.DecodeString(text)
		return errors.Join(err, v.Addr().Interface().(binaryValue).UnmarshalBinary(data))
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		data, err := base64.StdEncoding.DecodeString(text)
		v.SetBytes(data)
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, t.Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, t.Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		n, err := strconv.ParseFloat(text, 64)
		v.SetFloat(n)
		return err
	case v.CanComplex():
		n, err := strconv.ParseComplex(text, 128)
		v.SetComplex(n)
		return err
	case t.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case t.Kind() == reflect.String:
		s, err := strconv.Unquote(text)
		v.SetString(s)
		return err
	}
	return errShape
}

func (d *decoder) setList(v reflect.Value, list []any) error {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer && d.Handles[t] == nil && len(list) == 1:
		v.Set(reflect.New(t.Elem()))
		return d.set(v.Elem(), list[0])
	case t.Kind() == reflect.Interface && len(list) == 2:
		return d.setDynamic(v, fmt.Sprint(list[0]), list[1])
	case t.Kind() == reflect.Map:
		return d.setEntries(v, list)
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, len(list), len(list)))
	case t.Kind() != reflect.Array || t.Len() != len(list):
		return errShape
	}
	for i := range list {
		if err := d.set(v.Index(i), list[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) setEntries(v reflect.Value, pairs []any) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	v.Clear() // in place, since the game may hold it elsewhere too
	for _, entry := range pairs {
		pair, _ := entry.([]any)
		if len(pair) != 2 {
			return errShape
		}
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := errors.Join(d.set(key, pair[0]), d.set(value, pair[1])); err != nil {
			return err
		}
		if !key.Comparable() {
			return errShape
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (d *decoder) setDynamic(v reflect.Value, typeName string, tree any) error {
	if v.Type() == errorType {
		err := new(recordedError)
		v.Set(reflect.ValueOf(err))
		return d.set(reflect.ValueOf(err).Elem(), tree)
	}
	t := dynamicTypes[typeName]
	if t == nil || !t.AssignableTo(v.Type()) {
		return errShape
	}
	value := reflect.New(t).Elem()
	err := d.set(value, tree)
	v.Set(value)
	return err
}
