package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/host/page"
)

const module = "github.com/tickwire/tickwire"

// pages are the programs that the demos serve.
var pages = []string{"examples/arena/web", "examples/arena/lobby/web", "examples/duel/web", "examples/frontier/web"}

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// file is one entry of an archive.
type file struct {
	name       string
	data       []byte
	executable bool
}

// collector reads files until one fails.
type collector struct {
	files []file
	err   error
}

func (c *collector) add(name, path string) {
	if c.err == nil {
		var data []byte
		data, c.err = os.ReadFile(path)
		c.files = append(c.files, file{name, data, strings.HasPrefix(string(data), "#!")})
	}
}

// sharedFiles returns what every platform's archive holds, and the time of the commit.
func sharedFiles(ctx context.Context, stage string) ([]file, time.Time, error) {
	committed, err := output(ctx, nil, "git", "log", "-1", "--format=%cI")
	if err != nil {
		return nil, time.Time{}, err
	}
	tracked, err := output(ctx, nil, "git", "ls-files", "-z")
	c := collector{err: err}
	c.add("LICENSE", "LICENSE")
	for name := range strings.SplitSeq(strings.TrimSuffix(tracked, "\x00"), "\x00") {
		c.add("source/"+name, name)
	}
	for _, program := range pages {
		name := "web/" + strings.ReplaceAll(program, "/", "-")
		dir := filepath.Join(stage, name)
		if c.err == nil {
			c.err = page.New(ctx, page.Config{Package: module + "/" + program, Dir: "."}).Export(ctx, dir)
		}
		entries, _ := os.ReadDir(dir) // if Export failed, that is the error
		for _, entry := range entries {
			c.add(name+"/"+entry.Name(), filepath.Join(dir, entry.Name()))
		}
	}
	if c.err != nil {
		return nil, time.Time{}, c.err
	}
	modified, err := time.Parse(time.RFC3339, committed)
	return c.files, modified.UTC(), err
}

// platformFiles returns the command, and the licences of what it links.
func platformFiles(ctx context.Context, stage, version, goos, goarch string) ([]file, error) {
	env, name := []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}, "tickwire"
	if goos == "windows" {
		name += ".exe"
	}
	built := filepath.Join(stage, name)
	if _, err := output(ctx, env, "go", "build", "-ldflags=-s -w -X main.version="+version, "-o", built, "./cmd/tickwire"); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(built)
	if err != nil {
		return nil, err
	}
	licences, err := notices(ctx, env)
	return []file{{name, program, true}, {"NOTICES", licences, false}}, err
}

func notices(ctx context.Context, env []string) (text []byte, err error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{else}}Go {{.Root}}{{end}}`
	listed, err := output(ctx, env, "go", "list", "-deps", "-f", format, "./cmd/tickwire")
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(listed, "\n"))) {
		name, dir, _ := strings.Cut(line, " ")
		entries, _ := os.ReadDir(dir) // none is an error below
		var c collector
		for _, entry := range entries {
			if !entry.IsDir() && licenceName.MatchString(entry.Name()) {
				c.add(entry.Name(), filepath.Join(dir, entry.Name()))
			}
		}
		if c.err != nil {
			return nil, c.err
		} else if len(c.files) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", name, dir)
		}
		for _, licence := range c.files {
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", name, licence.name, licence.data)
		}
	}
	return text, nil
}
