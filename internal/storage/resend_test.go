package storage_test

import (
	"fmt"
	"testing"
	"time"

	"edgelog/internal/storage/rules"
	"edgelog/store"
)

func TestADeletedRecordThatIsSentAgainIsStored(t *testing.T) {
	for name, own := range map[string]rules.Stream{"by content": {}, "by key": {DedupeOn: []string{"seq"}, DedupeWindow: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			f := erasable(t)
			f.options.Streams = map[string]rules.Stream{store.DefaultStream: own}
			f.restart()
			var lines []string
			for n := range 6 {
				lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"pump-%d","seq":%d}`, start.Unix()+int64(n), n%2, n))
			}
			f.write(lines)
			f.must(f.Erase(t.Context(), "device = 'pump-1'"))
			f.send(lines, store.AppendOptions{}, 3)
			f.send(lines, store.AppendOptions{}, 0)
			f.holds(lines)
			f.seal()
			f.send(lines, store.AppendOptions{}, 0)
			f.must(f.finishErasing())
			f.verify(lines)
		})
	}
}
