// This program embeds the database from another module: it stores, flushes, and queries the cold tier.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/store"
)

func main() {
	ctx, dir := context.Background(), os.Args[1]
	tiers := cold.New(cold.Options{})
	db, err := store.Open(filepath.Join(dir, "data"), store.Options{Cold: tiers})
	check(err)
	_, err = db.Append(ctx, os.Stdin, store.AppendOptions{})
	check(err)

	compactor := compact.New(db, tiers, compact.Options{ColdURL: "file://" + filepath.Join(dir, "cold")})
	flushed, err := compactor.Flush(ctx, compact.FlushOptions{OlderThan: new(time.Duration)})
	check(err)
	fmt.Println(flushed.Records, "flushed")

	_, err = db.Query(ctx, store.Query{Devices: []string{"pump-7"}}, func(r *store.Record) error {
		_, err := fmt.Println(r.Msg)
		return err
	})
	check(err)
	check(db.Close())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
