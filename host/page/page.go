// Package page serves a Go program as a web page. It builds the program for
// WebAssembly with the Go toolchain, while the page shows how far that is.
package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"html"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

var (
	//go:embed loader.js
	loader string
	//go:embed index.html
	defaultIndex string
)

// Config says what a Page serves. Only Package is required.
type Config struct {
	// Package is the main package to build: an import path, or a folder such as "./client".
	Package string
	// Dir is where the go command runs. By default it is the first of these in which the
	// package is found: the folder of the source that called New, the working directory,
	// and the running program's own module, in the module cache.
	Dir string
	// Prebuilt is a folder made by Export, which is served in place of a build if it
	// exists. By default it is "web/NAME" beside the running program, where NAME is
	// Package without its module's path, with dashes for slashes.
	Prebuilt string
	// Files are the page's own files. Its index.html starts the program with
	// <script src="tickwire.js"></script>, and gets progress in the element with the
	// id "status". Without an index.html the page is a canvas with the id "game", above
	// a line for instructions with the id "hint".
	Files fs.FS
	// Title is that default page's title.
	Title string
	// After is a page to build first. Two builds at once would each compile the packages
	// that they share.
	After *Page
	// Log gets progress. It is slog.Default by default.
	Log *slog.Logger
}

// Page is an http.Handler. All of its links are relative, so it can be mounted under
// http.StripPrefix.
type Page struct {
	cfg  Config
	done chan struct{}
	// These are set before done closes.
	program program
	err     error

	mu       sync.Mutex
	progress string
}

// New returns a Page at once, and builds it in the background until ctx ends.
func New(ctx context.Context, cfg Config) *Page {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	p := &Page{cfg: cfg, done: make(chan struct{}), progress: "Building…"}
	_, caller, _, _ := runtime.Caller(1)
	go func() {
		defer close(p.done)
		if p.program, p.err = p.load(ctx, filepath.Dir(caller)); p.err != nil && ctx.Err() == nil {
			cfg.Log.Error("the page could not be built", "error", p.err)
		}
	}()
	return p
}

// Wait returns when the build has ended, with its error.
func (p *Page) Wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Size waits for the build, and returns the bytes that a browser downloads for the
// program, which is gzipped.
func (p *Page) Size(ctx context.Context) (int, error) {
	if err := p.Wait(ctx); err != nil {
		return 0, err
	}
	return len(p.program.gzipped), nil
}

// ServeHTTP serves the page, its loader and the program.
func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch name := strings.TrimPrefix(path.Clean("/"+r.URL.Path), "/"); {
	case name == "tickwire.js":
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(loader))
	case name == "tickwire-build.json":
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(p.status())
	case name == supportFile || name == "main.wasm":
		p.serveProgram(w, r, name)
	case name == "" && !p.hasIndex():
		index := strings.Replace(defaultIndex, "TITLE", html.EscapeString(cmp.Or(p.cfg.Title, "Tickwire")), 1)
		http.ServeContent(w, r, "index.html", time.Time{}, strings.NewReader(index))
	case p.cfg.Files != nil && !strings.Contains("/"+name, "/."):
		http.FileServerFS(p.cfg.Files).ServeHTTP(w, r)
	case name == "favicon.ico":
		w.WriteHeader(http.StatusNoContent)
	default:
		http.NotFound(w, r)
	}
}

func (p *Page) hasIndex() bool {
	if p.cfg.Files == nil {
		return false
	}
	_, err := fs.Stat(p.cfg.Files, "index.html")
	return !errors.Is(err, fs.ErrNotExist)
}

type status struct {
	State string `json:"state"`
	Text  string `json:"text,omitempty"`
}

func (p *Page) status() status {
	select {
	case <-p.done:
		if p.err != nil {
			return status{"failed", p.err.Error()}
		}
		return status{State: "ready"}
	default:
	}
	if p.cfg.After != nil {
		if first := p.cfg.After.status(); first.State == "building" {
			return first
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return status{"building", p.progress}
}

func (p *Page) serveProgram(w http.ResponseWriter, r *http.Request, name string) {
	if err := p.Wait(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if name == supportFile {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(p.program.support))
		return
	}
	w.Header().Set("Content-Type", "application/wasm")
	w.Header().Set("Vary", "Accept-Encoding")
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("ETag", p.program.tag)
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(p.program.gzipped))
	} else if plain, err := gzip.NewReader(bytes.NewReader(p.program.gzipped)); err == nil {
		_, _ = io.Copy(w, plain) // the client may leave
	}
}
