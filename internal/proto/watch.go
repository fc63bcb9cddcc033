package proto

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/schema"
)

// A replay plays at no speed, or at one within these.
const (
	MinSpeed = 1.0 / 64
	MaxSpeed = 64
)

// MaxCameras is how many places a watcher may look at.
const MaxCameras = 8

// Watching is what a playback tells a client that watches it.
type Watching struct {
	Position, Length time.Duration
	Speed            float64
	Eyes             PeerID
	Killer           ID
	Problem          string
	Skipped          time.Duration
}

// Write also tells the client how many of its seeks have been made.
func (m *Watching) Write(w *schema.Writer, seeks uint64) {
	for _, n := range [...]uint64{seeks, uint64(m.Position), uint64(m.Length), uint64(m.Skipped), uint64(m.Eyes), uint64(m.Killer)} {
		w.WriteUvarint(n)
	}
	w.WriteBits(math.Float64bits(m.Speed), 64)
	w.WriteString(ClipText(m.Problem, drive.MaxGoodbyeText))
}

// ParseWatching reads one.
func ParseWatching(r *schema.Reader) (m Watching, seeks uint64, err error) {
	seeks = r.ReadUvarint()
	m.Position, m.Length = readDuration(r), readDuration(r)
	m.Skipped = readDuration(r)
	m.Eyes, m.Killer = PeerID(r.ReadUvarint()), ID(r.ReadUvarint())
	m.Speed = readFinite(r)
	m.Problem = r.ReadString(drive.MaxGoodbyeText)
	return m, seeks, r.Err()
}

// Wish is all that a watcher has asked for. It may come again, so Seeks and Speeds count the
// times that it asked for those.
type Wish struct {
	Seeks, Speeds uint64
	Position      time.Duration
	Speed         float64
	Eyes          PeerID
	Cameras       [][3]float64
}

func (m *Wish) Write(w *schema.Writer) {
	for _, n := range [...]uint64{m.Seeks, m.Speeds, uint64(m.Position), uint64(m.Eyes), uint64(len(m.Cameras))} {
		w.WriteUvarint(n)
	}
	w.WriteBits(math.Float64bits(m.Speed), 64)
	for _, camera := range m.Cameras {
		for _, x := range camera {
			w.WriteBits(math.Float64bits(x), 64)
		}
	}
}

// ParseWish reads one.
func ParseWish(r *schema.Reader) (m Wish, err error) {
	m.Seeks, m.Speeds = r.ReadUvarint(), r.ReadUvarint()
	m.Position = readDuration(r)
	m.Eyes = PeerID(min(r.ReadUvarint(), MaxPeerID))
	m.Cameras = make([][3]float64, min(r.ReadUvarint(), MaxCameras))
	m.Speed = readFinite(r)
	for i := range m.Cameras {
		m.Cameras[i] = [3]float64{readFinite(r), readFinite(r), readFinite(r)}
	}
	return m, r.Err()
}

func readDuration(r *schema.Reader) time.Duration {
	return time.Duration(min(r.ReadUvarint(), math.MaxInt64))
}

// readFinite gives zero for NaN, and clamps what no world is as large as.
func readFinite(r *schema.Reader) float64 {
	const largest = 1 << 40
	x := math.Float64frombits(r.ReadBits(64))
	if math.IsNaN(x) {
		return 0
	}
	return min(max(x, -largest), largest)
}
