// Package batches makes the input of the storage parts, for tests that work below ingestion.
package batches

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/rules"
	"edgelog/internal/testkit"
)

// Start is the time that Line counts from.
var Start = time.Date(2024, time.March, 1, 0, 0, 0, 0, time.UTC)

// Line is a record that was made some seconds after Start. It has a sequence number, so a second copy is a duplicate.
func Line(device string, second int, message string) string {
	return fmt.Sprintf(`{"ts":%d,"seq":%d,"device":%q,"msg":%q}`, Start.Unix()+int64(second), second, device, message)
}

// Of parses lines into a prepared batch for a stream that has the default rules.
func Of(t testing.TB, stream string, lines ...string) *batch.Batch {
	t.Helper()
	streams, err := rules.Compile(rules.Options{})
	testkit.Check(t, err)
	parsed := new(parse.Parser).Parse([]byte(strings.Join(lines, "\n")), 1, parse.Options{}, Start.AddDate(0, 0, 1))
	b := &batch.Batch{Groups: []batch.Group{{Stream: stream, Rules: streams.Of(stream), Parsed: parsed.Blocks}}}
	testkit.Check(t, b.Prepare())
	return b
}
