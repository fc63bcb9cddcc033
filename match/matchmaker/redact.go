package matchmaker

import (
	"regexp"
	"strings"
)

var (
	urlUser  = regexp.MustCompile(`://[^\s"/]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s"?]*\?)[^\s"]*`)
)

// redact takes a login, and the user and query of each URL, out of an error's text.
// Errors of net/http quote their URL, where some platforms take the studio's own key.
func redact(text, bearer string) string {
	if bearer != "" {
		text = strings.ReplaceAll(text, bearer, "…")
	}
	return urlQuery.ReplaceAllString(urlUser.ReplaceAllString(text, "://…@"), "$1…")
}
