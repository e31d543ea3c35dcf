package reliability

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/testkit"
)

// rounds is how often to try something: little by default, more with EDGELOG_LONG=1, or as the named
// variable says.
func rounds(variable string, short, long int) int {
	if count, err := strconv.Atoi(os.Getenv(variable)); err == nil {
		return count
	}
	if testkit.IsLong() {
		return long
	}
	return short
}

const firstStamp = 1_700_000_000

// line is the record with a given number. It has no seq, so nothing hides a duplicate.
func line(n int) string {
	return string(appendLine(nil, n))
}

func appendLine(dst []byte, n int) []byte {
	dst = strconv.AppendInt(append(dst, `{"n":`...), int64(n), 10)
	dst = strconv.AppendInt(append(dst, `,"ts":`...), firstStamp+int64(n), 10)
	dst = strconv.AppendInt(append(dst, `,"device":"pump-`...), int64(n%3), 10)
	return append(strconv.AppendUint(append(dst, `","msg":"valve `...), uint64(uint32(n)*2654435761), 16), `"}`...)
}

func numberOf(raw string) int {
	digits, _, _ := strings.Cut(strings.TrimPrefix(raw, `{"n":`), ",")
	n, _ := strconv.Atoi(digits)
	return n
}

// A batch is a run of numbers.
type batch struct{ first, count int }

func (b batch) body() string {
	var text strings.Builder
	for n := b.first; n < b.first+b.count; n++ {
		text.WriteString(line(n) + "\n")
	}
	return text.String()
}

// An expectation is what the sender may expect of a record.
type expectation uint8

const (
	absent    expectation = iota // never sent, or its removal was acknowledged
	uncertain                    // its arrival or removal was not acknowledged
	kept
	deletedElsewhere // by the gateway that uploaded it, so it goes at the next restore
)

// A ledger has the expectation of each record, by number.
type ledger []expectation

func (l *ledger) issue(count int) batch {
	b := batch{len(*l), count}
	*l = append(*l, make(ledger, count)...)
	l.set(b, uncertain)
	return b
}

func (l ledger) set(b batch, to expectation) {
	for n := b.first; n < b.first+b.count; n++ {
		l[n] = to
	}
}

// remove gives the picked records that may exist the expectation of a removal: uncertain, then absent.
func (l ledger) remove(picks func(n int) bool, to expectation) {
	for n := range l {
		if picks(n) {
			l[n] = min(l[n], to)
		}
	}
}

// audit finds the records that are invented, changed or doubled, and counts the kept ones that are missing.
func (l ledger) audit(lines []string) (found []bool, missing int, err error) {
	found = make([]bool, len(l))
	want := make([]byte, 0, 128)
	for _, raw := range lines {
		switch n := numberOf(raw); {
		case n < 0 || n >= len(l) || raw != string(appendLine(want, n)):
			return nil, 0, fmt.Errorf("this was never sent: %s", raw)
		case l[n] == absent:
			return nil, 0, fmt.Errorf("record %d has come back", n)
		case found[n]:
			return nil, 0, fmt.Errorf("record %d is there twice", n)
		default:
			found[n] = true
		}
	}
	for n := range l {
		if l[n] == kept && !found[n] {
			missing++
		}
	}
	return found, missing, nil
}

// settle audits an answer, and then holds the store to it: what a start has shown must stay, and what
// it has not must not turn up.
func (l ledger) settle(lines []string) error {
	found, missing, err := l.audit(lines)
	if err == nil && missing > 0 {
		err = fmt.Errorf("%d %w", missing, errLost)
	}
	for n := range found {
		l[n] = absent
		if found[n] {
			l[n] = kept
		}
	}
	return err
}

var errLost = errors.New("acknowledged records are lost")

// outcomeCounts are for a test's log.
type outcomeCounts map[string]int

func (t outcomeCounts) String() (text string) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		text += fmt.Sprintf("\n%8d %s", t[name], name)
	}
	return text
}
