package source_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

const kafkaSettings = "[[sources.kafka]]\nbrokers = [%q]\ntopics = ['logs']\ngroup = 'edge'\n"

type cluster struct {
	*kfake.Cluster
	testing.TB
	address       string
	commits       atomic.Int64
	refuseCommits atomic.Bool
}

func newCluster(t testing.TB, options ...kfake.Opt) *cluster {
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(2), kfake.SeedTopics(4, "logs")}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	c := &cluster{Cluster: fake, TB: t, address: fake.ListenAddrs()[0]}
	fake.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		if c.commits.Add(1); !c.refuseCommits.Load() {
			return nil, nil, false
		}
		reply := request.ResponseKind().(*kmsg.OffsetCommitResponse)
		for _, asked := range request.(*kmsg.OffsetCommitRequest).Topics {
			topic := kmsg.OffsetCommitResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
			for _, p := range asked.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: kerr.InvalidCommitOffsetSize.Code})
			}
			reply.Topics = append(reply.Topics, topic)
		}
		return reply, nil, true
	})
	return c
}

func (c *cluster) produce(values []string, options ...kgo.Opt) {
	c.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(c.address), kgo.DefaultProduceTopic("logs"),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner())}, options...)...)
	if err != nil {
		c.Fatal(err)
	}
	defer client.Close()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, kgo.KeyStringRecord("pump-7", value))
	}
	if err := client.ProduceSync(c.Context(), records...).FirstErr(); err != nil {
		c.Fatal(err)
	}
}

func TestKafkaDoublesNothingWhenCommitsFail(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGateway(t)
	sent := numbered("first", 5000)
	c.produce(sent)
	g.failSyncs.Store(true)
	g.run(kafkaSettings, c.address)
	g.holds(sent...)
	first := g.records(0)[0]
	equal(t, "what the source knows", first.Device+first.Fields, `logs{"topic":"logs","key":"pump-7"}`)
	g.stop()
	equal(t, "commits with no sync", c.commits.Load(), 0)

	g.failSyncs.Store(false)
	for i, round := range []struct{ refused, again bool }{{true, true}, {false, true}, {false, false}} {
		c.refuseCommits.Store(round.refused)
		more := numbered(fmt.Sprint("round ", i), 8)
		c.produce(more)
		g.run(kafkaSettings, c.address)
		g.holds(append(sent, more...)...)
		equal(t, "all came again", g.status().Duplicates, map[bool]int64{true: int64(len(sent))}[round.again])
		sent = append(sent, more...)
		g.stop()
	}
}

func TestKafkaSharesAGroupWithoutDoubling(t *testing.T) {
	t.Parallel()
	c, one, two := newCluster(t), newGateway(t), newGateway(t)
	before, after := numbered("before", 400), numbered("after", 400)
	one.run(kafkaSettings, c.address)
	c.produce(before)
	one.holds(before...)
	two.run(kafkaSettings, c.address)
	two.until("its share", func(s api.Source) bool { return s.Open == 2 })
	c.produce(after)
	got := slices.Concat(one.records(600), two.records(200))
	seen := map[string]bool{}
	for _, r := range got {
		seen[r.Raw] = true
	}
	equal(t, "records, and distinct ones", [2]int{len(got), len(seen)}, [2]int{800, 800})
}

func TestKafkaTellsANewTopicFromTheOld(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	c, g := newCluster(t), newGateway(t)
	old, fresh := numbered("old", 40), numbered("new", 80)
	c.produce(old)
	g.run(kafkaSettings, c.address)
	g.holds(old...)
	g.stop()

	c = newCluster(t, kfake.SeedTopics(1, "other"))
	c.produce(fresh)
	g.run(kafkaSettings, c.address)
	g.holds(slices.Concat(old, fresh)...)
}

func TestKafkaBoundsWhatItUnpacks(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	c, g := newCluster(t, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "20000000"})), newGateway(t)
	padding := strings.Repeat("x", 100_000)
	many, large := numbered(padding+" in small batches", 80), numbered(padding+" in one batch", 60)
	c.produce(many, kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	g.run(kafkaSettings, c.address)
	g.holds(many...)

	for _, codec := range []kgo.CompressionCodec{kgo.GzipCompression(), kgo.NoCompression()} {
		g.run(kafkaSettings, c.address)
		c.produce(large, kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(16<<20),
			kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(1e9))
		g.untilProblem("raise max_batch")
		g.run(kafkaSettings+"max_batch = '8MiB'", c.address)
		many = append(many, large...)
		g.holds(many...)
	}
}

func TestKafkaLogsInOverTLS(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		g := newGateway(t)
		files := g.certify("broker")
		server, err := files.ForClient()
		g.must(err)
		c := newCluster(t, kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser(mechanism, "edge", "right"))
		g.write("password", "a wrong secret")
		g.apply(kafkaSettings+"tls = true\nca_file = 'broker.pem'\nsasl = %q\nusername = 'edge'\npassword_file = 'password'", c.address, mechanism)
		g.until("a refusal", func(s api.Source) bool { return s.State == api.SourceRetrying })
		if shown := fmt.Sprint(g.status()); strings.Contains(shown, "secret") || !strings.Contains(shown, "SASL") {
			t.Errorf("the status should name SASL and not the password: %s", shown)
		}
		g.write("password", "right")
		g.until("its partitions", func(s api.Source) bool { return s.State == api.SourceRunning && s.Open == 4 })
		g.set.Close()
	}
}

func TestKafkaOutlastsItsBroker(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	g, folder := newGateway(t), kfake.DataDir(t.TempDir())
	c := newCluster(t, kfake.NumBrokers(1), folder)
	before, after := numbered("before", 100), numbered("after", 100)
	c.produce(before)
	g.run(kafkaSettings, c.address)
	g.holds(before...)
	c.Close()
	g.until("a problem", func(s api.Source) bool { return s.State == api.SourceRetrying })
	c = newCluster(t, kfake.Ports(int(netip.MustParseAddrPort(c.address).Port())), folder)
	c.produce(after)
	g.holds(slices.Concat(before, after)...)
	g.until("running", func(s api.Source) bool { return s.State == api.SourceRunning })
	c.Close() // and the source must stop all the same
}

func TestKafkaNamesAMissingTopic(t *testing.T) {
	t.Parallel()
	c, g := newCluster(t), newGateway(t)
	g.apply("[[sources.kafka]]\nbrokers = [%q]\ntopics = ['lgos']", c.address)
	g.untilProblem("topic lgos: UNKNOWN_TOPIC")
	g.must(c.CreateTopic("lgos", 1, nil))
	g.until("running", func(s api.Source) bool { return s.State == api.SourceRunning && s.Problems == nil })
}
