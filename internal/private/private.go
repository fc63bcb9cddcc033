// Package private writes files that hold secrets. Mode 0600 means nothing on Windows,
// so there a file gets an access list of its own, from the moment that it exists.
package private

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Create makes a file that only this user can read, and opens it for reading and
// writing. If the file exists, the error matches fs.ErrExist.
func Create(path string) (*os.File, error) { return create(path) }

// Open opens a file for reading, even while another process is putting it in place.
func Open(path string) (*os.File, error) { return open(path) }

// WriteFile puts data at path in one step, in a file that only this user can read,
// whoever could read the file that was there.
func WriteFile(path string, data []byte) error { return save(path, data, createFresh, os.Rename) }

// WriteNew is WriteFile, but if the file exists it is left, and the error matches
// fs.ErrExist. Of several processes that race, one wins, and none sees half a file.
func WriteNew(path string, data []byte) error {
	return save(path, data, createFresh, func(name, path string) error {
		err := os.Link(name, path)
		if err == nil {
			return nil
		}
		if _, missing := os.Lstat(path); missing == nil {
			return fs.ErrExist
		}
		return os.Rename(name, path) // FAT has no links
	})
}

// Update is WriteFile, but a file that exists keeps its owner and those it was shared
// with. On Windows it stops being open to a group that holds every user, which is what
// many folders hand down.
func Update(path string, data []byte) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return WriteFile(path, data)
	}
	return save(path, data, createLike, os.Rename)
}

func createFresh(name, _ string) (*os.File, error) { return create(name) }

// save writes a file that start makes beside path, and then has place move it there.
func save(path string, data []byte, start func(name, path string) (*os.File, error), place func(name, path string) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600) // a pipe or a device keeps nothing
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	name := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	defer os.Remove(name)
	file, err := start(name, path)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err == nil {
		err = place(name, path)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	syncEntry(path)
	return nil
}

// MakeDir makes a folder and any above it, so that they survive a loss of power.
func MakeDir(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := errors.Join(MakeDir(filepath.Dir(path)), os.MkdirAll(path, 0o700)); err != nil {
		return err
	}
	syncEntry(path)
	return nil
}

// syncEntry writes out the folder that holds a path.
func syncEntry(path string) {
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // Windows cannot
		_ = dir.Close()
	}
}
