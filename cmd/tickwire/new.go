//go:build !js

package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

const libraryModule = "github.com/tickwire/tickwire"

// starters has a folder of templates for each kind of game, one for each client's language, and
// one that all use.
//
//go:embed starters
var starters embed.FS

var gameName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,39}$`)

func init() {
	register(&command{
		name:    "new",
		args:    "NAME",
		summary: "write a working game into a new folder",
		example: "tickwire new coins --kind rollback",
		run:     runNew,
	})
}

// project is what the templates are filled in from.
type project struct {
	Name, Module, Kind, Client string
	// Library is the folder of Tickwire's source. Go and Requires come from its go.mod,
	// so that the game builds with the versions that the library was tested with.
	Library, Go string
	Requires    []string
}

// firstSteps has the commands that lead to a running game, for each client's language.
var firstSteps = map[string]string{
	"go": `go test ./...      # plays it on a bad network
go run ./server    # then open the address that it prints`,
	"ts": `go test ./...                 # plays it on a bad network
npm install --prefix web
npm run build --prefix web    # compiles the rules to wasm, and bundles the page
go run ./server               # then open the address that it prints`,
	"csharp": `go test ./...                  # plays it on a bad network
go generate ./game             # compiles the rules to a library, with its C#
go run ./server
dotnet run --project client    # in two other terminals`,
}

// Steps returns those of the project.
func (p *project) Steps() string { return firstSteps[p.Client] }

func runNew(_ context.Context, in *invocation) error {
	var p project
	in.flags.StringVar(&p.Kind, "kind", "server", "the `way` to play: server, where a server has the last word, or rollback, between peers")
	in.flags.StringVar(&p.Client, "client", "go", "the client's `language`: go or ts, for a browser, or csharp, for a terminal")
	in.flags.StringVar(&p.Module, "module", "", "the game's module `path`; by default example.com/NAME")
	in.flags.StringVar(&p.Library, "tickwire", "", "the `folder` of Tickwire's source; by default the one that this command was built from")
	args, err := in.parse(1, 1)
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	p.Name, p.Kind = filepath.Base(dir), strings.ToLower(p.Kind)
	p.Module = cmp.Or(p.Module, "example.com/"+p.Name)
	if p.Kind != "server" && p.Kind != "rollback" {
		return usagef("--kind is %q; choose server or rollback", p.Kind)
	}
	if p.Client = strings.ToLower(p.Client); firstSteps[p.Client] == "" {
		return usagef("--client is %q; choose go, ts or csharp", p.Client)
	}
	if !gameName.MatchString(p.Name) {
		return usagef("%q cannot name a game; use up to 40 letters, digits, dashes and dots", p.Name)
	}
	if err := checkModulePath("example.com/" + p.Name); err != nil {
		return usagef("%q cannot name a game: %v; choose another name", p.Name, err)
	}
	sums, err := p.readLibrary()
	if err != nil {
		return err
	}
	if err := checkModulePath(p.Module, p.Requires...); err != nil {
		return usagef("--module is %q: %v; give a path of your own, such as example.com/you/%s", p.Module, err, p.Name)
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in use; choose another name, or an empty folder", args[0])
	}
	files, err := p.render(sums)
	if err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)); err != nil {
			return err
		}
	}
	folder := args[0]
	if strings.Contains(folder, " ") {
		folder = `"` + folder + `"`
	}
	fmt.Fprintf(in.stdout, "Wrote a %s game. Its rules are in game/game.go. Next:\n\n  cd %s\n  %s\n",
		p.Kind, folder, strings.ReplaceAll(p.Steps(), "\n", "\n  "))
	return nil
}

// checkModulePath refuses a path that the go command would, in a module with these requirements.
func checkModulePath(path string, requires ...string) error {
	if err := module.CheckImportPath(path); err != nil {
		return errors.Unwrap(err)
	}
	if path == "go" || path == "toolchain" || slices.Contains(strings.Split(path, "/"), "vendor") {
		return errors.New("it has a word that Go reserves")
	}
	if path == libraryModule || slices.ContainsFunc(requires, func(r string) bool { return strings.HasPrefix(r, path+" ") }) {
		return errors.New("the game depends on that module")
	}
	return nil
}

// render returns the project's files by name.
func (p *project) render(sums []byte) (map[string][]byte, error) {
	files := map[string][]byte{"go.sum": sums}
	for _, root := range []string{"starters/common", "starters/" + p.Kind, "starters/" + p.Client} {
		err := fs.WalkDir(starters, root, func(path string, entry fs.DirEntry, err error) error {
			if path == "starters/"+p.Kind+"/client" && p.Client != "go" {
				return fs.SkipDir
			}
			if err == nil && !entry.IsDir() {
				name := strings.TrimSuffix(strings.TrimPrefix(path, root+"/"), ".tmpl")
				files[strings.Replace(name, "gitignore", ".gitignore", 1)], err = p.fill(path) // go:embed leaves out a dot file
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (p *project) fill(path string) ([]byte, error) {
	var text bytes.Buffer
	parsed, err := template.ParseFS(starters, path)
	if err == nil {
		err = parsed.Execute(&text, p)
	}
	if err != nil || !strings.HasSuffix(path, ".go.tmpl") {
		return text.Bytes(), err
	}
	return format.Source(text.Bytes())
}

// readLibrary finds Tickwire's source, and returns its go.sum.
func (p *project) readLibrary() (sums []byte, err error) {
	places := []string{p.Library}
	if p.Library == "" {
		places = libraryPlaces()
	}
	for _, place := range places {
		data, _ := os.ReadFile(filepath.Join(place, "go.mod"))
		mod, err := modfile.ParseLax("go.mod", data, nil)
		if err != nil || mod.Module == nil || mod.Go == nil || mod.Module.Mod.Path != libraryModule {
			continue
		}
		for _, required := range mod.Require {
			p.Requires = append(p.Requires, required.Mod.Path+" "+required.Mod.Version)
		}
		slices.Sort(p.Requires)
		p.Go = "go " + mod.Go.Version
		if p.Library, err = filepath.Abs(place); err != nil {
			return nil, err
		}
		return os.ReadFile(filepath.Join(place, "go.sum"))
	}
	return nil, fmt.Errorf("the source of %s is not in %s; clone it, and name the folder with --tickwire", libraryModule, cmp.Or(p.Library, "any usual place"))
}

// libraryPlaces lists a release's own copy; where this file was compiled, which is a clone
// or the module cache; and then the working directory and those above it.
func libraryPlaces() (places []string) {
	self, _ := os.Executable()
	if self, err := filepath.EvalSymlinks(self); err == nil {
		places = append(places, filepath.Join(filepath.Dir(self), "source"))
	}
	if _, file, _, _ := runtime.Caller(0); filepath.IsAbs(file) {
		places = append(places, filepath.Join(file, "..", "..", ".."))
	}
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		places = append(places, dir)
	}
	return places
}
