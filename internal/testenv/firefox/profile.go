//go:build !js

package firefox

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// newProfile makes a profile with no background networking. Whatever still asks for a host
// that is not loopback is sent to a proxy that refuses it. Retries are paced as for a player.
func newProfile(t testing.TB) string {
	refuser := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(refuser.Close)
	proxy := refuser.Listener.Addr().(*net.TCPAddr)
	preferences := object{
		"network.proxy.type":            1,
		"network.proxy.http":            proxy.IP.String(),
		"network.proxy.http_port":       proxy.Port,
		"network.proxy.ssl":             proxy.IP.String(),
		"network.proxy.ssl_port":        proxy.Port,
		"network.proxy.failover_direct": false,
		"network.proxy.allow_bypass":    false,
		"network.dns.disabled":          true,
		"network.trr.mode":              5, // no DNS over HTTPS

		// Remote control turns off the other services, but only once it has started.
		"services.settings.server":                   "data:,#remote-settings-dummy/v1",
		"network.captive-portal-service.enabled":     false,
		"network.connectivity-service.enabled":       false,
		"network.http.speculative-parallel-limit":    0,
		"app.normandy.enabled":                       false,
		"datareporting.policy.dataSubmissionEnabled": false,
		"media.gmp-manager.updateEnabled":            false,
		"browser.newtabpage.enabled":                 false,

		// These save processes and frames that no test needs.
		"browser.newtab.preload":           false,
		"dom.ipc.processPrelaunch.enabled": false,
		"layout.frame_rate":                20,
	}
	var script []byte
	for name, value := range preferences {
		script = fmt.Appendf(script, "user_pref(%q, %#v);\n", name, value)
	}
	profile := t.TempDir()
	if err := os.WriteFile(filepath.Join(profile, "user.js"), script, 0o600); err != nil {
		t.Fatal(err)
	}
	return profile
}
