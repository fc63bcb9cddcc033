package private

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const aclAttribute = "system.posix_acl_access"

// copyACL gives file what setfacl gave the file old, and nothing that its folder hands
// down. Where there is such a list, the mode's group bits are only its mask.
func copyACL(file *os.File, old string) error {
	acl := make([]byte, 64<<10) // the largest attribute
	n, err := unix.Getxattr(old, aclAttribute, acl)
	if err == nil {
		return unix.Fsetxattr(int(file.Fd()), aclAttribute, acl[:n], 0)
	}
	if errors.Is(err, unix.ENODATA) {
		err = unix.Fremovexattr(int(file.Fd()), aclAttribute)
	}
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	return err
}
