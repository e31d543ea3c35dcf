package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"edgelog/internal/config"
)

const (
	// fetchBytes is what we ask of a broker at a time. It always sends one whole batch, however large.
	fetchBytes = 256 << 10
	maxFetches = 4
	// unpackBytes is what one poll's compressed batches may grow to, give or take the last of them.
	unpackBytes     = 1 << 20
	defaultMaxBatch = 4 << 20

	dialTimeout = 20 * time.Second
	// A member that was killed holds its partitions for sessionTimeout, so its successor waits that long.
	sessionTimeout = 10 * time.Second
	heartbeat      = 3 * time.Second
)

// clientOptions reads the secrets anew for each connection, so that renewing them needs no reload.
func clientOptions(source config.KafkaSource, unpacker *unpacker) []kgo.Opt {
	start := kgo.NewOffset().AtStart()
	if source.Start == "latest" {
		start = kgo.NewOffset().AtEnd()
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(source.Brokers...), kgo.ClientID("edgelog"), kgo.DisableClientMetrics(),
		kgo.ConsumerGroup(source.Group), kgo.ConsumeTopics(source.Topics...), kgo.ConsumeStartOffset(start),
		kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(heartbeat),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(fetchBytes), kgo.MaxConcurrentFetches(maxFetches),
		kgo.BrokerMaxReadBytes(int32(maxBatch(source) + 2*fetchBytes)), kgo.WithDecompressor(unpacker),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			dialer := &net.Dialer{Timeout: dialTimeout}
			if !source.UseTLS {
				return dialer.DialContext(ctx, network, address)
			}
			settings, err := source.ForClient()
			if err != nil {
				return nil, err
			}
			return (&tls.Dialer{NetDialer: dialer, Config: settings}).DialContext(ctx, network, address)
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

func maxBatch(source config.KafkaSource) int {
	return int(cmp.Or(source.MaxBatch.Bytes, defaultMaxBatch))
}

// errLater leaves a batch to be fetched again.
var errLater = errors.New("enough is unpacked for one poll")

// An unpacker bounds what a whole fetch unpacks to, where the client bounds only each batch.
type unpacker struct {
	kgo.Decompressor
	unpacked atomic.Int64 // since the last poll
}

func newUnpacker(source config.KafkaSource) (*unpacker, error) {
	// The library hands out its bounded decompressor only through a client. This one never connects.
	client, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(maxBatch(source)), kgo.DisableClientMetrics())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return &unpacker{Decompressor: client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)}, nil
}

func (u *unpacker) Decompress(packed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if u.unpacked.Load() >= unpackBytes {
		return nil, errLater
	}
	data, err := u.Decompressor.Decompress(packed, codec)
	u.unpacked.Add(int64(len(data)))
	return data, err
}
