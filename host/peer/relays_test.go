package peer

import (
	"net/url"
	"testing"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/internal/route/member"
)

// FuzzAddresses covers the text that players paste and that pages send. It dials nothing.
func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"relay.test:7778", "udp://[::1]:1", "wss://a.test/b", "https://a.game.test", ":1", "TWP\x01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = member.ParseResume([]byte(text))
		if a, err := parseRelayAddress(text); err == nil && a.udp == "" && a.websocket == "" {
			t.Errorf("%q has no way in: %+v", text, a)
		}
		if text != "" && origin.Allowed(text, "game.test", nil) {
			if page, err := url.Parse(text); err == nil && origin.Hostname(page.Host) != "game.test" {
				t.Errorf("the page %q passed for game.test", text)
			}
		}
	})
}
