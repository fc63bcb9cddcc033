package save_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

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

func TestAFolderIsReadAndListedWhileAnotherServerWritesIt(t *testing.T) {
	store, ctx := save.Folder(t.TempDir()), t.Context()
	if err := store.Write(ctx, "slot", []byte("saved")); err != nil {
		t.Fatal(err)
	}
	var readers sync.WaitGroup
	done := make(chan struct{})
	keepTrying := func(try func() error) {
		readers.Go(func() {
			for {
				if err := try(); err != nil {
					t.Error(err)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	keepTrying(func() error { _, err := store.Read(ctx, "slot"); return err })
	keepTrying(func() error { _, err := store.Claimed(ctx); return err })
	for range 40 {
		claim, err := store.Claim(ctx, "match")
		if err == nil {
			err = errors.Join(claim.Delete(ctx), store.Write(ctx, "slot", []byte("saved")))
		}
		if err != nil {
			t.Error(err)
		}
	}
	close(done)
	readers.Wait()
}

func TestAWriteRemovesWhatAKilledOneLeft(t *testing.T) {
	dir := t.TempDir()
	store := save.Folder(dir)
	err := store.Write(t.Context(), "slot", []byte("first"))
	rooms, _ := filepath.Glob(filepath.Join(dir, "*"))
	if err != nil || len(rooms) != 1 {
		t.Fatal(err, rooms)
	}
	killed, running := filepath.Join(rooms[0], ".killed.tmp"), filepath.Join(rooms[0], ".running.tmp")
	yesterday := time.Now().AddDate(0, 0, -1)
	err = errors.Join(os.WriteFile(killed, nil, 0o600), os.Chtimes(killed, yesterday, yesterday), os.WriteFile(running, nil, 0o600))
	err = errors.Join(err, store.Write(t.Context(), "slot", []byte("second")))
	if left, _ := filepath.Glob(filepath.Join(rooms[0], ".*")); err != nil || len(left) != 1 || left[0] != running {
		t.Errorf("it left %q, with the error %v", left, err)
	}
}
