//go:build !linux

package testdb

import "os/exec"

func unprivileged(cmd *exec.Cmd, paths ...string) error {
	cmd.Dir = paths[0]
	return nil
}
