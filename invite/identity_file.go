//go:build !js

package invite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/internal/text"
)

// LoadIdentity returns the identity in a file. If there is no such file, it saves a new
// identity there, which only this user can read. It never replaces a damaged file.
// In a browser, path is a key of the site's localStorage.
func LoadIdentity(path string) (Identity, error) {
	saved, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := saveNewIdentity(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return Identity{}, err
		}
		saved, err = text.ReadFile(path)
	}
	if err != nil {
		return Identity{}, err
	}
	var id Identity
	if id.UnmarshalText(saved) != nil || id.IsZero() {
		return Identity{}, fmt.Errorf("%s is %w; restore it, or delete it to play under a new name", path, ErrBadIdentity)
	}
	return id, nil
}

func saveNewIdentity(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	encoded, _ := NewIdentity().MarshalText()
	return private.WriteNew(path, append(encoded, '\n'))
}
