// Package store is the embeddable log database: [Open] a folder, [Store.Append] lines, [Store.Query]
// records, [Store.Close]. Those four are all that most programs need.
//
// A store syncs what it is given, and seals full heads into segments by itself. Package compact merges
// those and moves old ones to a cold tier, through package cold; without them a store only grows.
//
// # More ways in and out
//
// [Store.Write] is Append for a source that chooses when to sync, and that keeps its [Store.Positions]
// with its records. [Options.Preview] and [Options.Expect] say what would be stored, with no folder.
// [Store.Scan] feeds aggregates, [Store.Tail] follows arrivals, and [Store.Devices], [Store.Streams]
// and [Store.Status] sum up. [Store.Erase] deletes. [Store.Check] finds damage, and [Store.Repair] mends it.
//
// # Upkeep
//
// The store has the mechanisms, each safe against a power cut at any point. Package compact has the
// policy, and is their usual caller.
//
//   - Segments: [Store.Segments], [Store.Seal], [Store.Merge], [Store.FinishErasing].
//   - Uploads, in this order: [Store.BeginUpload], [Store.Export], [Store.FinishUpload], [Store.DropLocal].
//   - Removal: [Store.Expire], [Store.DropOldest], and for the objects that those leave, [Store.Doomed].
//   - The disk budget: [Store.SetDisk], [Store.Space], [Store.Reserve], [Store.SetRelief].
//   - Objects that the catalog lacks: [Store.Adopt] after it was lost, [Store.Restore] on a new gateway,
//     and [Store.Mount] to read a fleet's.
//
// # Where things are
//
//	writing     append, write, intake, sorting, rules; duplicates, hunt; commit, entry, head; seal, merge
//	reading     query, segments, opener, hot, remote; tail, bookmark; devices, holdings, status
//	starting    recover, which calls reconcile for the segments and replay for the logs
//	catalog     catalog, cold_devices, history; and the files that outlive it: homes, marks, doomed, erasure
//	cold tier   cold, upload, adopt, versions, restore, fleet, forget, warm
//	removing    retention, grace, erase; space and room for the disk budget
//	damage      check, repair, heal, problems
//
// The sub-packages know nothing of a Store. In a record's order: parse splits it, pattern and block
// encode it, wal syncs it, segment files it, and scan finds it.
package store
