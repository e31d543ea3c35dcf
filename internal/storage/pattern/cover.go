package pattern

import "bytes"

// Length is the number of places that Cover and Uncovered speak of.
func (n *Needle) Length() int { return len(n.folded) }

// Cover marks the places of the needle that could lie in literal, were the needle found in some text
// around it. It reports whether there are any.
func (n *Needle) Cover(literal []byte, covered []bool) (some bool) {
	n.scratch = n.appendFolded(n.scratch[:0], literal)
	literal = n.scratch
	for start := 1 - len(literal); start < len(n.folded) && len(literal) > 0; start++ {
		from, to := max(start, 0), min(start+len(literal), len(n.folded))
		if from < to && n.folded[from] == literal[from-start] && bytes.Equal(n.folded[from:to], literal[from-start:to-start]) {
			for some = true; from < to; from++ {
				covered[from] = true
			}
		}
	}
	return some
}

// Uncovered returns a needle for each run of places that are not covered.
func (n *Needle) Uncovered(covered []bool) (runs []*Needle) {
	for start := 0; start < len(covered); start++ {
		end := start
		for end < len(covered) && !covered[end] {
			end++
		}
		if end > start {
			run := n.folded[start:end]
			runs = append(runs, &Needle{text: run, folded: run, ascii: n.ascii})
		}
		start = end
	}
	return runs
}
