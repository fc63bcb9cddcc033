package agones

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/token"
)

// Sidecar is the SDK server that Agones runs beside a game server. Its zero
// value is right inside a pod.
type Sidecar struct {
	// URL defaults to localhost, at the port in AGONES_SDK_HTTP_PORT or at 9358.
	URL string
	// HealthInterval defaults to 2 s. Keep it under the Fleet's periodSeconds.
	HealthInterval time.Duration
	// Endpoints says how players reach the server. The default is UDP and plain
	// WebSocket on the GameServer's address and first port.
	Endpoints func(GameServer) []token.Endpoint
}

// GameServer is the part of the resource that a server needs.
type GameServer struct {
	Meta struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"object_meta"`
	Status struct {
		State   string `json:"state"`
		Address string `json:"address"`
		Ports   []struct {
			Name string `json:"name"`
			Port int    `json:"port"`
		} `json:"ports"`
	} `json:"status"`
}

func (s Sidecar) call(ctx context.Context, method, path string, in, out any) error {
	ctx, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	base := cmp.Or(s.URL, "http://localhost:"+cmp.Or(os.Getenv("AGONES_SDK_HTTP_PORT"), "9358"))
	return call(ctx, http.DefaultClient, method, strings.TrimSuffix(base, "/")+path, in, out)
}

// Ready says that the server can be allocated.
func (s Sidecar) Ready(ctx context.Context) error {
	return s.call(ctx, "POST", "/ready", struct{}{}, nil)
}

// Health says that the server is alive.
func (s Sidecar) Health(ctx context.Context) error {
	return s.call(ctx, "POST", "/health", struct{}{}, nil)
}

// Shutdown asks Agones to delete the GameServer.
func (s Sidecar) Shutdown(ctx context.Context) error {
	return s.call(ctx, "POST", "/shutdown", struct{}{}, nil)
}

// GameServer returns the resource as the sidecar last saw it.
func (s Sidecar) GameServer(ctx context.Context) (gs GameServer, err error) {
	err = s.call(ctx, "GET", "/gameserver", nil, &gs)
	return gs, err
}

const (
	// sidecarPatience is how long the sidecar may fail. It can start after the game.
	sidecarPatience = time.Minute
	// shutdownPatience leaves time for another call after one that hangs.
	shutdownPatience = 12 * time.Second
)

// Serve is the whole life of a GameServer: it reports ready and healthy, waits
// to be allocated, hosts that one match as fleet.Serve does, and shuts down. It
// sets the Only, Region, Endpoints and server id of cfg.
func (s Sidecar) Serve(ctx context.Context, server *host.Server, cfg fleet.Config) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var health sync.WaitGroup
	defer health.Wait()
	defer end()
	health.Go(func() {
		for pause := cmp.Or(s.HealthInterval, 2*time.Second); life.Err() == nil; sleep(life, pause) {
			_ = s.Health(life) // Agones acts on what it misses
		}
	})

	gs, err := s.awaitAllocation(ctx)
	if err == nil {
		cfg.Only, cfg.Region, cfg.Matchmaker.ID = gs.Meta.Annotations[matchAnnotation], gs.Meta.Annotations[regionAnnotation], gs.Meta.Name
		if cfg.Endpoints = defaultEndpoints(gs); s.Endpoints != nil {
			cfg.Endpoints = s.Endpoints(gs)
		}
		err = fleet.Serve(ctx, server, cfg)
	} else if err = errors.Join(err, server.Close()); ctx.Err() != nil || gs.Status.State == "Shutdown" {
		err = nil
	}
	return errors.Join(err, persist(life, shutdownPatience, s.Shutdown))
}

func (s Sidecar) awaitAllocation(ctx context.Context) (gs GameServer, err error) {
	asked := false
	look := func(ctx context.Context) (err error) {
		// Ready would take an Allocated server back, and one that seemed to fail may have
		// worked, so the state is read before each try.
		if gs, err = s.GameServer(ctx); err == nil && !asked && isStarting(gs.Status.State) {
			err = s.Ready(ctx)
			asked = err == nil
		}
		return err
	}
	for {
		switch err = persist(ctx, sidecarPatience, look); {
		case err != nil:
			return gs, err
		case gs.Status.State == "Allocated" && gs.Meta.Annotations[matchAnnotation] == "":
			return gs, errors.New("agones: the server was allocated without the annotation " + matchAnnotation)
		case gs.Status.State == "Allocated":
			return gs, nil
		case isFinal(gs.Status.State):
			return gs, errors.New("agones: the GameServer is " + gs.Status.State + ", and will never be allocated")
		}
		sleep(ctx, 200*time.Millisecond)
	}
}

func isFinal(state string) bool {
	return state == "Shutdown" || state == "Unhealthy" || state == "Error"
}

func isStarting(state string) bool {
	return state != "RequestReady" && state != "Ready" && state != "Allocated" && !isFinal(state)
}

// defaultEndpoints allows for a TCPUDP port, which Agones lists as NAME-tcp and NAME-udp.
func defaultEndpoints(gs GameServer) (endpoints []token.Endpoint) {
	for _, kind := range []struct{ transport, otherSuffix, before, after string }{
		{token.UDP, "-tcp", "", ""},
		{token.WebSocket, "-udp", "ws://", host.WebSocketPath},
	} {
		for _, port := range gs.Status.Ports {
			if !strings.HasSuffix(port.Name, kind.otherSuffix) {
				address := net.JoinHostPort(gs.Status.Address, strconv.Itoa(port.Port))
				endpoints = append(endpoints, token.Endpoint{Transport: kind.transport, Address: kind.before + address + kind.after})
				break
			}
		}
	}
	return endpoints
}

// persist repeats a call until it works, and returns its last error if it has not in time.
func persist(ctx context.Context, patience time.Duration, call func(context.Context) error) error {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	for {
		err := call(ctx)
		if err == nil || !sleep(ctx, 200*time.Millisecond) {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) (whole bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
