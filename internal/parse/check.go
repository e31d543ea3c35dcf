package parse

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// CheckStart says why an input that starts so would be stored as noise.
func CheckStart(data []byte) error {
	const tarMagicAt = 257
	if len(data) > tarMagicAt && bytes.HasPrefix(data[tarMagicAt:], []byte("ustar")) && data[tarMagicAt-1] == 0 {
		return errors.New("it is a tar archive: unpack it, or pipe it through 'tar -xO' ('tar -xzO' for a .tgz)")
	}
	return nil
}

// CheckDates fails if an input's records have dates or zones that could be read in two ways,
// and data does not show which is meant. With tablesOnly it passes all input but CSV.
func CheckDates(data []byte, options Options, tablesOnly bool, now time.Time) error {
	var f framer
	if f.start(data, &options, Ended); tablesOnly && f.delimiter == 0 {
		return nil
	}
	options.Only = nil
	batch, rows := new(Parser).Parse(data, 1, options, now), 0
	for _, b := range batch.Blocks {
		rows += len(b.Times)
	}
	// A log may have the odd line from another program.
	if batch.Ambiguous > 0 && (f.delimiter != 0 || 10*batch.Ambiguous > rows-batch.Unstamped) {
		return fmt.Errorf("line %d: %s", batch.Ambiguity.Line, batch.Ambiguity.Reason)
	}
	return nil
}
