package token_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

var testKeys = token.Keys{{0: 0xAB, 31: 1}, {0: 0xCD, 31: 2}}

func Example() {
	key := token.NewKey() // in production, the first of token.LoadKeys(path)
	grant, err := token.Mint(key, token.Claims{Player: "ada", Room: "arena-7"},
		"game.example.com:7777", "wss://game.example.com/play")
	if err != nil {
		panic(err)
	}
	for _, e := range grant.Endpoints {
		fmt.Println(e, len(e.Token))
	}
	// Output:
	// udp game.example.com:7777 2048
	// websocket wss://game.example.com/play 2048
}

func TestEachEndpointGetsItsOwnTokenForItsOwnAddress(t *testing.T) {
	m := token.Minter{Key: testKeys[0], Lifetime: 1500 * time.Millisecond, Now: func() time.Time { return time.Unix(1000, 0) }, Endpoints: []token.Endpoint{
		{Transport: token.UDP, Address: "192.0.2.1:7777"},
		{Transport: token.WebTransport, Address: "https://a.example/", CertHashes: [][]byte{{1}, {2}}},
		{Transport: "steam", Address: "7656"},
	}}
	grant, err := m.Mint(token.Claims{Room: "r", Data: []byte{0, 1}})
	if err != nil || m.Endpoints[0].Token != nil {
		t.Fatalf("%v, or the minter was changed", err)
	}
	ids, players := map[uint64]bool{}, map[string]bool{}
	for _, e := range grant.Endpoints {
		server := secure.NewVerifier(token.DefaultProtocolID, rand.NewChaCha8([32]byte{}))
		server.SetKeys(testKeys[0])
		audience, _ := e.Audience()
		server.Audience = []netip.AddrPort{audience}
		parsed, _ := secure.ParseToken(e.Token)
		pass, err := server.Verify(1001, secure.NewClient(parsed).Prompt(nil))
		if err != nil || parsed.Expires != 1002 {
			t.Fatalf("%s: %v; it expires at %d", e, err, parsed.Expires)
		}
		claims, err := token.Decode(pass.ClientID, pass.User)
		if err != nil || claims.Roles != token.Player || claims.Room != "r" || !strings.HasPrefix(claims.Player, "guest-") || len(claims.Data) != 2 {
			t.Errorf("%s: %+v, %v", e, claims, err)
		}
		ids[pass.ClientID], players[claims.Player] = true, true
	}
	if len(ids) != 3 || len(players) != 1 {
		t.Errorf("client ids %v, players %v", ids, players)
	}

	var viaJSON, viaBinary token.Grant
	asJSON, _ := json.Marshal(grant)
	asBinary, _ := grant.MarshalBinary()
	if json.Unmarshal(asJSON, &viaJSON) != nil || viaBinary.UnmarshalBinary(asBinary) != nil || !reflect.DeepEqual(viaJSON, grant) || !reflect.DeepEqual(viaBinary, grant) {
		t.Error("the grant did not survive JSON, or binary")
	}
	for cut := range asBinary {
		if viaBinary.UnmarshalBinary(asBinary[:cut]) == nil {
			t.Fatalf("a grant cut to %d bytes was read", cut)
		}
	}
	if wrapped, err := token.FromNetcode(grant.Endpoints[0].Token); err != nil || !reflect.DeepEqual(wrapped.Endpoints, grant.Endpoints[:1]) {
		t.Errorf("FromNetcode gave %v, %v", wrapped, err)
	}
}

func TestMintNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		key       token.Key
		claims    token.Claims
		endpoints []string
		want      string
	}{
		{token.Key{}, token.Claims{}, []string{"a:1"}, "no key"},
		{testKeys[0], token.Claims{}, nil, "endpoints"},
		{testKeys[0], token.Claims{Player: "p", Data: make([]byte, 246)}, []string{"a:1"}, "247 bytes"},
		{testKeys[0], token.Claims{Room: "\xff"}, []string{"a:1"}, "UTF-8"},
		{testKeys[0], token.Claims{}, []string{"example.com"}, "port"},
		{testKeys[0], token.Claims{}, []string{"example.com:70000"}, "port"},
		{testKeys[0], token.Claims{}, []string{":7777"}, "host"},
		{testKeys[0], token.Claims{}, []string{"::1:7777"}, "brackets"},
		{testKeys[0], token.Claims{}, []string{"tcp://a:1"}, "ws://"},
	} {
		if _, err := token.Mint(c.key, c.claims, c.endpoints...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want a mention of %q", c.endpoints, err, c.want)
		}
	}
}

func TestSpellingsOfOneServerShareAnAudience(t *testing.T) {
	seen := map[netip.AddrPort]int{}
	for group, spellings := range [][]string{
		{"192.0.2.1:80", " UDP://[::ffff:192.0.2.1]:80 ", "ws://192.0.2.1/play"},
		{"game.example:443", "WSS://Game.Example/a:1?b", "https://game.example:443"},
		{"game.example:444"}, {"other.example:443"}, {"[::1]:443", "wss://[::1]"},
	} {
		for _, text := range spellings {
			e, err := token.ParseEndpoint(text)
			audience, _ := e.Audience()
			if earlier, known := seen[audience]; err != nil || known && earlier != group {
				t.Errorf("%q gave %v, %v", text, audience, err)
			}
			seen[audience] = group
		}
	}
	if len(seen) != 5 {
		t.Errorf("the audiences are %v", seen)
	}
}

func TestClaimsLayout(t *testing.T) {
	user, _ := token.Claims{Player: "ada", Room: "r", Roles: token.Admin | token.Custom(0), Data: []byte{9}}.Encode()
	if want := "TW\x01\x04\x01\x00\x00\x03ada\x01r\x01\x09\x00"; !bytes.HasPrefix(user[:], []byte(want)) {
		t.Errorf("got %q", user[:20])
	}
	largest := token.Claims{Data: bytes.Repeat([]byte{1}, 246)}
	user, _ = largest.Encode()
	if got, err := token.Decode(0, user); err != nil || !reflect.DeepEqual(got, largest) {
		t.Errorf("the largest claims read back as %+v, %v", got, err)
	}
	user[2] = 2
	if _, err := token.Decode(0, user); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gave %v", err)
	}
}

func TestRoleNames(t *testing.T) {
	want := token.Player | token.Admin | token.Custom(23)
	if got, err := token.ParseRole(" Admin; PLAYER,custom23 "); got != want || err != nil || want.String() != "player,admin,custom23" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := token.ParseRole("custom24"); err == nil || token.Admin.Has(token.Player) {
		t.Error("a role came from nowhere")
	}
}

func TestKeyFileMatchesItsGolden(t *testing.T) {
	const path = "testdata/keys-v1.golden"
	golden, _ := os.ReadFile(path)
	if keys, err := token.LoadKeys(path); err != nil || !slices.Equal(keys, testKeys) || !bytes.Equal(testKeys.Encode(), golden) {
		t.Errorf("read %v, %v; would write\n%s", keys, err, testKeys.Encode())
	}
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	clean := string(testKeys.Encode())
	files := map[string]string{
		"blank lines":              strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"upper case":               strings.ToUpper(clean),
		"bare":                     "  " + testKeys[0].Hex() + "\n" + base64.StdEncoding.EncodeToString(testKeys[1][:]),
		"twice over":               clean + clean,
		"a comment in a code page": clean + "# cl\xE9\n",
		"UTF-16 appended":          testKeys[0].Hex() + "\n" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	}
	// In UTF-16, one byte of this character is a newline's.
	maps.Copy(files, testenv.SavedForms("# 上线\n"+clean))
	for name, text := range files {
		if keys, err := token.ParseKeys([]byte(text)); err != nil || !slices.Equal(keys, testKeys) {
			t.Errorf("%s: %v, %v", name, keys, err)
		}
	}
	var many token.Keys
	for range token.MaxKeys + 1 {
		many = append(many, token.NewKey())
	}
	for text, want := range map[string]string{
		"":                           "no key",
		"tickwire-keys 2\n":          "version 1",
		"\n" + testKeys[0].Hex()[1:]: "line 2",
		token.Key{}.Hex():            "zeros",
		string(many.Encode()):        "more than 8",
	} {
		if _, err := token.ParseKeys([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "0000") {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestSaveIsPrivateAndLosesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys")
	if err := testKeys.Save(path); err != nil {
		t.Fatal(err)
	}
	if (token.Keys{}).Save(path) == nil {
		t.Error("an empty list was saved")
	}
	info, _ := os.Stat(path)
	if keys, _ := token.LoadKeys(path); !slices.Equal(keys, testKeys) || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("read %v from a file of mode %v", keys, info.Mode())
	}
}

func TestSaveKeepsTheModeOfAFileThatExists(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys")
	if err := errors.Join(testKeys.Save(path), os.Chmod(path, 0o640)); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Stat(path)
	if err := testKeys[:1].Save(path); err != nil {
		t.Fatal(err)
	}
	if after, _ := os.Stat(path); after.Mode() != before.Mode() {
		t.Errorf("%v became %v", before.Mode(), after.Mode())
	}
}

func TestAKeyIsNeverPrinted(t *testing.T) {
	var out bytes.Buffer
	m := token.Minter{Key: testKeys[0]}
	fmt.Fprintf(&out, "%v %x %d %#v %v", m.Key, m.Key, m.Key, m, testKeys)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "key", m.Key)
	if got := strings.Count(out.String(), m.Key.String()); got != 6 {
		t.Errorf("%d fingerprints in %s", got, &out)
	}
}

func FuzzParsers(f *testing.F) {
	grant, _ := token.Grant{Endpoints: []token.Endpoint{{Transport: "udp", Address: "a:1", CertHashes: [][]byte{{1}}}}}.MarshalBinary()
	user, _ := token.Claims{Player: "ada"}.Encode()
	for _, seed := range [][]byte{grant, user[:16], testKeys.Encode(), []byte("wss://[::1]:1/a"), []byte("admin,custom1")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		_, _ = token.ParseEndpoint(string(b))
		_, _ = token.ParseRole(string(b))
		_ = new(token.Grant).UnmarshalBinary(b)
		if keys, err := token.ParseKeys(b); err == nil {
			if again, _ := token.ParseKeys(keys.Encode()); !slices.Equal(again, keys) {
				t.Errorf("%v reads back as %v", keys, again)
			}
		}
		var user [token.UserBytes]byte
		copy(user[:], b)
		if claims, err := token.Decode(0, user); err == nil {
			if _, err := claims.Encode(); err != nil {
				t.Errorf("%+v: %v", claims, err)
			}
		}
	})
}
