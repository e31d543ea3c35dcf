package scan

import "slices"

// One answer may take a series of queries, which then share its cold limit and its list of gaps.

// ColdLeft is the ColdLimit of the next query, once earlier ones have downloaded some of a limit.
func ColdLeft(limit, downloaded int64) int64 {
	if limit <= 0 { // no limit, or SkipCold
		return limit
	}
	return max(1, limit-downloaded)
}

// AddGaps adds what is news to a list of gaps, which it keeps short enough to read.
func AddGaps(gaps []string, more ...string) []string {
	const maxGaps = 40
	for _, gap := range more {
		if len(gaps) >= maxGaps {
			gap = "there are more gaps like these"
		}
		if !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}
