//go:build !js

package match_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

func TestPingsFromASecurePageInChromium(t *testing.T) {
	// Loopback is exempt from the rule on mixed content, so the servers get another name.
	tab := chromium.Launch(t, chromium.Options{Flags: map[string]any{"host-resolver-rules": "MAP game.test 127.0.0.1", "ignore-certificate-errors": true}})
	testenv.DependOnSource(t)
	mux := http.NewServeMux()
	pinger := page.New(t.Context(), page.Config{Package: "./testdata/pinger"})
	if err := pinger.Wait(t.Context()); err != nil { // from a cold cache it outlasts a wait in the browser
		t.Fatal(err)
	}
	mux.Handle("/", pinger)
	plain, secure := httptest.NewServer(mux), httptest.NewUnstartedServer(mux)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	named := strings.NewReplacer("127.0.0.1", "game.test").Replace
	for name, c := range map[string]struct{ pingURL, want string }{
		"plain":   {named(plain.URL), "(mixed content)"},
		"has-tls": {strings.Replace(named(secure.URL), "https", "http", 1), "1 <nil>"},
	} {
		mux.HandleFunc("/"+name+"/v1/info", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"regions":[{"name":"eu","ping_url":%q}]}`, c.pingURL)
		})
		// A loaded machine can miss the two seconds that a ping has.
		testenv.Eventually(t, name+" to give "+c.want, func() bool {
			tab.Do(chromedp.Navigate(named(secure.URL) + "/?" + name))
			tab.WaitFor("window.outcome")
			return strings.Contains(chromium.Eval[string](tab, "outcome"), c.want)
		})
	}
}
