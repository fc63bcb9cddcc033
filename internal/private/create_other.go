//go:build !windows

package private

import (
	"fmt"
	"os"
	"syscall"
)

func create(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// createLike makes a file with the owner, group and permissions of the file old.
func createLike(path, old string) (*os.File, error) {
	info, err := os.Stat(old)
	if err != nil {
		return nil, err
	}
	file, err := create(path)
	if err != nil {
		return nil, err
	}
	err = copyOwner(file, info)
	if err == nil {
		err = copyACL(file, old)
	}
	if err == nil {
		err = file.Chmod(info.Mode().Perm())
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func copyOwner(file *os.File, old os.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	have, want := info.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if have.Uid == want.Uid && have.Gid == want.Gid {
		return nil
	}
	if err := file.Chown(int(want.Uid), int(want.Gid)); err != nil {
		return fmt.Errorf("it belongs to user %d and group %d, who would lose it; run this as root: %w", want.Uid, want.Gid, err)
	}
	return nil
}

func open(path string) (*os.File, error) { return os.Open(path) }
