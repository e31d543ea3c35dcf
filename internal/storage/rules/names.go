package rules

import (
	"fmt"
	"strings"

	"edgelog/internal/storage/fault"
)

// MaxStreams bounds the files that one seal writes.
const MaxStreams = 100

// CheckStreamName says why a name cannot be a stream's. It must also serve as a table in SQL and a folder in a bucket.
func CheckStreamName(name string) error {
	const notFirst = "-."
	const allowed = notFirst + "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name == "" || len(name) > 64 || strings.Contains(notFirst, name[:1]) || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%w: %q cannot name a stream: use up to 64 letters, digits, '_', '-' and '.'", fault.ErrInvalid, name)
	}
	return nil
}
