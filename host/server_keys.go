package host

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

// keyRing is a server's keys, and the file that they may come from.
type keyRing struct {
	mu   sync.Mutex
	keys token.Keys
	// madeUp says that the server has never been given a key.
	madeUp bool
	// salt makes the keys that only this server has. It never changes.
	salt token.Key
	// inherited opens the grants that a predecessor minted for itself, until they have expired.
	inherited token.Keys

	// Only Serve's goroutine uses these.
	inFile    token.Keys
	complaint string
}

func (r *keyRing) open(cfg Config) error {
	secrets, err := ownSecrets(cfg.Store)
	if err != nil {
		return fmt.Errorf("host: Config.Store: keeping the server's own keys: %w", err)
	}
	r.salt = secrets[0]
	switch {
	case cfg.KeyFile != "" && cfg.Keys != nil:
		return errors.New("host: set Config.KeyFile or Config.Keys, not both")
	case cfg.KeyFile != "":
		r.inFile, err = token.LoadKeys(cfg.KeyFile)
		r.keys = r.inFile
	case cfg.Keys != nil:
		r.keys, err = slices.Clone(cfg.Keys), checkKeys(cfg.Keys)
	default:
		r.keys = token.Keys{secrets[1]}
		r.madeUp = true
	}
	return err
}

// secretsPrefix starts the name of a server's secrets in a store. It knows its own by its claim on them.
const (
	secretsPrefix  = session.ReservedPrefix + "secrets:"
	secretsTimeout = 10 * time.Second
)

// ownSecrets returns a salt, and a key for a server that is given none. With a store they outlast the
// process, and so do the grants that it has minted.
func ownSecrets(store save.Store) (token.Keys, error) {
	made := token.Keys{token.NewKey(), token.NewKey()}
	if store == nil {
		return made, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), secretsTimeout)
	defer cancel()
	names, err := store.Claimed(ctx)
	if err != nil {
		return nil, err
	}
	name := secretsPrefix + rand.Text()
	if names = slices.DeleteFunc(names, func(n string) bool { return !strings.HasPrefix(n, secretsPrefix) }); len(names) > 0 {
		name = slices.Min(names)
	}
	records, err := store.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		claim, err := store.Claim(ctx, name)
		if err != nil {
			return nil, err
		}
		return made, claim.Replace(ctx, made.Encode())
	}
	if err != nil {
		return nil, err
	}
	kept, err := token.ParseKeys(records[0])
	if err != nil || len(kept) != len(made) {
		return nil, fmt.Errorf("%q: %w", name, save.ErrDamaged)
	}
	return kept, nil
}

func checkKeys(keys token.Keys) error {
	if len(keys) == 0 || len(keys) > token.MaxKeys || slices.Contains(keys, token.Key{}) {
		return errors.New(`host: a server needs from 1 to 8 keys, none of them zero; make one with "tickwire keygen"`)
	}
	return nil
}

func (r *keyRing) current() token.Keys {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys
}

// own derives this server's own key from a shared one, so that they are retired together.
func (r *keyRing) own(shared token.Key) token.Key {
	mac := hmac.New(sha256.New, r.salt[:])
	mac.Write(shared[:])
	return token.Key(mac.Sum(nil))
}

func (r *keyRing) given() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.madeUp
}

// inDevelopment is false for a server that has a back end's key or a public address. Either
// way it has real players, who come through a login or a matchmaker.
func (s *Server) inDevelopment() bool {
	return !s.keys.given() && !slices.ContainsFunc(s.advertised, isPublic)
}

func isPublic(e token.Endpoint) bool {
	host := e.Address
	if u, err := url.Parse(host); err == nil && u.Host != "" {
		host = u.Host
	}
	return !origin.IsLoopback(host)
}

// SetKeys replaces the server's keys, and drops nobody. It accepts tokens from any of
// them, and mints with the first.
func (s *Server) SetKeys(keys token.Keys) error {
	if err := checkKeys(keys); err != nil {
		return err
	}
	s.keys.mu.Lock()
	defer s.keys.mu.Unlock()
	s.keys.keys = slices.Clone(keys)
	s.keys.madeUp = false
	s.gate.SetKeys(keys)
	s.gate.SetOwnKeys(append(s.ownKeys(keys), s.keys.inherited...))
	return nil
}

func (s *Server) reloadKeys() {
	if s.cfg.KeyFile == "" {
		return
	}
	keys, err := token.LoadKeys(s.cfg.KeyFile)
	if err == nil && !slices.Equal(keys, s.keys.inFile) {
		if err = s.SetKeys(keys); err == nil {
			s.keys.inFile = keys
			s.log.Info("keys reloaded", "file", s.cfg.KeyFile, "keys", len(keys), "first", keys[0].String())
		}
	}
	if err == nil {
		s.keys.complaint = ""
	} else if err.Error() != s.keys.complaint {
		s.keys.complaint = err.Error()
		s.log.Warn("keeping the old keys", "error", err)
	}
}
