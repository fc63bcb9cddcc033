package fleet

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/internal/text"
	"github.com/tickwire/tickwire/match"
)

const savedSuffix = ".result.json"

// outbox is the directory where results wait to be acknowledged.
type outbox string

// savedResult is one file. A later release must read it: add fields, and rename none.
type savedResult struct {
	// Server is the id that hosted the match, which the next process may not have.
	Server string       `json:"server"`
	Match  string       `json:"match"`
	Result match.Result `json:"result"`
	// Attendance is set if the matchmaker may not have it yet.
	Attendance *match.Attendance `json:"attendance,omitempty"`
}

func (o outbox) path(id string) string {
	return filepath.Join(string(o), url.QueryEscape(id)+savedSuffix)
}

// open makes sure that results can be kept, and returns those that were. A file that
// cannot be read is passed to damaged and left as it is.
func (o outbox) open(damaged func(path string, err error)) (kept []savedResult, err error) {
	if err := os.MkdirAll(string(o), 0o700); err != nil {
		return nil, err
	}
	trial := filepath.Join(string(o), rand.Text()+".tmp")
	if err := private.WriteFile(trial, nil); err != nil {
		return nil, err
	}
	_ = os.Remove(trial)
	entries, err := os.ReadDir(string(o))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), savedSuffix) {
			continue
		}
		path := filepath.Join(string(o), entry.Name())
		if saved, err := o.read(path); err == nil {
			kept = append(kept, saved)
		} else if !errors.Is(err, fs.ErrNotExist) { // another server has just delivered it
			damaged(path, err)
		}
	}
	return kept, err
}

func (o outbox) read(path string) (saved savedResult, err error) {
	data, err := text.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err == nil && (saved.Server == "" || o.path(saved.Match) != path) {
		err = fmt.Errorf("it names server %q and match %q", saved.Server, saved.Match)
	}
	return saved, err
}

// save leaves a whole file or none, whenever the process dies.
func (o outbox) save(saved savedResult) error {
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return private.WriteFile(o.path(saved.Match), data)
}

// settle removes a result that the matchmaker took whole, and sets aside any other. If it
// fails, the result is only sent once more, which changes nothing.
func (o outbox) settle(id string, taken bool) {
	if taken {
		_ = os.Remove(o.path(id))
	} else {
		_ = os.Rename(o.path(id), o.path(id)+".refused")
	}
}
