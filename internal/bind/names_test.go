package bind

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNamesTakeEachLanguagesStyle(t *testing.T) {
	for name, want := range map[string]string{
		"PingURL":   "pingUrl PingUrl ping_url",
		"HTTPPort":  "httpPort HttpPort http_port",
		"PlayerIDs": "playerIds PlayerIds player_ids",
		"give-up":   "giveUp GiveUp give_up",
		"Vec3":      "vec3 Vec3 vec3",
		"2d map":    "the2dMap The2dMap the_2d_map",
		"Größe":     "größe Größe größe",
	} {
		if got := camel(name) + " " + pascal(name) + " " + snake(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	taken := reserved("Status")
	if got := taken.take("status", "statusSingle") + " " + taken.take("STATUS", "status_single"); got != "statusSingle status_single3" {
		t.Errorf("names that clash became %s", got)
	}
}

func TestCommentsSpellNamesAsTheLanguageDoes(t *testing.T) {
	m := &model{mentionable: map[string]bool{"Call": true, "Frames": true, "ManualLoad": true, "Loaded": true, "OnLost": true}}
	const (
		doc  = "Frames counts calls of Loaded. Call it with ManualLoad, or get ErrNoReply; see Client.OnLost. Elo is not a name."
		want = "frames counts calls of loaded. Call it with manualLoad, or get the error noReply; see Client.onLost. Elo is not a name."
	)
	if got := m.restyle(doc, camel); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAUsersFileIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	out := files{"index.js": []byte(banner), "package.json": []byte(packageJSON)}
	for range 2 {
		if _, err := out.write(dir); err != nil {
			t.Fatal(err)
		}
	}
	own := filepath.Join(dir, "package.json")
	if err := os.WriteFile(own, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := out.write(dir)
	if kept, _ := os.ReadFile(own); err == nil || !strings.Contains(err.Error(), "a folder of its own") || string(kept) != "{}" {
		t.Errorf("got %v, and the file is %s", err, kept)
	}
}
