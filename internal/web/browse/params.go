package browse

import (
	"fmt"
	"slices"
	"strconv"

	"edgelog/internal/api"
)

// Params gives the filters of a query, and those of its other parameters that are named.
func Params(names ...string) api.Params[api.Query] {
	return slices.Concat(api.FilterParams, api.QueryParams.Only(names...))
}

// FleetParams are those of a FleetQuery.
func FleetParams() api.Params[FleetQuery] {
	return slices.Concat(api.Params[FleetQuery]{
		{Name: "match", Set: func(q *FleetQuery, v string) error { q.Match = v; return nil }},
		{Name: "id", Set: func(q *FleetQuery, v string) error { q.ID = v; return nil }},
		{Name: "show", Set: func(q *FleetQuery, v string) error { return api.SetChoice(&q.Show, v, []string{"errors", "silent"}) }},
		{Name: "limit", Set: func(q *FleetQuery, v string) (err error) {
			if q.Limit, err = strconv.Atoi(v); err != nil || q.Limit < 1 || q.Limit > maxDevices {
				return fmt.Errorf("%q is not a number of devices from 1 to %d", v, maxDevices)
			}
			return nil
		}},
	}, api.ForPart(api.DevicesParams, func(q *FleetQuery) *api.Devices { return &q.Devices }))
}
