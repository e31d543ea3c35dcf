package compact

import "context"

// Purge is the last step of a deletion or an expiry. Run and Flush take it by themselves.
func (c *Compactor) Purge(ctx context.Context) (left int, err error) { return c.tierWriter.purge(ctx) }
