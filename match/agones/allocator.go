package agones

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/text"
	"github.com/tickwire/tickwire/match"
)

// Cluster is one Agones allocator service, and the fleet to use there.
type Cluster struct {
	// Region is empty for a cluster that suits players anywhere.
	Region string
	// URL is the allocator service's, as in "https://allocator.example.com".
	URL string
	// Namespace defaults to "default".
	Namespace string
	// Fleet names the Fleet. In it, "{mode}" stands for the match's mode, and "{pool}"
	// for its pool, or for "default" if it has none.
	Fleet string
	// CertFile and KeyFile hold the client's certificate, and are read again for
	// each connection. CAFile vouches for the service, if no public authority does.
	CertFile, KeyFile, CAFile string
}

// Allocator is a matchmaker.Allocator that gives each match a GameServer.
type Allocator struct{ clusters map[string]cluster }

type cluster struct {
	Cluster
	client *http.Client
}

// NewAllocator checks the clusters, one for each region, and their files.
func NewAllocator(clusters ...Cluster) (*Allocator, error) {
	a := &Allocator{clusters: map[string]cluster{}}
	for _, c := range clusters {
		config, err := c.tlsConfig()
		if _, twice := a.clusters[c.Region]; twice {
			err = errors.New("it is listed twice")
		} else if c.Fleet == "" || !strings.HasPrefix(c.URL, "https://") {
			err = errors.New("it needs a fleet and an https:// URL")
		}
		if err != nil {
			return nil, fmt.Errorf("agones: the cluster of region %q: %w", c.Region, err)
		}
		transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}
		a.clusters[c.Region] = cluster{c, &http.Client{Transport: transport}}
	}
	return a, nil
}

func (c Cluster) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		chain, chainErr := text.ReadPEM(c.CertFile)
		key, keyErr := text.ReadPEM(c.KeyFile)
		if err := errors.Join(chainErr, keyErr); err != nil {
			return nil, err
		}
		certificate, err := tls.X509KeyPair(chain, key)
		return &certificate, err
	}}
	if _, err := config.GetClientCertificate(nil); err != nil {
		return nil, fmt.Errorf("its client certificate and key: %w", err)
	}
	if c.CAFile != "" {
		authority, err := text.ReadPEM(c.CAFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.CAFile)
		}
	}
	return config, nil
}

// Regions lists the clusters' regions.
func (a *Allocator) Regions() []string { return slices.Sorted(maps.Keys(a.clusters)) }

// ChoosesByPool reports whether any Fleet's name has "{pool}" in it. The matchmaker then
// needs a list of pools, so that a player cannot name any other Fleet.
func (a *Allocator) ChoosesByPool() bool {
	for _, c := range a.clusters {
		if strings.Contains(c.Fleet, "{pool}") {
			return true
		}
	}
	return false
}

// Allocate moves a Ready GameServer to Allocated, annotated with the match. With
// none Ready, the error is match.ErrNoServer.
func (a *Allocator) Allocate(ctx context.Context, m match.Match) error {
	c, ok := a.clusters[m.Region]
	if !ok {
		return fmt.Errorf("agones: region %q has no cluster: %w", m.Region, match.ErrNoServer)
	}
	type object = map[string]any
	fleet := strings.NewReplacer("{mode}", m.Mode, "{pool}", cmp.Or(m.Pool, "default")).Replace(c.Fleet)
	request := object{
		"namespace":           cmp.Or(c.Namespace, "default"),
		"gameServerSelectors": []object{{"matchLabels": object{"agones.dev/fleet": fleet}, "gameServerState": "READY"}},
		"metadata":            object{"annotations": object{matchAnnotation: m.ID, regionAnnotation: m.Region}},
	}
	// Only contention is tried again: after any other failure a server may have
	// been allocated, and a second would be wasted.
	for attempt := 1; ; attempt++ {
		var allocated struct {
			Name string `json:"gameServerName"`
		}
		err := call(ctx, c.client, "POST", strings.TrimSuffix(c.URL, "/")+"/gameserverallocation", request, &allocated)
		var refusal *Error
		switch errors.As(err, &refusal); {
		// An installation chooses the status that says so, and may even choose 200.
		case err == nil && allocated.Name == "":
			return fmt.Errorf("agones: the allocator's answer names no game server: %w", match.ErrNoServer)
		case refusal != nil && (refusal.Code == codeResourceExhausted || strings.Contains(refusal.Message, "no available GameServer")):
			return fmt.Errorf("%w: %w", err, match.ErrNoServer)
		case refusal == nil || refusal.Code != codeAborted || attempt == 3:
			return err
		}
		sleep(ctx, rand.N(time.Duration(attempt)*50*time.Millisecond))
	}
}
