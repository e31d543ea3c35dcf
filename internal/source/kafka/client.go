package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"edgelog/internal/config"
)

const (
	// fetchBytes is what we ask of a broker at a time. It always sends one whole batch, however large.
	fetchBytes      = 256 << 10
	maxFetches      = 4
	defaultMaxBatch = 4 << 20

	dialTimeout = 20 * time.Second
	// A member that was killed holds its partitions for sessionTimeout, so its successor waits that long.
	sessionTimeout = 10 * time.Second
	heartbeat      = 3 * time.Second
)

// clientOptions reads the secrets anew for each connection, so that renewing them needs no reload.
func clientOptions(source config.KafkaSource, throttle *throttle) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(source.Brokers...), kgo.ClientID("edgelog"), kgo.DisableClientMetrics(),
		kgo.ConsumerGroup(source.Group), kgo.ConsumeTopics(source.Topics...),
		kgo.KeepControlRecords(), // or the offset of a transaction's marker would look unread when retention removes it
		kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(heartbeat),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(fetchBytes), kgo.MaxConcurrentFetches(maxFetches),
		kgo.BrokerMaxReadBytes(int32(maxBatch(source) + 2*fetchBytes)), kgo.WithDecompressor(throttle), kgo.RetryBackoffFn(throttle.pause),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, source, network, address)
			if err != nil {
				return nil, err
			}
			return throttle.wrap(conn), nil
		}),
	}
	scramLogin := func(context.Context) (scram.Auth, error) {
		password, err := source.Password(config.KafkaPasswordEnv)
		return scram.Auth{User: source.Username, Pass: password}, err
	}
	switch strings.ToLower(source.SASL) {
	case "plain":
		options = append(options, kgo.SASL(plain.Plain(func(ctx context.Context) (plain.Auth, error) {
			login, err := scramLogin(ctx)
			return plain.Auth{User: login.User, Pass: login.Pass}, err
		})))
	case "scram-sha-256":
		options = append(options, kgo.SASL(scram.Sha256(scramLogin)))
	case "scram-sha-512":
		options = append(options, kgo.SASL(scram.Sha512(scramLogin)))
	}
	return options
}

func dial(ctx context.Context, source config.KafkaSource, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if !source.UseTLS {
		return dialer.DialContext(ctx, network, address)
	}
	settings, err := source.ForClient()
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: settings}).DialContext(ctx, network, address)
}

func maxBatch(source config.KafkaSource) int {
	return int(cmp.Or(source.MaxBatch.Bytes, defaultMaxBatch))
}
