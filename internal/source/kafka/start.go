package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"edgelog/internal/parse"
	"edgelog/store"
)

// Kafka's names for the two ends of a partition.
const (
	atEnd   = -1
	atStart = -2
)

// A topicShape is what a broker says of a topic. One that does not exist has no partitions.
type topicShape struct {
	ID         [16]byte
	Partitions int32
}

// isSameTopic gives the benefit of the doubt where a broker is too old to give ids.
func isSameTopic(a, b [16]byte) bool { return a == b || a == [16]byte{} || b == [16]byte{} }

func (c *consumer) startsAtLatest() bool { return c.source.Start == "latest" }

// firstSeen gives a topic's shape when this group first asked for it, and stores it if that is now.
// "Latest" skips only what was there then, and not the start of a partition or topic that came later.
func (c *consumer) firstSeen(topic string, now topicShape) (first topicShape, err error) {
	name := c.ledger.prefix + topic + "/first-seen"
	if binary.Read(bytes.NewReader(c.feed.Positions(name)[name]), binary.LittleEndian, &first) == nil {
		return first, nil
	}
	value, _ := binary.Append(nil, binary.LittleEndian, now) // it has a fixed size
	return now, c.feed.Write(store.Batch{Positions: []store.Position{{Name: name, Value: value}}}, nil)
}

// A logRange is what a broker holds of some partitions. It lacks those whose leader did not answer.
type logRange struct{ starts, ends map[partition]int64 }

// chooseOffsets is given the group's offsets for newly assigned partitions, and says where to read each from.
func (c *consumer) chooseOffsets(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	topics, err := c.describeTopics(ctx)
	if err != nil {
		return nil, err
	}
	held := logRange{starts: c.listOffsets(ctx, offsets, atStart)}
	if c.startsAtLatest() {
		held.ends = c.listOffsets(ctx, offsets, atEnd)
		defer c.batcher.Hurry() // until the starting points are on flash, a power cut would move them
	}
	for topic, partitions := range offsets {
		for number, offset := range partitions {
			committed := offset.EpochOffset().Offset
			at, err := c.begin(c.ledger.reading(partition{topic, number}), committed, topics[topic].topicShape, held)
			if err != nil {
				return nil, err
			}
			if at != committed {
				partitions[number] = kgo.NewOffset().At(at)
			}
		}
	}
	c.running()
	return offsets, nil
}

// begin gives the offset to read a partition from. The committed one is negative if the group has none.
func (c *consumer) begin(r *reading, committed int64, topic topicShape, held logRange) (at int64, err error) {
	wasRead, isMadeAnew := r.span != span{}, !isSameTopic(r.span.TopicID, topic.ID)
	if isMadeAnew {
		c.feed.Loss(fmt.Errorf("topic %s was deleted and made anew: any records of the old one that edgelog had not read are lost", r.topic))
		if committed == r.span.Next { // our own, for the old topic
			committed = atStart
		}
		r.span = span{}
	}
	switch {
	case committed >= 0:
		at = committed
	case isMadeAnew || !c.startsAtLatest():
		at = atStart
	case wasRead: // the commit failed, or has expired
		at = r.span.Next
	default:
		if at, err = c.latest(r.partition, topic, held); err != nil {
			return 0, err
		}
	}
	start, isStartKnown := held.starts[r.partition]
	if r.from = at; at == atStart && r.span == (span{}) && isStartKnown {
		r.from = start
	}
	if r.span == (span{}) && r.from >= 0 {
		// Store and commit the starting point: a partition that stays idle would otherwise have none.
		r.span = span{First: r.from, Next: r.from, TopicID: topic.ID}
		c.markPosition(r)
	}
	if c.noteRemoved(r, start) {
		r.span.Next = start // so that the next start does not report it again
		c.markPosition(r)
	}
	return at, nil
}

func (c *consumer) markPosition(r *reading) {
	c.batcher.Add(parse.Message{}, mark{of: r, next: kgo.EpochOffset{Epoch: -1, Offset: r.span.Next}, span: r.span})
}

// latest gives the offset at which start = "latest" begins a partition that nobody has read.
func (c *consumer) latest(p partition, topic topicShape, held logRange) (int64, error) {
	first, err := c.firstSeen(p.topic, topic)
	if err != nil || p.number >= first.Partitions || !isSameTopic(first.ID, topic.ID) {
		return atStart, err
	}
	end, isKnown := held.ends[p]
	if !isKnown {
		return 0, fmt.Errorf("topic %s, partition %d: no broker says where it ends", p.topic, p.number)
	}
	return end, nil
}

// noteRemoved reports the offsets below a partition's start that we had yet to read, if there are any.
func (c *consumer) noteRemoved(r *reading, start int64) bool {
	next := max(r.from, r.span.Next)
	if start <= next || r.from < 0 && r.span == (span{}) {
		return false
	}
	c.feed.Loss(fmt.Errorf("topic %s, partition %d: the broker removed offsets %d to %d before edgelog read them: raise the topic's retention",
		r.topic, r.number, next, start-1))
	return true
}

// listOffsets asks for one end of some partitions. One without a leader must not hold up the others, so it is only left out.
func (c *consumer) listOffsets(ctx context.Context, of map[string]map[int32]kgo.Offset, end int64) map[partition]int64 {
	const readCommitted = 1
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = readCommitted
	for topic, partitions := range of {
		asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for number := range partitions {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition, p.Timestamp = number, end
			asked.Partitions = append(asked.Partitions, p)
		}
		request.Topics = append(request.Topics, asked)
	}
	found := map[partition]int64{}
	for _, shard := range c.client.Load().RequestSharded(ctx, request) {
		if shard.Err != nil {
			continue
		}
		for _, topic := range shard.Resp.(*kmsg.ListOffsetsResponse).Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode == 0 && p.Offset >= 0 {
					found[partition{topic.Topic, p.Partition}] = p.Offset
				}
			}
		}
	}
	return found
}

// A topicReply is a topic's shape, or why the broker gives none.
type topicReply struct {
	topicShape
	err error
}

func (c *consumer) describeTopics(ctx context.Context) (map[string]topicReply, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range c.source.Topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	reply, err := request.RequestWith(ctx, c.client.Load())
	if err != nil {
		return nil, err
	}
	topics := map[string]topicReply{}
	for _, topic := range reply.Topics {
		if topic.Topic != nil {
			topics[*topic.Topic] = topicReply{topicShape{topic.TopicID, int32(len(topic.Partitions))}, kerr.ErrorForCode(topic.ErrorCode)}
		}
	}
	return topics, nil
}
