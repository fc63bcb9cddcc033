//go:build unix

package sqlstore_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/sqlstore"
)

func TestEveryFormOfAConnectionStringReachesPostgres(t *testing.T) {
	source := testdb.Postgres(t)
	c := got(pgx.ParseConfig(source))
	check(t, open(t, source).Update(t.Context(), func(tx store.Tx) error { tx.Settings().Put("k", &store.Setting{}); return nil }))
	keywords := fmt.Sprintf("host=%s port=%d user=%s password='%s' dbname=%s search_path=%s",
		c.Host, c.Port, c.User, c.Password, c.Database, c.RuntimeParams["search_path"])
	t.Chdir(t.TempDir())
	for i, form := range []string{keywords, " sslmode = disable\t" + keywords + "\r\n", "\ufeff" + source + "\r\n"} {
		check(t, open(t, form).View(t.Context(), func(tx store.Tx) error {
			if tx.Settings().Get("k") == nil {
				t.Errorf("form %d opened another database", i)
			}
			return nil
		}))
	}
	if files := got(os.ReadDir(".")); len(files) > 0 {
		t.Errorf("%d files were made", len(files))
	}
}

func TestABadConnectionStringMakesNoFileAndShowsNoPassword(t *testing.T) {
	c := got(pgx.ParseConfig(testdb.Postgres(t)))
	here := strings.NewReplacer("HOST", c.Host, "PORT", fmt.Sprint(c.Port))
	t.Chdir(t.TempDir())
	for source, want := range map[string]string{
		"host=HOST port=PORT user=u password=hunter2":            "authentication failed",
		"host=HOST port=x password = hunter2":                    "port",
		"host=HOST port=PORT password=my hunter2 user=u":         "quote",
		"host=HOST port=PORT password='hunter2":                  "quote",
		"host=HOST port=PORT user= password=hunter2":             "quote",
		"host=HOST port=PORT user=u;password=hunter2":            "quote",
		"host=HOST port=PORT sslmode= password=hunter2":          "quote",
		"host=HOST password=hunter2://x sslrootcert=missing.crt": "missing.crt",
		"postgres://u:hunter2@HOST:x/":                           "port",
		"postgres://HOST:PORT/hunter2@HOST/game":                 "percent",
		"postgres://u:my@hunter2@HOST:x/game":                    "percent",
		"postgres:/u:hunter2@HOST/game":                          "postgres://",
		`"postgres://u:hunter2@HOST/game"`:                       "postgres://",
		"mysql://u:hunter2@HOST/game":                            "postgres://",
		"u:hunter2@tcp(HOST)":                                    "postgres://",
		"Server=HOST;Password=hunter2":                           "postgres://",
	} {
		_, err := sqlstore.Open(t.Context(), here.Replace(source))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", source, err)
		}
	}
	if files := got(os.ReadDir(".")); len(files) > 0 {
		t.Errorf("%d files were made", len(files))
	}
}

func TestAFileNamedAsAConnectionStringIsNotLeftBehind(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "port=x password=hunter2"
	check(t, os.WriteFile(name, nil, 0o600))
	open(t, "season=2.db")
	if _, err := sqlstore.Open(t.Context(), name); err == nil || !strings.Contains(err.Error(), "rename") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
