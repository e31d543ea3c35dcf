// Package fleet answers a query from many gateways and their bucket, with the one scan engine.
//
// The hub's side is [Fleet], and a gateway's is [Share]. For each query, a gateway takes one snapshot of its
// folder. It names the objects of that snapshot that the hub can read from the bucket, and sends the matching
// rows of all the rest as blocks. So each record is in exactly one of the two, whatever is being sealed, merged
// or uploaded. The hub then runs the whole query on those objects and blocks, so a gateway may send more than
// matches. It goes by a listing of the bucket only for a gateway that does not answer, and for unclaimed objects.
//
// Some words that the code uses:
//   - A gap (scan.Gap) tells the user that an answer lacks some records, and why.
//   - A member is one gateway within one query. It lags if it is away, is too slow, or sends a bad reply.
//   - A note is a frame of JSON in a reply. The other frames are blocks of rows.
//   - A part is a piece of a reply that the hub caches, so that the gateway need not send it twice.
//   - A run is one lifetime of a gateway's process.
//   - A mark is the start of an object's id, by which a data folder recognises the objects that it uploaded.
//   - An object is unclaimed if it is under a gateway's name but that gateway does not know it: see unclaimed.go.
//
// docs/internals/format/tunnel.md has the bytes. Nothing that a gateway sends is trusted: see reply.go.
package fleet
