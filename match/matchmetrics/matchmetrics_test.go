package matchmetrics_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/matchmetrics"
)

func busyService() *matchmaker.Service {
	ctx := context.Background()
	service, err := matchmaker.New(ctx, matchmaker.Config{})
	if err != nil {
		panic(err)
	}
	for _, mode := range []string{"duel", "unknown"} {
		_, _ = service.Client(match.Player{ID: "a"}).Queue(ctx, match.Request{Mode: mode})
	}
	_ = service.Pass(ctx)
	return service
}

func Example() {
	text, _ := testutil.CollectAndFormat(matchmetrics.Collector(busyService()), expfmt.TypeTextPlain, "tickwire_match_tickets")
	fmt.Printf("%s", text)
	// Output:
	// # HELP tickwire_match_tickets Tickets waiting, over all replicas.
	// # TYPE tickwire_match_tickets gauge
	// tickwire_match_tickets{mode="duel"} 1
}

func TestEveryMetricPassesLint(t *testing.T) {
	collector := matchmetrics.Collector(busyService())
	if problems, err := testutil.CollectAndLint(collector); err != nil || len(problems) > 0 || testutil.CollectAndCount(collector) != 11 {
		t.Errorf("%d series: %v, %v", testutil.CollectAndCount(collector), problems, err)
	}
}
