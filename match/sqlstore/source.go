//go:build !js

package sqlstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A source may hold a password anywhere, so no error here quotes any part of one.

var (
	postgresURL   = regexp.MustCompile(`^postgres(ql)?://`)
	libpqKeywords = regexp.MustCompile(`(?s)^(\w+\s*=.*\s)?(host|hostaddr|port|dbname|user|password|service|sslmode)\s*=`)
	// otherDatabase finds a URL, a password's keyword, or "user:password@".
	otherDatabase = regexp.MustCompile(`(?i)://|(password|pwd)\s*=|:[^\\/]*@`)
	// swallowedPassword finds a password that would be read as another keyword's value.
	swallowedPassword = regexp.MustCompile(`(?i)[=;,]\s*(ssl)?password\s*=`)
)

const (
	urlHint      = "write postgres://USER:PASSWORD@HOST:PORT/NAME, and percent-encode any @, / or % within a part"
	keywordsHint = "write host=HOST password='PASSWORD' with spaces between, and quote a value that is empty or has a space"
)

// IsPostgres reports whether Open takes a source for a PostgreSQL database, and not a file.
func IsPostgres(source string) bool {
	source = trim(source)
	return postgresURL.MatchString(source) || libpqKeywords.MatchString(source)
}

// trim removes what a file of secrets or variables leaves around its value.
func trim(source string) string { return strings.Trim(source, "\ufeff \t\r\n") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkPath keeps a mistyped connection string from becoming the name of a new file.
func checkPath(source string) error {
	switch {
	case source == "":
		return errors.New("no database was named")
	case otherDatabase.MatchString(source) && !exists(source):
		return errors.New("that is not a file's path, a postgres:// URL, or libpq's keywords such as \"host=HOST dbname=NAME\"")
	}
	return nil
}

func parsePostgres(source string) (*pgx.ConnConfig, error) {
	if exists(source) {
		return nil, errors.New("a file is named after this connection string, and may be a SQLite database with players' ratings; " +
			"rename it, and give its new name to go on using it")
	}
	source = trim(source)
	hint := keywordsHint
	if postgresURL.MatchString(source) {
		hint = urlHint
	} else if swallowedPassword.MatchString(source) {
		return nil, fmt.Errorf("the password runs on from the value before it; %s", hint)
	}
	config, err := pgx.ParseConfig(source)
	if err != nil {
		return nil, fmt.Errorf("the connection string cannot be used: %s; %s", parseProblem(err), hint)
	}
	// The rest of a password that was cut short lands in these, which errors do name.
	if strings.LastIndex(config.Host, "@") > 0 || config.Password == "" && strings.Contains(config.Database, "@") {
		return nil, fmt.Errorf("the host or the database's name has an @; %s", hint)
	}
	return config, nil
}

// parseProblem returns pgx's own words. It leaves out the string, which pgx masks only
// where it is well formed, and the cause in brackets, which quotes pieces of it.
func parseProblem(err error) string {
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return missing.Error()
	}
	failure, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return "it is malformed"
	}
	failure.ConnString = ""
	problem, _, _ := strings.Cut(strings.TrimPrefix(failure.Error(), "cannot parse ``: "), " (")
	return problem
}
