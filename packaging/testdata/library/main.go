// This program embeds the database from another module. It ingests, runs SQL, flushes, deletes and subscribes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"edgelog/store"
)

func main() {
	ctx, stop := context.WithCancel(context.Background())
	db := must(store.Open(os.Args[1]+"/data", store.Options{Cold: "file://" + os.Args[1] + "/cold"}))
	defer db.Close()

	must(db.Append(ctx, os.Stdin, store.AppendOptions{}))
	must(db.SQL(ctx, "SELECT count(DISTINCT device) FROM logs", store.SQLOptions{}, func(row store.Row) error {
		fmt.Println(row.Values[0], "devices")
		return nil
	}))
	fmt.Println(must(db.Flush(ctx, store.FlushOptions{OlderThan: new(time.Duration)})).Records, "flushed")
	fmt.Println(must(db.Delete(ctx, store.Deletion{Filter: store.Where("device = 'pump-9'")})).Records, "deleted")

	err := db.Subscribe(ctx, store.Subscription{Name: "printer", FromOldest: true}, func(d *store.Delivery) error {
		for _, r := range d.Records {
			fmt.Println(r.Msg)
			stop() // a real subscriber would go on waiting
		}
		return nil
	})
	if err != context.Canceled {
		log.Fatal(err)
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}
