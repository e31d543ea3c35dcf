// Package store is edgelog's database as a Go package. [Open] a folder, [Store.Append] lines,
// [Store.Query] records, and [Store.Close]: those four are all that most programs need.
//
// From Open to Close the store looks after itself. It seals and merges what it is given, moves old records
// to the cold tier that [Options] name, and expires them as their retention says. With the zero options it
// keeps everything, in the folder.
//
// # In
//
// [Store.Write] is Append for a source that chooses when to sync, and that keeps its [Store.Positions]
// with its records. [Options.Preview] and [Options.Expect] say what would be stored, with no folder.
//
// # Out
//
// [Store.SQL] runs a statement, and [Store.Scan] feeds an aggregate of your own. [Store.Subscribe] follows
// records as they arrive, and [Store.Export] copies them to Parquet files. [Store.Devices], [Store.Streams],
// [Store.Segments] and [Store.Status] sum up.
//
// # Upkeep on demand
//
// [Store.Flush] moves records to the cold tier now, [Store.Compact] merges, [Store.Delete] deletes, and
// [Store.Check] finds and mends damage. [Store.Restore] brings back what a lost gateway had uploaded.
//
// docs/guide/embedding.md is a guide. This package only connects the parts that do the work. CONTRIBUTING.md has a map of them.
package store
