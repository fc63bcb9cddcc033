package save_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/save/savetest"
)

func TestFolder(t *testing.T) { savetest.Run(t, save.Folder(filepath.Join(t.TempDir(), "new"))) }

func TestMemory(t *testing.T) { savetest.Run(t, save.Memory()) }

// threeRecords returns a store, and the path and bytes of its one file.
func threeRecords(t *testing.T) (store save.Store, path string, file []byte) {
	dir := t.TempDir()
	store = save.Folder(dir)
	claim, err := store.Claim(t.Context(), "r")
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(claim.Replace(t.Context(), []byte("first")), claim.Append(t.Context(), []byte("second")), claim.Append(t.Context(), []byte("third")))
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*.room"))
	if err != nil || len(paths) != 1 {
		t.Fatal(err, paths)
	}
	file, _ = os.ReadFile(paths[0])
	return store, paths[0], file
}

func TestAnAppendThatIsCutShortLeavesTheRecordsBefore(t *testing.T) {
	store, path, file := threeRecords(t)
	ends := []int{bytes.Index(file, []byte("first")) + 5, bytes.Index(file, []byte("second")) + 6}
	for size := range len(file) {
		for _, zeros := range []int{0, len(file) - size} {
			if zeros > 0 && (zeros < 4 || size < ends[1]) {
				continue // only the last append can be unfinished, and a disk loses more than a few bytes
			}
			if err := os.WriteFile(path, append(file[:size:size], make([]byte, zeros)...), 0o600); err != nil {
				t.Fatal(err)
			}
			records, err := store.Read(t.Context(), "r")
			want := "[first second] <nil>"
			switch {
			case size < ends[0]:
				want = "[] the saved room is damaged"
				err = errors.Unwrap(errors.Unwrap(err))
			case size < ends[1]:
				want = "[first] <nil>"
			}
			if got := fmt.Sprintf("%s %v", records, err); got != want {
				t.Errorf("%d bytes and %d zeros gave %s, want %s", size, zeros, got, want)
			}
		}
	}
}

func TestAnyChangedBitIsDamage(t *testing.T) {
	store, path, file := threeRecords(t)
	for bit := range 8 * len(file) {
		changed := bytes.Clone(file)
		changed[bit/8] ^= 1 << (bit % 8)
		if err := os.WriteFile(path, changed, 0o600); err != nil {
			t.Fatal(err)
		}
		if records, err := store.Read(t.Context(), "r"); !errors.Is(err, save.ErrDamaged) {
			t.Errorf("bit %d: %q, %v", bit, records, err)
		}
	}
}

func TestAFoldersFilesArePrivate(t *testing.T) {
	_, path, _ := threeRecords(t)
	for _, name := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(name)
		if err != nil || runtime.GOOS != "windows" && info.Mode()&fs.ModePerm&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}
