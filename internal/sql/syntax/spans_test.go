package syntax

import "testing"

func TestStrictSpans(t *testing.T) {
	for condition, refused := range map[string]bool{
		"ts < now() - INTERVAL '6m'":        true,
		"ts < now() - INTERVAL 6 m":         true,
		"ts < now() + INTERVAL '-6 m'":      true,
		"ts < now() - ('6m')":               true,
		"now() - ts > '6m'":                 true,
		"ts < time_bucket('1m', now())":     true,
		"ts < now() - INTERVAL '6 minutes'": false,
		"ts < now() - INTERVAL 6 minute":    false,
		"ts < now() - INTERVAL '1h30m'":     false,
		"depth = '6m' OR msg > '6mm'":       false,
		"depth IN ('6m', '7m')":             false,
	} {
		if err := CheckStrictSpans(condition); (err != nil) != refused {
			t.Errorf("%s: %v", condition, err)
		}
	}
}
