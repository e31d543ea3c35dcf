// Package fleet answers a query from many gateways and their bucket, with the one scan engine.
//
// The hub's side is [Fleet], and a gateway's is [Share]. For each query, a gateway takes one snapshot of its
// folder. It names the objects of that snapshot that the hub can read from the bucket, and sends the matching
// rows of all the rest as blocks. So each record is in exactly one of the two, whatever is being sealed, merged
// or uploaded. The hub then runs the whole query on those objects and blocks, so a gateway may send more than
// matches. It goes by a listing of the bucket only for a gateway that does not answer, and for unclaimed objects.
//
// docs/internals/format/tunnel.md has the bytes. Nothing that a gateway sends is trusted: see reply.go.
package fleet
