package fleet

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// resultDirs lists where results may be kept, best first. Each matchmaker has a default
// of its own, since another would refuse its results for good.
func (c *Config) resultDirs() []outbox {
	if c.ResultDir != "" {
		return []outbox{outbox(c.ResultDir)}
	}
	program, _ := os.Executable() // it stands for a matchmaker in this process, which has no URL
	sum := sha256.Sum256([]byte(cmp.Or(strings.TrimSuffix(c.Matchmaker.URL, "/"), filepath.Base(program))))
	name := fmt.Sprintf("%x", sum[:8])
	here := outbox(filepath.Join("tickwire-results", name))
	home, err := os.UserConfigDir() // a cache could be cleared
	if err != nil {
		return []outbox{here}
	}
	return []outbox{outbox(filepath.Join(home, "tickwire", "results", name)), here}
}
