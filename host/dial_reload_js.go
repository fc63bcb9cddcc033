package host

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
)

// reloadStore keeps a session's resume token in the tab's sessionStorage, where the
// page finds it after a reload. A page that may not use storage just joins afresh.
type reloadStore struct {
	key     string
	current func() []byte
	saved   []byte
	leaving js.Func
}

// keysInUse tells apart a page's clients of one source, by the order of their dials.
var keysInUse = map[string]bool{}

func openReloadStore(source Source, current func() []byte) (store *reloadStore, saved []byte) {
	if _, local := source.(memoryDialer); local {
		return nil, nil // its server goes with the page
	}
	base := "tickwire "
	if named, ok := source.(fmt.Stringer); ok {
		base += named.String()
	}
	store = &reloadStore{key: base, current: current}
	for n := 2; keysInUse[store.key]; n++ {
		store.key = base + " " + strconv.Itoa(n)
	}
	err := browser.Try(func() {
		if !storage().Truthy() {
			store = nil
		} else if item := storage().Call("getItem", store.key); item.Truthy() && wasReloaded() {
			saved, _ = hex.DecodeString(item.String())
		}
	})
	if err != nil || store == nil {
		return nil, nil
	}
	keysInUse[store.key] = true
	store.leaving = browser.Callback(func(js.Value) { store.save() })
	js.Global().Call("addEventListener", "pagehide", store.leaving)
	return store, saved
}

// storage goes through Reflect, since only a call's exception can be recovered, and
// the getter throws where storage is blocked.
func storage() js.Value {
	if !js.Global().Get("document").Truthy() {
		return js.Undefined()
	}
	return js.Global().Get("Reflect").Call("get", js.Global(), "sessionStorage")
}

// wasReloaded is false in a duplicated tab, which gets a copy of the storage and must
// not take over the session of its original.
func wasReloaded() bool {
	navigation := js.Global().Get("performance").Call("getEntriesByType", "navigation").Index(0)
	return js.Global().Get("document").Get("wasDiscarded").Truthy() ||
		navigation.Truthy() && navigation.Get("type").String() == "reload"
}

func (s *reloadStore) save() {
	if s == nil {
		return
	}
	if latest := s.current(); latest != nil && !bytes.Equal(latest, s.saved) {
		s.saved = bytes.Clone(latest)
		_ = browser.Try(func() { storage().Call("setItem", s.key, hex.EncodeToString(latest)) })
	}
}

func (s *reloadStore) close() {
	if s == nil {
		return
	}
	js.Global().Call("removeEventListener", "pagehide", s.leaving)
	s.leaving.Release()
	delete(keysInUse, s.key)
	_ = browser.Try(func() { storage().Call("removeItem", s.key) })
}
