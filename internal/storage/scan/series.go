package scan

// ColdLeft is the ColdLimit for the next of several queries that share one limit.
func ColdLeft(limit, downloaded int64) int64 {
	if limit <= 0 { // no limit, or SkipCold
		return limit
	}
	return max(1, limit-downloaded)
}
