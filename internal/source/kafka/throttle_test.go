package kafka

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"edgelog/internal/config"
	"edgelog/internal/memory"
)

func TestABatchIsPutOffOnlyUntilTheLastIsPolled(t *testing.T) {
	throttle, err := newThrottle(config.KafkaSource{}, memory.New(memory.MinBudget))
	if err != nil {
		t.Fatal(err)
	}
	isPutOff := func() bool {
		_, err := throttle.Decompress(make([]byte, unpackBytes), kgo.CodecNone)
		return errors.Is(err, errLater)
	}
	poll := func(records ...*kgo.Record) {
		throttle.during(kgo.Fetches{{Topics: []kgo.FetchTopic{{Partitions: []kgo.FetchPartition{{Records: records}}}}}}, func(kgo.Fetches) {})
	}
	if throttle.pause(3) == 0 || isPutOff() || !isPutOff() {
		t.Fatal("a failure should pause, and only the second large batch be put off")
	}
	soon := time.Now().Add(time.Hour) // however slowly this runs
	throttle.putOff.Store(&soon)
	if throttle.lastUnpacked = soon; throttle.pause(3) != 0 {
		t.Error("a batch that was put off waits as a failure does")
	}
	if poll(); !isPutOff() {
		t.Error("an empty poll let in a second large batch")
	}
	if poll(new(kgo.Record)); isPutOff() {
		t.Error("a batch is still put off after the last was polled")
	}
}
