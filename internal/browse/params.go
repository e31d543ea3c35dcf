package browse

import (
	"fmt"
	"slices"
	"strconv"

	"edgelog/internal/api"
)

// Params gives the filters of a query, and those of its other parameters that are named.
func Params(names ...string) api.Params[api.Query] {
	return slices.Concat(api.FilterParams, slices.DeleteFunc(slices.Clone(api.QueryParams), func(p api.Param[api.Query]) bool {
		return !slices.Contains(names, p.Name)
	}))
}

// FleetParams are those of a FleetQuery.
func FleetParams() api.Params[FleetQuery] {
	params := api.Params[FleetQuery]{
		{Name: "match", Set: func(q *FleetQuery, v string) error { q.Match = v; return nil }},
		{Name: "id", Set: func(q *FleetQuery, v string) error { q.ID = v; return nil }},
		{Name: "show", Set: func(q *FleetQuery, v string) error { return api.SetChoice(&q.Show, v, []string{"errors", "silent"}) }},
		{Name: "limit", Set: func(q *FleetQuery, v string) (err error) {
			if q.Limit, err = strconv.Atoi(v); err != nil || q.Limit < 1 || q.Limit > maxDevices {
				return fmt.Errorf("%q is not a number of devices from 1 to %d", v, maxDevices)
			}
			return nil
		}},
	}
	for _, p := range api.DevicesParams {
		params = append(params, api.Param[FleetQuery]{Name: p.Name, Kind: p.Kind,
			Set: func(q *FleetQuery, v string) error { return p.Set(&q.Devices, v) }})
	}
	return params
}
