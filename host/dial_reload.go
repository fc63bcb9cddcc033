//go:build !js

package host

// A native game keeps its own resume token, if it wants one. See Dialer.Resume.
type reloadStore struct{}

func openReloadStore(Source, func() []byte) (store *reloadStore, saved []byte) { return nil, nil }
func (*reloadStore) save()                                                     {}
func (*reloadStore) close()                                                    {}
