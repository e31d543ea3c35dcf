package source_test

import (
	"net/netip"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

const kafkaFromLatest = kafkaSettings + "start = 'latest'\n"

func eachStart(t *testing.T, test func(c *cluster, g *gateway, settings string)) {
	t.Parallel()
	for name, settings := range map[string]string{"earliest": kafkaSettings, "latest": kafkaFromLatest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newCluster(t), newGateway(t), settings)
		})
	}
}

func (c *cluster) request(request kmsg.Request) {
	c.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(c.address))
	if err == nil {
		defer client.Close()
		_, err = client.Request(c.Context(), request)
	}
	if err != nil {
		c.Fatal(err)
	}
}

func TestKafkaFromLatestMissesNothingAfterItsFirstStart(t *testing.T) {
	t.Parallel()
	for name, whileAway := range map[string]func(*cluster){
		"idle partitions": func(*cluster) {},
		"expired offsets": func(c *cluster) { c.request(&kmsg.DeleteGroupsRequest{Groups: []string{"edge"}}) },
		"more partitions": func(c *cluster) {
			c.request(&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: "logs", Count: 6}}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, g := newCluster(t), newGateway(t)
			c.produce(numbered("history", 2))
			g.run(kafkaFromLatest, c.address)
			g.stop()
			whileAway(c)
			sent := numbered("while away", 12)
			c.produce(sent)
			g.run(kafkaFromLatest, c.address)
			g.holds(sent...)
			equal(t, "problems", len(g.status().Problems), 0)
		})
	}
}

func TestKafkaFromLatestTellsTheGroupWhereItBegan(t *testing.T) {
	t.Parallel()
	c, first, successor := newCluster(t), newGateway(t), newGateway(t)
	c.produce(numbered("history", 2))
	first.run(kafkaFromLatest, c.address)
	first.stop()
	sent := numbered("in between", 8)
	c.produce(sent)
	successor.run(kafkaFromLatest, c.address)
	successor.holds(sent...)
}

func TestKafkaReadsATopicThatIsMadeAnew(t *testing.T) {
	testkit.Slow(t)
	eachStart(t, func(c *cluster, g *gateway, settings string) {
		var sent []string
		produce := func(label string, count int) {
			c.produce(numbered(label, count))
			sent = append(sent, numbered(label, count)...)
		}
		makeAnew := func() {
			g.must(c.DeleteTopic("logs"))
			g.must(c.CreateTopic("logs", 4, nil))
		}
		g.run(settings, c.address)
		produce("first", 8)
		g.holds(sent...)
		makeAnew()
		produce("while running", 16)
		g.holds(sent...)
		g.reportsLoss("topic logs was deleted and made anew")
		g.stop()
		makeAnew()
		produce("while away", 24)
		g.run(settings, c.address)
		g.holds(sent...)
	})
}

func TestKafkaReportsWhatRetentionRemoved(t *testing.T) {
	testkit.Slow(t)
	eachStart(t, func(c *cluster, g *gateway, settings string) {
		toFirstPartition := kgo.RecordPartitioner(kgo.ManualPartitioner())
		read, missed := numbered("read", 5), numbered("missed", 10)
		g.run(settings, c.address)
		c.produce(read, toFirstPartition)
		g.holds(read...)
		g.stop()
		g.must(c.DeleteRecords("logs", 0, 5))
		g.run(settings, c.address)
		equal(g, "problems when only what was read is gone", len(g.status().Problems), 0)
		g.stop()
		c.produce(missed, toFirstPartition)
		g.must(c.DeleteRecords("logs", 0, 12))
		g.run(settings, c.address)
		g.reportsLoss("topic logs, partition 0: the broker removed offsets 5 to 11")
		g.holds(slices.Concat(read, missed[7:])...)
	})
}

func TestKafkaReportsRetentionThatOvertakesIt(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	c, g := newCluster(t, kfake.NumBrokers(1)), newGateway(t)
	toFirstPartition := kgo.RecordPartitioner(kgo.ManualPartitioner())
	sent := numbered("reading", 10)
	c.produce(sent[:3], toFirstPartition)
	overtaken := make(chan struct{})
	c.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.SleepControl(func() {
			select {
			case <-overtaken:
			case <-t.Context().Done():
			}
		})
		return nil, nil, false
	})
	g.run(kafkaSettings, c.address)
	c.produce(sent[3:], toFirstPartition)
	g.must(c.DeleteRecords("logs", 0, 6))
	close(overtaken)
	g.holds(sent[6:]...)
	g.reportsLoss("removed offsets 0 to 5")
	g.until("running", func(s api.Source) bool { return s.State == api.SourceRunning })
}

func TestKafkaTakesNoTransactionsMarkerForARecordOrALoss(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	c, g := newCluster(t), newGateway(t)
	client, err := kgo.NewClient(kgo.SeedBrokers(c.address), kgo.DefaultProduceTopic("logs"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.TransactionalID("test"))
	g.must(err)
	defer client.Close()
	transact := func(value string, end kgo.TransactionEndTry) {
		g.must(client.BeginTransaction())
		g.must(client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		g.must(client.EndTransaction(t.Context(), end))
	}
	transact("aborted", kgo.TryAbort)
	transact("committed", kgo.TryCommit)
	g.run(kafkaSettings, c.address)
	g.holds("committed")
	g.stop()
	g.must(c.DeleteRecords("logs", 0, 4)) // two records, and the marker of each
	transact("later", kgo.TryCommit)
	g.run(kafkaSettings, c.address)
	g.holds("committed", "later")
	equal(t, "problems", len(g.status().Problems), 0)
}

func TestKafkaReadsAllOfANewTopicAfterAFailedCommit(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGateway(t)
	toFirstPartition := kgo.RecordPartitioner(kgo.ManualPartitioner())
	old, fresh := numbered("old", 4), numbered("new", 6)
	c.produce(old, toFirstPartition)
	g.run(kafkaSettings, c.address)
	g.holds(old...)
	g.stop()

	g.must(c.DeleteTopic("logs"))
	g.must(c.CreateTopic("logs", 4, nil))
	// This broker drops a topic's offsets with it. One that does not would be left with the last commit that succeeded.
	c.request(&kmsg.OffsetCommitRequest{Group: "edge", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{
		Topic: "logs", TopicID: c.TopicInfo("logs").TopicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 2, LeaderEpoch: -1}}}}})
	c.produce(fresh, toFirstPartition)
	g.run(kafkaSettings, c.address)
	g.holds(slices.Concat(old, fresh)...)
}

func TestKafkaFromLatestOutlastsAMetadataError(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t, kfake.NumBrokers(1)), newGateway(t)
	c.produce(numbered("history", 8))
	var offsetFetches atomic.Int64
	c.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		offsetFetches.Add(1)
		return nil, nil, false
	})
	broker := netip.MustParseAddrPort(c.address)
	c.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if offsetFetches.Load() == 0 { // the request to fail is the one by which the offsets are chosen
			return nil, nil, false
		}
		reply := request.ResponseKind().(*kmsg.MetadataResponse)
		reply.Brokers = []kmsg.MetadataResponseBroker{{Host: broker.Addr().String(), Port: int32(broker.Port())}}
		reply.Topics = []kmsg.MetadataResponseTopic{{Topic: new("logs"), ErrorCode: kerr.LeaderNotAvailable.Code}}
		return reply, nil, true
	})
	g.run(kafkaFromLatest, c.address)
	sent := numbered("new", 8)
	c.produce(sent)
	g.holds(sent...)
}
