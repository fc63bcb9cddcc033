package outside

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

var errShape = errors.New("the recorded value is of another type")

// Decode reads what Encode wrote into the zero value that a pointer points at.
func (h Handles) Decode(encoded []byte, pointer any) error {
	var tree any
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return err
	}
	return h.set(reflect.ValueOf(pointer).Elem(), tree)
}

func (h Handles) set(v reflect.Value, tree any) error {
	switch tree := tree.(type) {
	case nil:
		return nil
	case string:
		return h.setText(v, tree)
	case []any:
		return h.setList(v, tree)
	case map[string]any:
		if v.Kind() != reflect.Struct {
			return errShape
		}
		for i := range v.NumField() {
			name := v.Type().Field(i).Name
			if err := h.set(field(v, i), tree[name]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
	return errShape
}

func (h Handles) setText(v reflect.Value, text string) error {
	switch t := v.Type(); {
	case t == h.Type:
		id, err := strconv.ParseUint(text, 10, 64)
		v.Set(reflect.ValueOf(h.Find(id)))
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

func (h Handles) setList(v reflect.Value, list []any) error {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer && t != h.Type && len(list) == 1:
		v.Set(reflect.New(t.Elem()))
		return h.set(v.Elem(), list[0])
	case t.Kind() == reflect.Interface && len(list) == 2:
		return h.setDynamic(v, fmt.Sprint(list[0]), list[1])
	case t.Kind() == reflect.Map:
		return h.setEntries(v, list)
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, len(list), len(list)))
	case t.Kind() != reflect.Array || t.Len() != len(list):
		return errShape
	}
	for i := range list {
		if err := h.set(v.Index(i), list[i]); err != nil {
			return err
		}
	}
	return nil
}

func (h Handles) setEntries(v reflect.Value, pairs []any) error {
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range pairs {
		pair, _ := entry.([]any)
		if len(pair) != 2 {
			return errShape
		}
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := errors.Join(h.set(key, pair[0]), h.set(value, pair[1])); err != nil {
			return err
		}
		if !key.Comparable() {
			return errShape
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (h Handles) setDynamic(v reflect.Value, typeName string, tree any) error {
	if v.Type() == errorType {
		err := new(recordedError)
		v.Set(reflect.ValueOf(err))
		return h.set(reflect.ValueOf(err).Elem(), tree)
	}
	t := dynamicTypes[typeName]
	if t == nil || !t.AssignableTo(v.Type()) {
		return errShape
	}
	value := reflect.New(t).Elem()
	err := h.set(value, tree)
	v.Set(value)
	return err
}
