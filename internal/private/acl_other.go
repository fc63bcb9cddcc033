//go:build !linux && !windows

package private

import "os"

func copyACL(*os.File, string) error { return nil }
