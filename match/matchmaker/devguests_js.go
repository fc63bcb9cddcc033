package matchmaker

import "net/http"

func isMachinesUser(*http.Request) bool { return false }
