package roomtest

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// AtMost fails the test if got is over limit.
func AtMost[T cmp.Ordered](t testing.TB, what string, got, limit T) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: %v, over the limit of %v", what, got, limit)
	}
}

// AtLeast fails the test if got is under limit.
func AtLeast[T cmp.Ordered](t testing.TB, what string, got, limit T) {
	t.Helper()
	if got < limit {
		t.Errorf("%s: %v, under the limit of %v", what, got, limit)
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Count counts what an iterator yields.
func Count[K, V any](all func(func(K, V) bool)) (n int) {
	for range all {
		n++
	}
	return n
}

// Mentions fails the test unless what was said has every word.
func Mentions(t *testing.T, said any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(said), word) {
			t.Errorf("%q does not mention %q", fmt.Sprint(said), word)
		}
	}
}
