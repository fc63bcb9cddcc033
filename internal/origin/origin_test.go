package origin

import (
	"fmt"
	"testing"
)

func ExampleAllowed() {
	fmt.Println(Allowed("https://play.example.com", "eu.example.com:7777", []string{"*.example.com"}))
	// Output: true
}

func TestAllowed(t *testing.T) {
	patterns := []string{"*.Game.example", "https://secure.example/", "["}
	for _, c := range []struct {
		origin, host string
		want         bool
	}{
		{"", "a.example", true},
		{"http://A.example:8080", "a.example:7777", true},
		{"http://localhost:5173", "[::1]:7777", true},
		{"http://[2001:db8::1]", "[2001:db8::1]:7777", true},
		{"https://eu.game.example", "a.example", true},
		{"https://secure.example", "a.example", true},
		{"http://secure.example", "a.example", false},
		{"https://game.example.other.example", "a.example", false},
		{"https://localhost.other.example", "localhost:7777", false},
		{"http://localhost", "a.example", false},
		{"null", "localhost", false},
		{"null", "", false},
		{"%", "localhost", false},
	} {
		if got := Allowed(c.origin, c.host, patterns); got != c.want {
			t.Errorf("a page from %q to %q: %v", c.origin, c.host, got)
		}
	}
}
