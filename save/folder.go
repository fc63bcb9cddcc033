package save

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/private"
)

// Folder returns a store that keeps each room in a folder of its own under dir, in files that
// only this user can read. It makes dir when it first writes.
func Folder(dir string) Store { return folder(dir) }

type folder string

// A room's files are numbered by generation. Each claim takes the next number, and writes only
// its own file, so a process that has lost its claim cannot touch the next one's.
const (
	roomSuffix  = ".room"
	claimSuffix = ".claim"
)

// roomDir is the folder of one room.
type roomDir string

// dirOf has a hash of the name, since file systems differ in case, length and reserved words.
func (f folder) dirOf(room string) roomDir {
	readable := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(room))
	sum := sha256.Sum256([]byte(room))
	return roomDir(filepath.Join(string(f), fmt.Sprintf("room-%.32s-%x", readable, sum[:12])))
}

func (d roomDir) path(generation uint64, suffix string) string {
	return filepath.Join(string(d), strconv.FormatUint(generation, 10)+suffix)
}

// list returns the generations that have a room's file, and those that have a claim, each in order.
func (d roomDir) list() (rooms, claims []uint64, err error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		switch generation, unnumbered := strconv.ParseUint(strings.TrimSuffix(entry.Name(), suffix), 10, 64); {
		case unnumbered != nil:
		case suffix == roomSuffix:
			rooms = append(rooms, generation)
		case suffix == claimSuffix:
			claims = append(claims, generation)
		}
	}
	slices.Sort(rooms)
	slices.Sort(claims)
	return rooms, claims, err
}

func newest(generations []uint64) uint64 { return slices.Max(append([]uint64{0}, generations...)) }

func (d roomDir) remove(generations []uint64, below uint64, suffix string) (err error) {
	for _, generation := range generations {
		if generation >= below {
			break
		}
		if failure := os.Remove(d.path(generation, suffix)); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// replace writes a generation's file in one step, and then removes those before it.
func (d roomDir) replace(generation uint64, record []byte) error {
	if err := private.WriteFile(d.path(generation, roomSuffix), appendFrame([]byte(fileMagic), record)); err != nil {
		return err
	}
	rooms, _, _ := d.list()
	_ = d.remove(rooms, generation, roomSuffix) // one that stays is never read
	return nil
}

// sweep removes the files that writers which were killed have left, if they are at least so old.
func (d roomDir) sweep(age time.Duration) {
	unfinished, _ := fs.Glob(os.DirFS(string(d)), ".*.tmp")
	for _, name := range unfinished {
		path := filepath.Join(string(d), name)
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()).Abs() >= age {
			_ = os.Remove(path)
		}
	}
}

func (f folder) Read(_ context.Context, room string) ([][]byte, error) {
	d := f.dirOf(room)
	for missing := ""; ; {
		rooms, _, err := d.list()
		if err != nil {
			return nil, err
		}
		if len(rooms) == 0 {
			return nil, fmt.Errorf("no saved room %q in %s: %w", room, f, fs.ErrNotExist)
		}
		path := d.path(newest(rooms), roomSuffix)
		file, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) && path != missing {
			missing = path // a writer has just replaced it
			continue
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		records, err := readFrames(file) // a link to nothing is damage too
		if err != nil {
			return nil, fmt.Errorf("%s: %w; put a backup in its place, or remove it to start afresh", path, err)
		}
		return records, nil
	}
}

func (f folder) Write(_ context.Context, room string, record []byte) error {
	d := f.dirOf(room)
	rooms, claims, err := d.list()
	if err = errors.Join(err, private.MakeDir(string(d))); err != nil {
		return err
	}
	if len(claims) > 0 {
		return ErrClaimed
	}
	d.sweep(time.Hour) // a newer one may be another Write's
	return d.replace(newest(rooms)+1, record)
}

func (f folder) Claim(_ context.Context, room string) (Claim, error) {
	d := f.dirOf(room)
	rooms, claims, err := d.list()
	if err = errors.Join(err, private.MakeDir(string(d))); err != nil {
		return nil, err
	}
	c := &folderClaim{dir: d, generation: max(newest(rooms), newest(claims)) + 1, text: rand.Text() + "\n" + room}
	err = private.WriteNew(d.path(c.generation, claimSuffix), []byte(c.text))
	if errors.Is(err, fs.ErrExist) {
		return nil, ErrClaimed
	} else if err != nil {
		return nil, err
	}
	d.sweep(0)
	return c, d.remove(claims, c.generation, claimSuffix)
}

func (f folder) Claimed(context.Context) (rooms []string, err error) {
	files := os.DirFS(string(f))
	claims, err := fs.Glob(files, "room-*/*"+claimSuffix)
	for _, name := range claims {
		text, failure := fs.ReadFile(files, name)
		if _, room, ok := strings.Cut(string(text), "\n"); ok {
			rooms = append(rooms, room)
		}
		if !errors.Is(failure, fs.ErrNotExist) { // or it has just been released
			err = errors.Join(err, failure)
		}
	}
	slices.Sort(rooms)
	return slices.Compact(rooms), err
}

type folderClaim struct {
	dir        roomDir
	generation uint64
	// text tells it from a later claim with the same number, after the room was deleted.
	text string
}

// check also follows each write. If the claim stands then, any later one will read that write.
func (c *folderClaim) check() error {
	_, claims, err := c.dir.list()
	if err != nil {
		return err
	}
	text, err := os.ReadFile(c.dir.path(c.generation, claimSuffix))
	if errors.Is(err, fs.ErrNotExist) || err == nil && (newest(claims) != c.generation || string(text) != c.text) {
		return ErrClaimed
	}
	return err
}

func (c *folderClaim) Replace(_ context.Context, record []byte) error {
	if err := c.check(); err != nil {
		return err
	}
	err := c.dir.replace(c.generation, record)
	return errors.Join(c.check(), err)
}

func (c *folderClaim) Append(_ context.Context, record []byte) error {
	if err := c.check(); err != nil {
		return err
	}
	file, err := os.OpenFile(c.dir.path(c.generation, roomSuffix), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = file.Write(appendFrame(nil, record))
		err = errors.Join(err, file.Sync(), file.Close())
	}
	return errors.Join(c.check(), err)
}

func (c *folderClaim) Release(context.Context) error { return c.end(0) }

func (c *folderClaim) Delete(context.Context) error { return c.end(c.generation + 1) }

// end removes the room's files below a generation, and then the claim.
func (c *folderClaim) end(below uint64) error {
	if err := c.check(); err != nil {
		return err
	}
	rooms, claims, err := c.dir.list()
	if err = errors.Join(err, c.dir.remove(rooms, below, roomSuffix)); err != nil {
		return err
	}
	err = c.dir.remove(claims, c.generation+1, claimSuffix)
	_ = os.Remove(string(c.dir)) // if it is empty
	return err
}
