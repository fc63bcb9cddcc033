package main

import (
	"errors"
	"go/types"
	"os"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"
)

var private = regexp.MustCompile(`/(internal|examples|cmd|scripts)(/|$)`)

// module is a Go module as it is now.
type module struct {
	path, dir string
	public    []*types.Package
}

func loadPackages(dir string, mode packages.LoadMode, patterns ...string) ([]*packages.Package, error) {
	// One platform, so that the record is the same on every machine.
	env := append(os.Environ(), "GOOS=linux", "GOARCH=amd64")
	loaded, err := packages.Load(&packages.Config{Dir: dir, Env: env, Mode: packages.NeedName | mode}, patterns...)
	if err == nil && packages.PrintErrors(loaded) > 0 {
		err = errors.New("the packages do not compile")
	}
	return loaded, err
}

func load(dir string) (*module, error) {
	all, err := loadPackages(dir, packages.NeedModule, "./...")
	if err != nil {
		return nil, err
	}
	m := &module{dir: dir}
	var paths []string
	for _, p := range all {
		if m.path = p.Module.Path; p.Name != "main" && !private.MatchString(p.PkgPath) {
			paths = append(paths, p.PkgPath)
		}
	}
	loaded, err := loadPackages(dir, packages.NeedTypes, paths...)
	for _, p := range loaded {
		m.public = append(m.public, p.Types)
	}
	return m, err
}

func (m *module) owns(path string) bool { return strings.HasPrefix(path+"/", m.path+"/") }
