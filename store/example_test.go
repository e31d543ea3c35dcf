package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"edgelog/store"
	"edgelog/store/record"
)

func Example() {
	dir, err := os.MkdirTemp("", "edgelog")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	db, err := store.Open(dir, store.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	lines := `{"ts":"2025-06-01T08:00:00Z","device":"pump-7","level":"info","msg":"started"}
{"ts":"2025-06-01T08:05:00Z","device":"pump-7","level":"warn","msg":"beacon lost","rssi":-86}
{"ts":"2025-06-01T08:06:00Z","device":"pump-9","level":"error","msg":"stalled","amps":12.50}`
	// Once Append returns, the records survive a power cut.
	if _, err := db.Append(ctx, strings.NewReader(lines), store.AppendOptions{}); err != nil {
		log.Fatal(err)
	}

	result, err := db.Query(ctx, store.Query{Devices: []string{"pump-*"}, Level: record.Warn}, func(r *store.Record) error {
		_, err := fmt.Println(r.Time().Format("15:04"), r.Device, r.Level, r.Msg, r.Fields)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, gap := range result.Incomplete {
		fmt.Println("missing:", gap)
	}
	if err := db.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 08:06 pump-9 error stalled {"amps":12.50}
	// 08:05 pump-7 warn beacon lost {"rssi":-86}
}
