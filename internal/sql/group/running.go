package group

import (
	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

// A Running is an aggregate whose results are read while rows are still being added, as a window needs.
type Running struct {
	state   *state
	account *usage.Account
	scratch expr.Batch
	args    []expr.Vector
}

// NewRunning starts an aggregate with no groups.
func NewRunning(a *Aggregate, account *usage.Account) *Running {
	return &Running{state: a.start(), account: account}
}

// Add gives a group the rows from first up to end. Columns has the values of each of the aggregate's arguments.
func (r *Running) Add(group uint32, columns [][]value.Value, first, end int) {
	for ; first < end; first += expr.MaxRows {
		count := min(end-first, expr.MaxRows)
		r.scratch.Reset()
		groups := r.scratch.Indexes(count)
		for i := range groups {
			groups[i] = group
		}
		r.args = r.args[:0]
		for _, column := range columns {
			r.args = append(r.args, expr.Flat(column[first:first+count]))
		}
		r.state.take(rows{groups: groups, args: r.args, batch: &r.scratch, account: r.account})
	}
}

// Restart leaves a group with only the given rows. It has had them before, so they do not count in the Note again.
func (r *Running) Restart(group uint32, columns [][]value.Value, first, end int) {
	skips := *r.state.skips()
	r.state.reset(group, r.account)
	r.Add(group, columns, first, end)
	*r.state.skips() = skips
}

// Grow makes room for some number of groups.
func (r *Running) Grow(groups int) { r.state.grow(groups, r.account) }

// Result is that of the rows that a group has now.
func (r *Running) Result(group uint32) value.Value { return r.state.result(group) }

// Note says what the aggregate left out, if anything.
func (r *Running) Note() string { return r.state.note() }
