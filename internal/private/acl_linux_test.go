package private

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestUpdateKeepsWhatSetfaclGave(t *testing.T) {
	// user::rw-, user:1234:r--, group::---, mask::r--, other::---
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	path := filepath.Join(t.TempDir(), "secret")
	must(t, WriteFile(path, nil))
	want := acl
	if err := unix.Setxattr(path, aclAttribute, []byte(acl), 0); errors.Is(err, unix.ENOTSUP) {
		t.Log("this file system has no access lists")
		want = ""
	}
	must(t, Update(path, []byte("new")))
	got := make([]byte, 100)
	n, _ := unix.Getxattr(path, aclAttribute, got)
	if got = got[:max(n, 0)]; string(got) != want {
		t.Errorf("the list is now %q", got)
	}
}

func TestAPipeIsWrittenAndNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, unix.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	must(t, err)
	defer pipe.Close()
	must(t, WriteFile(path, []byte("new")))
	if got, err := io.ReadAll(pipe); string(got) != "new" {
		t.Errorf("read %q, %v", got, err)
	}
}
