package token

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/internal/text"
)

// MaxKeys is the most keys in a file. A server tries each on every new token.
const MaxKeys = 8

const (
	keyFileTitle   = "tickwire-keys"
	keyFileVersion = "1"
	maxKeyFile     = 64 << 10
)

// Keys is the content of a key file. The first key mints, and a server accepts
// tokens from any of them.
type Keys []Key

// LoadKeys reads a key file. It returns at least one key, or an error.
func LoadKeys(path string) (Keys, error) {
	file, err := private.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxKeyFile+1))
	if err != nil {
		return nil, err
	}
	keys, err := ParseKeys(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return keys, nil
}

// ParseKeys reads the content of a key file, or bare keys, one a line. Its
// errors never quote a line, which might be most of a secret.
func ParseKeys(data []byte) (Keys, error) {
	if len(data) > maxKeyFile {
		return nil, fmt.Errorf("over %d KiB is too large for a key file; make one with \"tickwire keygen\"", maxKeyFile>>10)
	}
	var keys Keys
	for i, line := range strings.Split(text.ASCII(data), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case strings.EqualFold(words[0], keyFileTitle):
			if len(words) != 2 || words[1] != keyFileVersion {
				return nil, fmt.Errorf("line %d: this build reads only key files of version %s", i+1, keyFileVersion)
			}
		default:
			key, err := ParseKey(strings.Join(words, " "))
			if err != nil {
				return nil, fmt.Errorf("line %d: %w; a comment starts with #", i+1, err)
			}
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
		if len(keys) > MaxKeys {
			break
		}
	}
	return keys, keys.check()
}

func (keys Keys) check() error {
	switch {
	case len(keys) == 0:
		return errors.New("there is no key; make one with \"tickwire keygen\"")
	case len(keys) > MaxKeys:
		return fmt.Errorf("there are more than %d keys; remove the retired ones", MaxKeys)
	}
	return nil
}

// Encode returns the content of a key file, secrets included.
func (keys Keys) Encode() []byte {
	b := fmt.Appendf(nil, "%s %s\n# Secret. The first key mints tokens, and servers accept them all.\n", keyFileTitle, keyFileVersion)
	for _, k := range keys {
		b = fmt.Appendf(b, "%s # %s\n", k.Hex(), k)
	}
	return b
}

// Save replaces the file at path in one step. Only its owner can read a new file.
// One that exists keeps its owner and those it was shared with.
func (keys Keys) Save(path string) error {
	if err := keys.check(); err != nil {
		return err
	}
	return private.Update(path, keys.Encode())
}
