package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"edgelog/internal/testkit"
)

// TestLargeKafkaBatchesStayInBudget has two batches near max_batch wait on each of four brokers.
func TestLargeKafkaBatchesStayInBudget(t *testing.T) {
	if !testkit.IsLong() || underRaceDetector() {
		t.Skip("it needs EDGELOG_LONG=1, and no race detector")
	}
	const brokers, batches, batchBytes, recordOverhead = 4, 2, 4_000_000, 14
	for name, codec := range map[string]kgo.CompressionCodec{"zstd": kgo.ZstdCompression(), "plain": kgo.NoCompression()} {
		for _, length := range []int{52, 100, 900_000} { // the first makes 60,000 records a batch
			t.Run(fmt.Sprint(name, " ", length), func(t *testing.T) {
				k := &soak{site: newSite(t), counts: map[string]int{}}
				k.useRealProgram()
				cluster, err := kfake.NewCluster(kfake.NumBrokers(brokers), kfake.SeedTopics(brokers, "logs"),
					kfake.BrokerConfigs(map[string]string{"message.max.bytes": "20000000"}))
				k.must(err)
				defer cluster.Close()
				producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(16<<20),
					kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing(), kgo.MaxBufferedRecords(1<<20))
				k.must(err)
				defer producer.Close()
				sent := 0
				for batch := range int32(brokers * batches) {
					k.must(cluster.MoveTopicPartition("logs", batch%brokers, batch%brokers))
					for range batchBytes / (length + recordOverhead) {
						value := fmt.Appendf(nil, "%08d%s", sent, strings.Repeat("x", length-8))
						producer.Produce(t.Context(), &kgo.Record{Topic: "logs", Partition: batch % brokers, Value: value}, nil)
						sent++
					}
					k.must(producer.Flush(t.Context()))
				}
				settings := filepath.Join(t.TempDir(), "edgelog.toml")
				k.must(os.WriteFile(settings, fmt.Appendf(nil, "[[sources.kafka]]\nbrokers = [%q]\ntopics = ['logs']\n", cluster.ListenAddrs()[0]), 0o600))
				k.server, k.url = k.serve("--config", settings)
				k.eventually("all the records", func() bool {
					time.Sleep(100 * time.Millisecond)
					return k.sourceStatus().Records >= int64(sent)
				})
				peak, stored := figure(k.server.proc("status"), "VmHWM"), k.sourceStatus().Records
				t.Logf("peak %.1f MiB", float64(peak)/1024)
				if peak > budgetKiB || stored != int64(sent) {
					t.Errorf("%d of %d records are stored, and the peak may be %d MiB", stored, sent, budgetKiB>>10)
				}
			})
		}
	}
}
