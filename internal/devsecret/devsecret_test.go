//go:build !js

package devsecret

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// newUser gives the test a home of its own, and returns where its secret will be.
func newUser(t *testing.T) string {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(cache, "tickwire", "dev-secret")
}

func arriving(port int, proof string) *http.Request {
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, &net.TCPAddr{Port: port})
	r := httptest.NewRequestWithContext(ctx, "GET", "http://localhost/", nil)
	r.Header.Set(Header, proof)
	return r
}

func TestAProofOpensOnePortForAMinuteForOneUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newUser(t)
		theirs, _ := Prove("http://localhost:7777/")
		newUser(t)
		proof, err := Prove("http://localhost:7777/")
		if err != nil || !Proven(arriving(7777, proof)) {
			t.Fatalf("the user's own proof failed: %v", err)
		}
		asCookie := arriving(7777, "")
		asCookie.AddCookie(&http.Cookie{Name: cookieName, Value: proof})
		for name, r := range map[string]*http.Request{
			"no proof": arriving(7777, ""), "another port": arriving(7778, proof), "another user": arriving(7777, theirs),
			"a later expiry": arriving(7777, "9"+proof), "a proof as a cookie": asCookie,
		} {
			if Proven(r) {
				t.Errorf("%s passed", name)
			}
		}
		time.Sleep(proofLife + time.Second)
		if Proven(arriving(7777, proof)) {
			t.Error("an old proof passed")
		}
		if proof, _ := Prove("http://game.example:7777/"); proof != "" {
			t.Error("another machine would get a proof")
		}
	})
}

func TestProgramsThatStartTogetherShareOnePrivateSecret(t *testing.T) {
	path := newUser(t)
	var secrets [16]string
	var starting sync.WaitGroup
	for i := range secrets {
		starting.Go(func() { secrets[i], _ = load() })
	}
	starting.Wait()
	for _, secret := range secrets {
		if secret == "" || secret != secrets[0] {
			t.Fatalf("got %q", secrets)
		}
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := load(); err == nil || !strings.Contains(err.Error(), "too short") {
		t.Errorf("an empty file gave %v", err)
	}
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := load(); runtime.GOOS != "windows" && (err == nil || !strings.Contains(err.Error(), "other users")) {
		t.Errorf("a file that others can read gave %v", err)
	}
}

func TestABrowserLogsInByOneLinkOrByPasting(t *testing.T) {
	path := newUser(t)
	visit := func(query, form string) (status int, loggedIn bool) {
		r, w := httptest.NewRequest("POST", "/?"+query, strings.NewReader(form)), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		Admit(w, r)
		next := arriving(1, "")
		for _, cookie := range w.Result().Cookies() {
			next.AddCookie(cookie)
		}
		return w.Code, Proven(next)
	}
	link := LoginQuery()
	visit("", "")
	secret, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, query, form string
		want              int
	}{
		{"nothing", "", "", 403},
		{"a link", link, "", 200},
		{"that link again", link, "", 403},
		{"a wrong secret", "", "secret=guess", 403},
		{"the secret", "", "secret=" + string(secret), 303},
	} {
		if status, loggedIn := visit(c.query, c.form); status != c.want || loggedIn != (c.want != 403) {
			t.Errorf("%s: status %d, logged in %v", c.name, status, loggedIn)
		}
	}
}
