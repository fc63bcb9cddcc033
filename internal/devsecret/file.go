//go:build !js

package devsecret

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/internal/text"
)

// minLength is that of rand.Text, which holds 128 bits.
const minLength = 26

// processSecret stands in for a user who has no home folder to write to, as in some containers.
var processSecret = sync.OnceValue(rand.Text)

// load returns the secret, making it on first use. The file is read each time, so
// deleting it logs everyone out of the servers that are running too.
func load() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return processSecret(), nil
	}
	path := filepath.Join(cache, "tickwire", "dev-secret")
	secret, err := read(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	if create(path) != nil {
		return processSecret(), nil
	}
	return read(path)
}

func read(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("other users can open %s; delete it to get a new secret", path)
	}
	saved, err := text.ReadFile(path)
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(string(saved))
	if len(secret) < minLength {
		return "", fmt.Errorf("%s is too short to be a secret; delete it to get a new one", path)
	}
	return secret, nil
}

// create leaves a file that has just appeared, so that programs that start together agree.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := private.WriteNew(path, []byte(rand.Text()+"\n")); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
