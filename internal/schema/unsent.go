package schema

import "slices"

// Unsent returns a test of whether the options' tags keep the field at a path from every client.
func Unsent(opts []Option) func(path string) bool {
	c := &compiler{inCode: map[string][]string{}}
	for _, opt := range opts {
		opt(c)
	}
	return func(path string) bool {
		return slices.ContainsFunc(c.inCode[path], func(tag string) bool {
			t, _ := parseTag(tag) // Compile reports a bad one
			return t["-"] != nil || t["server"] != nil
		})
	}
}
