// Package typo finds the name that a misspelt one was meant to be.
package typo

import (
	"fmt"
	"strings"
)

// Suggest gives `; did you mean "x"?` for the known name that is nearest to a wrong one, or nothing if none is near.
func Suggest(wrong string, known []string) string {
	best, least := "", 2+len(wrong)/5
	for _, name := range known {
		a, b := strings.ToLower(wrong), strings.ToLower(name)
		distance := least
		if strings.HasSuffix(b, "."+a) || strings.HasSuffix(a, "."+b) || len(a) > 3 && strings.HasPrefix(b, a) || len(b) > 3 && strings.HasPrefix(a, b) {
			distance = 1
		}
		if max(len(a)-len(b), len(b)-len(a)) < least {
			distance = min(distance, editDistance(a, b))
		}
		if distance < least {
			best, least = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = 1 + min(row[j], previous[j], previous[j+1])
			if a[i] == b[j] {
				row[j+1] = previous[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
