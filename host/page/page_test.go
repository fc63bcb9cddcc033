//go:build !js

package page_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

var quiet = slog.New(slog.DiscardHandler)

func get(h http.Handler, path, encoding string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest("GET", path, nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", encoding)
	h.ServeHTTP(response, request)
	return response
}

func Example() {
	client := page.New(context.Background(), page.Config{Package: "./testdata/hello", Log: quiet})
	// A game mounts it with server.Handle("/", client).
	response := get(client, "/main.wasm", "gzip")
	fmt.Println(response.Header().Get("Content-Type"), response.Header().Get("Content-Encoding"))
	// Output: application/wasm gzip
}

func TestBrowserRunsTheProgramOrShowsWhyNot(t *testing.T) {
	tab := chromium.Launch(t, chromium.Options{})
	mux := http.NewServeMux()
	for _, name := range []string{"hello", "broken"} {
		mux.Handle("/"+name+"/", http.StripPrefix("/"+name, page.New(t.Context(), page.Config{Package: "./testdata/" + name, Log: quiet})))
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	tab.Do(chromedp.Navigate(server.URL + "/hello/"))
	tab.WaitFor(`document.title === "hello from Go"`)
	tab.Do(chromedp.Navigate(server.URL + "/broken/"))
	tab.WaitFor(`document.getElementById("status").textContent.includes("undefined: notDeclared")`)
}

func TestPrebuiltCopyNeedsNoToolchain(t *testing.T) {
	cfg := page.Config{Package: "./testdata/hello", Prebuilt: t.TempDir(), Log: quiet}
	if err := page.New(t.Context(), cfg).Export(t.Context(), cfg.Prebuilt); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	served := page.New(t.Context(), cfg)
	if wasm := get(served, "/main.wasm", "").Body.String(); !strings.HasPrefix(wasm, "\x00asm") {
		t.Errorf("the program starts %.20q", wasm)
	}
	if support := get(served, "/wasm_exec.js", "").Body.String(); !strings.Contains(support, "globalThis.Go") {
		t.Errorf("the support file starts %.20q", support)
	}
	cfg.Prebuilt = t.TempDir()
	if err := page.New(t.Context(), cfg).Wait(t.Context()); err == nil || !strings.Contains(err.Error(), "install Go") {
		t.Errorf("with neither, got %v", err)
	}
}

func TestAPageWaitsForTheOneBeforeIt(t *testing.T) {
	first := page.New(t.Context(), page.Config{Package: "./testdata/hello", Log: quiet})
	// Alone, this one would fail at once.
	second := page.New(t.Context(), page.Config{Package: "./testdata/none", After: first, Log: quiet})
	if second.Wait(t.Context()) == nil || !strings.Contains(get(first, "/tickwire-build.json", "").Body.String(), "ready") {
		t.Error("the second build ended before the first")
	}
}

func TestOwnFilesAreServedButNotHiddenOnes(t *testing.T) {
	files := fstest.MapFS{"style.css": {Data: []byte("body{}")}, ".env": {Data: []byte("secret")}}
	served := page.New(t.Context(), page.Config{Files: files, Title: "<b>", Log: quiet})
	if get(served, "/style.css", "").Body.String() != "body{}" || get(served, "/.env", "").Code != http.StatusNotFound {
		t.Error("the wrong files are served")
	}
	if index := get(served, "/", "").Body.String(); !strings.Contains(index, "<title>&lt;b&gt;</title>") {
		t.Errorf("the default page is:\n%s", index)
	}
}

// TestInstalledProgram publishes a copy of this package in a module proxy made of
// files, installs a program from it, and runs that far from any source.
func TestInstalledProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	const module, goMod = "example.test/game", "module example.test/game\n\ngo 1.26\n"
	files := map[string]string{"go.mod": goMod, "main.go": `package main
import ("context"; "fmt"; "example.test/game/page")
func main() { fmt.Println(page.New(context.Background(), page.Config{Package: "example.test/game/client"}).Wait(context.Background())) }`}
	for to, from := range map[string]string{
		"client/main.go": "testdata/hello/main.go", "page/page.go": "page.go", "page/build.go": "build.go", "page/loader.js": "loader.js", "page/index.html": "index.html",
		"internal/wasm/wasm.go": "../../internal/wasm/wasm.go",
	} {
		text, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		files[to] = strings.ReplaceAll(string(text), "github.com/tickwire/tickwire/", module+"/")
	}
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	for name, text := range files {
		w, _ := packer.Create(module + "@v1.0.0/" + name)
		_, _ = w.Write([]byte(text))
	}
	_ = packer.Close()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "proxy", module, "@v"), fstest.MapFS{
		"list": {Data: []byte("v1.0.0\n")}, "v1.0.0.info": {Data: []byte(`{"Version":"v1.0.0"}`)},
		"v1.0.0.mod": {Data: []byte(goMod)}, "v1.0.0.zip": {Data: archive.Bytes()},
	}); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "GOPROXY=file://"+filepath.ToSlash(dir)+"/proxy", "GOSUMDB=off",
			"GOFLAGS="+os.Getenv("GOFLAGS")+" -modcacherw", // other compiler flags would rebuild the standard library
			"GOMODCACHE="+filepath.Join(dir, "cache"), "GOBIN="+dir)
		p := testenv.StartCommand(t, cmd)
		if p.Wait() != 0 {
			t.Fatalf("%s failed", args)
		}
		return strings.TrimSpace(p.Stdout.String())
	}
	// Trimming this module's paths hides its source, and rebuilds no standard package.
	for _, trim := range []string{"", "-trimpath=" + dir} {
		run("go", "install", "-gcflags="+module+"/...="+trim, module+"@v1.0.0")
		if out := run(filepath.Join(dir, "game")); out != "<nil>" {
			t.Errorf("with %q: %s", trim, out)
		}
	}
}
