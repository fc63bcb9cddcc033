//go:build !js

package testenv

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
)

// PlainProxy returns the URL of a reverse proxy before addr. Like nginx by default, it
// rewrites Host and adds no header, so its requests look local.
func PlainProxy(t testing.TB, addr string) string {
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: addr})
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
