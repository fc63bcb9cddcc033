//go:build !js

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/examples/arena/lobby"
	arena "github.com/tickwire/tickwire/examples/arena/site"
	duel "github.com/tickwire/tickwire/examples/duel/site"
	frontier "github.com/tickwire/tickwire/examples/frontier/site"
)

func TestEveryPageOfTheDemosIsCarried(t *testing.T) {
	for _, program := range []string{arena.Package, lobby.Package, duel.Page().Package, frontier.Package} {
		if !slices.Contains(pages, strings.TrimPrefix(program, module+"/")) {
			t.Errorf("a release lacks %s", program)
		}
	}
}

func TestArchivesKeepNamesContentsAndModes(t *testing.T) {
	files := []file{{"tickwire", []byte("program"), true}}
	check := func(name string, mode fs.FileMode, r io.Reader, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if data, err := io.ReadAll(r); err != nil || name != "v1/tickwire" || mode != 0o755 || string(data) != "program" {
			t.Errorf("got %s, %v, %q, %v", name, mode, data, err)
		}
	}
	packed, _ := packTar("v1", files, time.Now())
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	entries := tar.NewReader(plain)
	header, err := entries.Next()
	if err != nil {
		t.Fatal(err)
	}
	check(header.Name, header.FileInfo().Mode(), entries, nil)

	packed, _ = packZip("v1", files, time.Now())
	zipped, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	entry, err := zipped.File[0].Open()
	check(zipped.File[0].Name, zipped.File[0].Mode(), entry, err)
}

func TestMistakesAreRefusedBeforeAnyBuild(t *testing.T) {
	for want, args := range map[string][2]string{
		"such as v1.0.0":  {"1.0 -X", "linux/amd64"},
		"no platform":     {"v1.0.0", "linux"},
		"root of a clone": {"v1.0.0", "linux/amd64"},
	} {
		if err := release(t.Context(), args[0], args[1:], t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", args, err)
		}
	}
}
