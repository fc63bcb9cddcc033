//go:build !js

package agones_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match/agones"
)

// standIn plays Agones for a fleet of one: the allocator service of
// allocation.swagger.json, and the sidecar of sdk.swagger.json. It is stricter
// than they are, refusing any field that those files do not define.
type standIn struct {
	cluster agones.Cluster
	sidecar string

	mu          sync.Mutex
	state, port string
	annotations map[string]string
	calls       map[string]int
	// failures holds, by path, the gRPC codes to answer with first.
	failures map[string][]int
	// unallocated is the code for an empty fleet, which an installation chooses.
	unallocated int
	// whenReady, if set, replaces the answer to a /ready that has taken effect.
	whenReady func(http.ResponseWriter)
}

// grpcStatuses is how grpc-gateway, which serves both APIs, maps the codes.
var grpcStatuses = map[int]int{3: 400, 7: 403, 8: 429, 10: 409, 13: 500, 14: 503}

func refuse(w http.ResponseWriter, code int, message string) {
	w.WriteHeader(grpcStatuses[code])
	fmt.Fprintf(w, `{"code":%d,"message":%q,"details":[]}`, code, message)
}

func decodes(w http.ResponseWriter, r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err != nil {
		refuse(w, 3, err.Error())
	}
	return err == nil
}

func (s *standIn) handle(mux *http.ServeMux, pattern string, handler http.HandlerFunc) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls[r.URL.Path]++
		if codes := s.failures[r.URL.Path]; len(codes) > 0 {
			s.failures[r.URL.Path] = codes[1:]
			refuse(w, codes[0], "a planned failure")
			return
		}
		handler(w, r)
	})
}

func (s *standIn) allocate(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Namespace string `json:"namespace"`
		Selectors []struct {
			Labels map[string]string `json:"matchLabels"`
			State  string            `json:"gameServerState"`
		} `json:"gameServerSelectors"`
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	if !decodes(w, r, &request) {
		return
	}
	for _, selector := range request.Selectors {
		if request.Namespace == "default" && selector.Labels["agones.dev/fleet"] == "game-duel" && selector.State == "READY" && s.state == "Ready" {
			s.state, s.annotations = "Allocated", request.Metadata.Annotations
			fmt.Fprintf(w, `{"gameServerName":"game-x7","ports":[{"name":"game-udp","port":%s}],"address":"127.0.0.1","nodeName":"n","source":"local"}`, s.port)
			return
		}
	}
	if s.unallocated == 0 {
		fmt.Fprint(w, "{}")
	} else {
		refuse(w, s.unallocated, "there is no available GameServer to allocate")
	}
}

func (s *standIn) gameServer(w http.ResponseWriter, _ *http.Request) {
	annotations, _ := json.Marshal(s.annotations)
	fmt.Fprintf(w, `{"object_meta":{"name":"game-x7","generation":"1","deletion_timestamp":"0","annotations":%s},"spec":{"health":{"period_seconds":5}},
		"status":{"state":%q,"address":"127.0.0.1","ports":[{"name":"game-tcp","port":%s},{"name":"game-udp","port":%[3]s}],"players":null}}`, annotations, s.state, s.port)
	if s.state == "RequestReady" {
		s.state = "Ready" // the controller acts a little after the sidecar has answered
	}
}

func (s *standIn) count(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[path]
}

func (s *standIn) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{state: "Scheduled", port: "0", unallocated: 8, calls: map[string]int{}, failures: map[string][]int{}}
	sdk := http.NewServeMux()
	s.handle(sdk, "GET /gameserver", s.gameServer)
	for path, state := range map[string]string{"/ready": "RequestReady", "/shutdown": "Shutdown", "/health": ""} {
		s.handle(sdk, "POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if !decodes(w, r, &struct{}{}) {
				return
			}
			if state != "" && s.state != "Shutdown" && s.state != "Unhealthy" {
				s.state = state
			}
			if path == "/ready" && s.whenReady != nil {
				s.whenReady(w)
			} else {
				fmt.Fprint(w, "{}")
			}
		})
	}
	sidecar := httptest.NewServer(sdk)
	t.Cleanup(sidecar.Close)

	api := http.NewServeMux()
	s.handle(api, "POST /gameserverallocation", s.allocate)
	certFile, keyFile, client := clientCertificate(t)
	allocator := httptest.NewUnstartedServer(api)
	allocator.Config.ErrorLog = log.New(io.Discard, "", 0)
	allocator.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	allocator.TLS.ClientCAs.AddCert(client)
	allocator.StartTLS()
	t.Cleanup(allocator.Close)
	s.sidecar = sidecar.URL
	s.cluster = agones.Cluster{
		Region: "eu", URL: allocator.URL, Fleet: "game-{mode}", CertFile: certFile, KeyFile: keyFile,
		CAFile: writePEM(t, "CERTIFICATE", allocator.Certificate().Raw),
	}
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writePEM(t *testing.T, kind string, der []byte) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	must(0, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return path
}

func clientCertificate(t *testing.T) (certFile, keyFile string, certificate *x509.Certificate) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return writePEM(t, "CERTIFICATE", der), writePEM(t, "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))), must(x509.ParseCertificate(der))
}
