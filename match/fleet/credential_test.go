package fleet_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf16"

	"github.com/tickwire/tickwire/match/fleet"
)

func TestACredentialIsReadAsTheMatchmakerReadsIt(t *testing.T) {
	const saved = "\ufeff# the newer one is first\r\n\r\n0123456789abcdef \r\nfedcba9876543210\r\n"
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(saved)))
	for data, want := range map[string]string{saved: "0123456789abcdef", string(wide): "0123456789abcdef", "# none yet\n": ""} {
		path := filepath.Join(t.TempDir(), "credential")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := fleet.LoadCredential(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", data, got, err)
		}
	}
}
