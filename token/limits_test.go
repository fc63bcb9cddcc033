package token_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

func TestGiantKeyFilesAndGrantsCostLittle(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys")
	if err := os.WriteFile(path, append(testKeys.Encode(), strings.Repeat("\n", 4<<20)...), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.AllocatesAtMost(t, "a key file", 512<<10, func() {
		if _, err := token.LoadKeys(path); err == nil || !strings.Contains(err.Error(), "too large") {
			t.Errorf("got %v", err)
		}
	})
	// The count of endpoints, the count of fields, and a field's length.
	for _, before := range []string{"", "\x01", "\x01\x03"} {
		testenv.AllocatesAtMost(t, "a grant", 32<<10, func() {
			if new(token.Grant).UnmarshalBinary(binary.AppendUvarint([]byte("TWG\x01"+before), 1<<30)) == nil {
				t.Errorf("accepted a huge number after %q", before)
			}
		})
	}
}
