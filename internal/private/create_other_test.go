//go:build !windows

package private

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func shareWithAll(t *testing.T, path string) { must(t, os.Chmod(path, 0o777)) }

func expectPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
}

func TestUpdateKeepsOwnerModeAndLink(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "secret"), filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(path, []byte("old"), 0o600))
	must(t, os.Chmod(path, 0o440))
	must(t, os.Symlink(path, link))
	if os.Getuid() == 0 { // nobody else can give a file away
		must(t, os.Chown(path, 1234, 5678))
	}
	var before, after syscall.Stat_t
	must(t, syscall.Stat(path, &before))
	must(t, Update(link, []byte("new")))
	must(t, syscall.Stat(path, &after))
	expectContent(t, path, "new")
	if after.Uid != before.Uid || after.Gid != before.Gid || after.Mode != before.Mode {
		t.Errorf("%d:%d %o became %d:%d %o", before.Uid, before.Gid, before.Mode, after.Uid, after.Gid, after.Mode)
	}
}
