package text

import (
	"fmt"
	"strings"
)

// ReadSecrets reads a file of one or more secrets, one to a line.
func ReadSecrets(path string) ([]string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	secrets := Secrets(data)
	if len(secrets) == 0 {
		return nil, fmt.Errorf("%s holds no secret", path)
	}
	return secrets, nil
}

// Secrets returns the lines of decoded text that are neither blank nor comments.
func Secrets(data []byte) (secrets []string) {
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		// A comment that passed for a credential would be an easy one to guess. A random
		// secret may start with the same sign, but has no space.
		isComment := line == "#" || strings.HasPrefix(line, "#") && strings.ContainsAny(line, " \t")
		if line != "" && !isComment {
			secrets = append(secrets, line)
		}
	}
	return secrets
}
