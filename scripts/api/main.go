// Command api fails if a name that a release's docs showed has gone or changed and
// CHANGELOG.md does not mention it, or if an internal type shows in a public signature.
// With -write it adds the names that the docs show now to the record.
//
// The record has each exported name, as built for Linux, that is a word in a page or an example, or
// was at an earlier release. The changelog mentions one as in `wire.Kind` or `Codec.Position`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// forUsers matches the files that a user learns from.
	forUsers     = regexp.MustCompile(`^(README\.md|docs/[\w-]+\.md|examples/.*\.go|cmd/tickwire/starters/.*|(.*/)?example_test\.go)$`)
	exportedWord = regexp.MustCompile(`\b[A-Z]\w*`)
)

func main() {
	write := flag.Bool("write", false, "rewrite the record")
	flag.Parse()
	if err := run(".", *write); err != nil {
		fmt.Fprintln(os.Stderr, "api:", err)
		os.Exit(1)
	}
}

func run(dir string, write bool) error {
	api, err := load(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(api.root, "scripts/api/record.txt")
	record, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if write {
		next, err := api.record(string(record))
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(next), 0o644)
	}
	changelog, err := os.ReadFile(filepath.Join(api.root, "CHANGELOG.md"))
	if err != nil {
		return err
	}
	faults := slices.Concat(api.breaks(string(record), string(changelog)), api.leaks)
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "\n") + "\nsee docs/compatibility.md")
	}
	return nil
}

// record has a line for each name that is a word in a page or an example, with its type.
// A name in the earlier record stays while it exists, since programs were written from older pages.
func (a *api) record(earlier string) (string, error) {
	promised := map[string]bool{}
	for line := range strings.Lines(earlier) {
		name, _, _ := strings.Cut(line, " ")
		promised[name] = true
	}
	shown := map[string]bool{}
	files := os.DirFS(a.root)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !forUsers.MatchString(path) {
			return err
		}
		text, err := fs.ReadFile(files, path)
		for _, word := range exportedWord.FindAllString(string(text), -1) {
			shown[word] = true
		}
		return err
	})
	var lines []string
	for name, declared := range a.names {
		if promised[name] || shown[name[strings.LastIndexByte(name, '.')+1:]] {
			lines = append(lines, name+" "+declared+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), err
}

// breaks lists the recorded names that differ now, unless the changelog's newest section
// has `pkg.Name` or `Type.Member`. A type that has gone takes its members with it.
func (a *api) breaks(record, changelog string) (faults []string) {
	_, newest, _ := strings.Cut(changelog, "\n## ")
	newest, _, _ = strings.Cut(newest, "\n## ")
	for line := range strings.Lines(record) {
		name, was, _ := strings.Cut(strings.TrimSpace(line), " ")
		parts := strings.Split(name, ".")
		owner := strings.Join(parts[:len(parts)-1], ".")
		short := strings.Join(parts[len(parts)-2:], ".")
		switch is := a.names[name]; {
		case is == was, len(parts) > 2 && a.names[owner] == "", strings.Contains(newest, short+"`"):
		case is == "":
			faults = append(faults, fmt.Sprintf("%s has gone: bring it back, or give the upgrade step for `%s` in CHANGELOG.md", name, short))
		default:
			faults = append(faults, fmt.Sprintf("%s was %s, and is %s: undo that, or give the upgrade step for `%s` in CHANGELOG.md", name, was, is, short))
		}
	}
	return faults
}
