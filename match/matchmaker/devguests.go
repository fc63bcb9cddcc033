//go:build !js

package matchmaker

import (
	"net/http"

	"github.com/tickwire/tickwire/internal/devsecret"
)

func isMachinesUser(r *http.Request) bool { return devsecret.Proven(r) }
