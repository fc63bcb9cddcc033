package invite

import (
	"fmt"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
)

// LoadIdentity returns the identity under a key of the site's localStorage, and saves a new
// one there if there is none. It fails where the browser blocks that storage.
func LoadIdentity(path string) (Identity, error) {
	var saved string
	err := browser.Try(func() {
		// Only a call's exception can be recovered, and the getter throws where storage is blocked.
		storage := js.Global().Get("Reflect").Call("get", js.Global(), "localStorage")
		if !storage.Truthy() {
			return
		}
		if !storage.Call("getItem", path).Truthy() {
			encoded, _ := NewIdentity().MarshalText()
			storage.Call("setItem", path, string(encoded))
		}
		saved = storage.Call("getItem", path).String()
	})
	if err != nil {
		return Identity{}, fmt.Errorf("keeping an identity in localStorage: %w", err)
	}
	var id Identity
	if id.UnmarshalText([]byte(saved)) != nil || id.IsZero() {
		return Identity{}, fmt.Errorf("localStorage is missing, or its %q is %w", path, ErrBadIdentity)
	}
	return id, nil
}
