package workload_test

import (
	"encoding/json"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/tickwire/tickwire/examples/frontier/workload"
	"github.com/tickwire/tickwire/netsim"
)

func TestX(t *testing.T) {
	seed, _ := strconv.Atoi(os.Getenv("S"))
	n, _ := strconv.Atoi(os.Getenv("N"))
	r, err := workload.Run(t.Context(), workload.Config{Players: n, Duration: 60 * time.Second, Seed: uint64(seed), Net: netsim.MustParse(os.Getenv("NET"))})
	b, _ := json.Marshal(r)
	t.Log(string(b), err)
}
