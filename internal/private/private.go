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

// WriteFile puts data at path in one step, in a file that only this user can read,
// whoever could read the file that was there.
func WriteFile(path string, data []byte) error {
	return replace(path, data, func(name, _ string) (*os.File, error) { return create(name) })
}

// Update is WriteFile, but a file that exists keeps its owner and those it was shared
// with. On Windows it stops being open to a group that holds every user, which is what
// most folders hand down.
func Update(path string, data []byte) error {
	return replace(path, data, func(name, old string) (*os.File, error) {
		file, err := createLike(name, old)
		if errors.Is(err, fs.ErrNotExist) {
			return create(name)
		}
		return file, err
	})
}

// replace writes a file that open makes beside the old one, and renames it over that.
func replace(path string, data []byte, open func(name, old string) (*os.File, error)) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600) // a pipe or a device keeps nothing
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	name := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	defer os.Remove(name)
	file, err := open(name, path)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err == nil {
		err = os.Rename(name, path)
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}
