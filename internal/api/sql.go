package api

import (
	"slices"
)

// SQL asks for the answer to a statement. Of its Query it has only the zone and the cold limit.
type SQL struct {
	*Query
	Statement string
	WantsKeys bool // say which columns GROUP BY made
}

// SQLParams are those of /api/v1/sql.
var SQLParams = slices.Concat(Params[SQL]{
	{Name: "q", Set: func(s *SQL, v string) error { return setText(&s.Statement, v) }},
	{Name: "keys", Kind: Switch, Set: func(s *SQL, v string) error { return setSwitch(&s.WantsKeys, v) }},
	{Name: "zoned", Kind: Switch, Set: func(s *SQL, v string) error { return setSwitch(&s.Zoned, v) }},
}, ForPart(FilterParams.Only("timezone", "cold_limit"), func(s *SQL) *Query { return s.Query }))
