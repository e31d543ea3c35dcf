package export

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/text/remedy"
)

// An answer names only its first few gaps, so the limit may not be among them.
func TestColdLimitStopsAnExportThatSkipsManyLosses(t *testing.T) {
	bucket, keys := s3test.Start(t)
	g, disk := newGateway(t, keys), t.TempDir()
	for n := range 25 {
		g.send(fmt.Sprint("lost", n), 1, monday, time.Minute)
	}
	g.flush("file://" + disk)
	objects, err := filepath.Glob(filepath.Join(disk, cold.EscapeName(g.name), "lost*", "*"))
	if must(t, err); len(objects) != 25 {
		t.Fatalf("objects: %q", objects)
	}
	for _, object := range objects {
		must(t, os.Remove(object))
	}
	g.send("logs", 100, monday.AddDate(0, 0, 1), time.Minute)
	g.flush(bucket)

	result, err := g.try(Options{ColdLimit: 100, SkipUnreadable: true})
	if err != nil || !result.Stopped || !strings.Contains(result.Incomplete[len(result.Incomplete)-1].String(), remedy.ExportMore.String()) {
		t.Errorf("at the cold limit: %+v, %v", result, err)
	}
	if result, err = g.try(Options{SkipUnreadable: true}); err != nil || result.Records != 100 {
		t.Errorf("with no limit: %d records, %v; want the 100 in the bucket", result.Records, err)
	}
}
