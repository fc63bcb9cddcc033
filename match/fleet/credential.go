package fleet

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/text"
)

// LoadCredential returns the first credential in a file of the kind that "tickwire
// matchmaker" makes and reads.
func LoadCredential(path string) (string, error) {
	credentials, err := text.ReadSecrets(path)
	if err != nil {
		return "", fmt.Errorf("fleet: %w", err)
	}
	return credentials[0], nil
}
