package kafka

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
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

var errNoPartitions = errors.New("the broker names none of its partitions")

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
	for topic := range offsets {
		// Without a topic's id and partitions we would choose wrongly, and store that. The client joins again and retries.
		if reply := topics[topic]; reply.err != nil || reply.Partitions == 0 {
			return nil, fmt.Errorf("topic %s: %w", topic, cmp.Or(reply.err, errNoPartitions))
		}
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

// begin prepares to read a partition, and gives the offset to read from. The committed one is negative if the group has none.
func (c *consumer) begin(r *reading, committed int64, topic topicShape, held logRange) (at int64, err error) {
	if isSameTopic(r.span.TopicID, topic.ID) {
		at, err = c.resumeOffset(r, committed, topic, held)
	} else {
		at = c.leaveOldTopic(r, committed)
	}
	if err != nil {
		return 0, err
	}
	c.setStartingPoint(r, at, topic, held)
	c.skipRemoved(r, held)
	return at, nil
}

// resumeOffset prefers the group's offset, then our own position, and then what the start setting says.
func (c *consumer) resumeOffset(r *reading, committed int64, topic topicShape, held logRange) (int64, error) {
	switch {
	case committed >= 0:
		return committed, nil
	case !c.startsAtLatest():
		return atStart, nil
	case r.hasSpan: // the commit failed, or has expired
		return r.span.Next, nil
	}
	return c.latest(r.partition, topic, held)
}

// leaveOldTopic drops our position in a topic that was deleted, and gives the offset to read the new one from.
func (c *consumer) leaveOldTopic(r *reading, committed int64) (at int64) {
	c.feed.Loss(fmt.Errorf("topic %s was deleted and made anew: any records of the old one that edgelog had not read are lost", r.topic))
	// Commits can fail, so any offset up to our position may be one that we committed for the old topic.
	mayBeOurs := committed <= r.span.Next
	r.span, r.hasSpan = span{}, false
	if mayBeOurs {
		return atStart
	}
	return committed
}

// setStartingPoint notes where reading begins. For a partition with no position it also stores and commits that,
// since one that stays idle would otherwise never get any.
func (c *consumer) setStartingPoint(r *reading, at int64, topic topicShape, held logRange) {
	r.from = at
	if r.hasSpan {
		return
	}
	if start, isKnown := held.starts[r.partition]; isKnown && at == atStart {
		r.from = start
	}
	if r.from >= 0 {
		r.span, r.hasSpan = span{First: r.from, Next: r.from, TopicID: topic.ID}, true
		c.markPosition(r)
	}
}

// skipRemoved moves our position past what the broker removed before we read it, so that the loss is reported only once.
func (c *consumer) skipRemoved(r *reading, held logRange) {
	if start, isKnown := held.starts[r.partition]; isKnown && c.noteRemoved(r, start) {
		r.span.Next = start
		c.markPosition(r)
	}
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
	if start <= next || !r.hasSpan {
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
