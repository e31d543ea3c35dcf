package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// probe finds a wrong address, login or topic, about which the client would only keep trying in silence.
func (c *consumer) probe(ctx context.Context) error {
	topics, err := c.describeTopics(ctx)
	if err != nil {
		return err
	}
	var problems []error
	for _, name := range c.source.Topics {
		topic := topics[name]
		if c.startsAtLatest() && errors.Is(topic.err, kerr.UnknownTopicOrPartition) {
			if _, err := c.firstSeen(name, topicShape{}); err != nil {
				return err
			}
		}
		if topic.err != nil {
			topic.err = fmt.Errorf("topic %s: %w", name, topic.err)
			problems = append(problems, topic.err)
		}
		c.feed.Problem(name, topic.err)
	}
	if len(problems) == len(c.source.Topics) {
		return cmp.Or(problems...)
	}
	return nil
}

func (c *consumer) running() {
	c.joined.Store(true)
	c.feed.Running("group " + c.source.Group)
}

// OnGroupManageError is a hook of the client.
func (c *consumer) OnGroupManageError(err error) {
	if c.joined.Store(false); !errors.Is(err, context.Canceled) {
		c.feed.Down(explain(err))
	}
}

// OnBrokerConnect is a hook of the client.
func (c *consumer) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err == nil && c.joined.Load() {
		c.running()
	} else if err != nil && !errors.Is(err, context.Canceled) {
		c.feed.Down(explain(err))
	}
}

// OnBrokerRead is a hook of the client, which keeps quiet about replies that are too large.
func (c *consumer) OnBrokerRead(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key != kmsg.Fetch.Int16() {
		return
	}
	if err != nil && strings.Contains(err.Error(), "invalid large response size") {
		c.feed.Problem(broker.Host, fmt.Errorf("%s has a batch of more than %d bytes; raise max_batch", broker.Host, maxBatch(c.source)))
	} else if err == nil {
		c.feed.Problem(broker.Host, nil)
	}
}

func explain(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the broker closed the connection: if it is up, check tls, and the SASL mechanism, username and password")
	}
	return err
}
