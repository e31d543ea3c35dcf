// Package kafka consumes topics as a member of a group. Each partition's offsets are stored with its
// records, so what comes again after a crash, a failed commit or a rebalance is passed over.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/memory"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/store"
)

// commitTimeout is short, since the next sync waits for it and the next commit makes up for it.
const commitTimeout = 3 * time.Second

// Run takes records until ctx ends. The source needs a Group.
func Run(ctx context.Context, f *feed.Feed, source config.KafkaSource, accountant *memory.Accountant) {
	f.Retry(ctx, func(ctx context.Context) error {
		c := &consumer{feed: f, source: source, memory: accountant,
			ledger: &ledger{prefix: fmt.Sprintf("kafka/%q/", source.Group), positions: f.Positions, readings: map[partition]*reading{}}}
		return explain(c.run(ctx))
	})
}

type consumer struct {
	feed    *feed.Feed
	source  config.KafkaSource
	memory  *memory.Accountant
	ledger  *ledger
	batcher *feed.Batcher[mark]
	client  atomic.Pointer[kgo.Client]
	joined  atomic.Bool

	staleTopic string // one that the client knows by the id of a deleted topic; only the poller uses it
}

func (c *consumer) run(ctx context.Context) error {
	throttle, err := newThrottle(c.source, c.memory)
	if err != nil {
		return err
	}
	c.batcher = feed.NewBatcher(c.feed, func(marks []mark) ([]store.Position, func()) {
		positions, offsets := c.ledger.stage(marks)
		return positions, func() { c.commit(offsets) }
	})
	defer c.batcher.Close()
	life, hangUp := context.WithCancel(context.Background()) // outlasts ctx, for the last commit
	defer hangUp()
	client, err := kgo.NewClient(append(clientOptions(c.source, throttle), kgo.WithContext(life), kgo.WithHooks(c), kgo.AdjustFetchOffsetsFn(c.chooseOffsets),
		kgo.OnPartitionsAssigned(c.assigned), kgo.OnPartitionsRevoked(c.revoked), kgo.OnPartitionsLost(c.lost))...)
	if err != nil {
		return err
	}
	c.client.Store(client)
	defer c.leave(client, hangUp)
	if err := c.probe(ctx); err != nil {
		return err
	}
	for ctx.Err() == nil {
		throttle.during(client.PollFetches(ctx), c.takeAll)
		client.AllowRebalance()
		if c.staleTopic != "" { // a client never takes a topic's new id, so it needs a successor
			return fmt.Errorf("topic %s was deleted", c.staleTopic)
		}
	}
	return nil
}

func (c *consumer) leave(client *kgo.Client, hangUp func()) {
	_ = c.batcher.Flush() // the feed has reported it
	client.AllowRebalance()
	patience, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	_ = client.LeaveGroupContext(patience) // if not, the group notices by itself
	hangUp()
	client.Close()
	c.feed.Count(func(s *api.Source) { s.Open = 0 })
}

func (c *consumer) takeAll(fetches kgo.Fetches) {
	fetches.EachError(c.failed)
	fetches.EachTopic(func(t kgo.FetchTopic) {
		t.EachPartition(func(p kgo.FetchPartition) { c.take(t.Topic, t.TopicID, p) })
	})
}

func (c *consumer) take(topic string, topicID [16]byte, p kgo.FetchPartition) {
	if len(p.Records) == 0 {
		return
	}
	r := c.ledger.reading(partition{topic, p.Partition})
	c.feed.Problem(topic, nil)
	if p.Err == nil {
		c.feed.Problem(fmt.Sprint(r.partition), nil)
	}
	c.noteRemoved(r, min(p.LogStartOffset, p.Records[0].Offset))
	r.hasSpan = true
	labels := []parse.Label{{Name: "topic", Value: topic}}
	for _, record := range p.Records {
		var m parse.Message
		switch isStored := r.span.add(record, topicID); {
		case record.Attrs.IsControl():
		case isStored:
			c.feed.Count(func(s *api.Source) { s.Duplicates++ })
		default:
			m = parse.Message{Device: c.feed.Sender(topic), Time: record.Timestamp, Labels: labels}
			if key := record.Key; len(key) > 0 && len(key) <= parse.MaxDeviceBytes && utf8.Valid(key) {
				m.Labels = append(labels[:1:1], parse.Label{Name: "key", Value: string(key)})
			}
			if err := feed.SetPayload(&m, record.Value, c.feed.Reading().Encoding, c.source.Binary); err != nil {
				c.feed.Warn("in topic %s, %v", topic, err)
			}
		}
		c.batcher.Add(m, mark{of: r, next: kgo.EpochOffset{Epoch: record.LeaderEpoch, Offset: record.Offset + 1}, span: r.span})
	}
}

func (c *consumer) failed(topic string, number int32, err error) {
	subject := fmt.Sprint(partition{topic, number})
	if large, ok := errors.AsType[*kgo.ErrDecompressTooLarge](err); ok {
		c.feed.Problem(subject, fmt.Errorf("topic %s, partition %d waits at offset %d: the batch there unpacks to more than %d bytes; raise max_batch",
			topic, number, large.Offset, maxBatch(c.source)))
	} else if _, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		c.feed.Loss(err)
	} else if errors.Is(err, kerr.UnknownTopicID) {
		c.staleTopic = topic
	} else if topic != "" && !errors.Is(err, errLater) {
		c.feed.Problem(subject, fmt.Errorf("topic %s, partition %d: %w", topic, number, err))
	}
}

func (c *consumer) commit(offsets map[*reading]kgo.EpochOffset) {
	ours := c.ledger.stillOurs(offsets)
	if len(ours) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	c.client.Load().CommitOffsetsSync(ctx, ours, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, err error) {
		for i := 0; err == nil && i < len(reply.Topics); i++ {
			for _, p := range reply.Topics[i].Partitions {
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
		if err != nil {
			c.feed.Warn("the records are stored, but their offsets could not be committed: %v", err)
		} else {
			c.ledger.committed(offsets)
		}
	})
}

// assigned comes before chooseOffsets, which is called only if there are partitions.
func (c *consumer) assigned(_ context.Context, client *kgo.Client, partitions map[string][]int32) {
	c.client.Store(client) // NewClient may not have returned yet
	if len(partitions) == 0 {
		c.running()
	}
	c.countPartitions(partitions, +1)
}

// revoked commits first, since the next owner may be another gateway, which cannot know what we stored.
func (c *consumer) revoked(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	if len(partitions) > 0 {
		c.batcher.Hurry() // an empty batch, which tries again any commit that failed
		_ = c.batcher.Flush()
	}
	c.ledger.release(partitions)
	c.countPartitions(partitions, -1)
}

// lost stores what is polled, so that the positions are whole if the partitions come back.
func (c *consumer) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	c.ledger.release(partitions)
	_ = c.batcher.Flush()
	c.countPartitions(partitions, -1)
}

func (c *consumer) countPartitions(partitions map[string][]int32, sign int64) {
	for _, numbers := range partitions {
		c.feed.Count(func(s *api.Source) { s.Open += sign * int64(len(numbers)) })
	}
}
