package scan

import (
	"fmt"
	"slices"
	"sync"

	"edgelog/internal/storage/segment"
)

// maxLosses bounds what an answer says of its gaps. The rest are summed up.
const maxLosses = 20

// losses are what a query could not read.
type losses struct {
	mutex sync.Mutex
	all   []loss
}

type loss struct {
	cause          string
	block          *segment.Entry // if just one
	records        int64
	oldest, newest int64
}

func (l *losses) addSource(s *Source, cause error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.add(loss{cause: cause.Error(), records: s.Records, oldest: s.Oldest, newest: s.Newest})
}

func (l *losses) addBlock(t *task, number int, cause error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if entry := t.entries[number]; !t.lost.Has(number) {
		t.lost.Set(number)
		l.add(loss{cause.Error(), &entry, int64(entry.Rows), entry.Oldest, entry.Newest})
	}
}

// add joins sources that failed for one reason, such as all those of a tier.
func (l *losses) add(added loss) {
	if len(l.all) >= maxLosses {
		added.cause, added.block = "more failures like these", nil
	}
	at := slices.IndexFunc(l.all, func(known loss) bool { return known.cause == added.cause && known.block == nil && added.block == nil })
	if at < 0 {
		l.all = append(l.all, added)
		return
	}
	known := &l.all[at]
	known.records, known.oldest, known.newest = known.records+added.records, min(known.oldest, added.oldest), max(known.newest, added.newest)
}

func (l *losses) describe() (lines []string) {
	for _, loss := range l.all {
		what := fmt.Sprintf("up to %s %s", segment.Records(loss.records), segment.Span(loss.oldest, loss.newest))
		if loss.records == 0 {
			what = "some records " + segment.Span(loss.oldest, loss.newest)
		} else if loss.block != nil {
			what = loss.block.String()
		}
		lines = append(lines, what+" were not read: "+loss.cause)
	}
	return lines
}
