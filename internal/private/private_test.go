package private

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %q, %v; want %q", got, err, want)
	}
}

func TestNewFilesArePrivate(t *testing.T) {
	dir := t.TempDir()
	shareWithAll(t, dir)
	file, err := Create(filepath.Join(dir, "created"))
	must(t, err)
	must(t, file.Close())
	must(t, WriteFile(filepath.Join(dir, "written"), nil))
	must(t, Update(filepath.Join(dir, "updated"), nil))
	must(t, WriteNew(filepath.Join(dir, "new"), nil))
	entries, _ := os.ReadDir(dir)
	if len(entries) != 4 {
		t.Errorf("the folder holds %v", entries)
	}
	for _, entry := range entries {
		expectPrivate(t, filepath.Join(dir, entry.Name()))
	}
}

func TestCreateLeavesAFileThatExists(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	must(t, WriteFile(path, []byte("old")))
	if _, err := Create(path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	if err := WriteNew(path, []byte("new")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	expectContent(t, path, "old")
}

func TestWriteFileClosesAFileThatWasOpenToAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	shareWithAll(t, path)
	must(t, WriteFile(path, []byte("new")))
	expectContent(t, path, "new")
	expectPrivate(t, path)
}
