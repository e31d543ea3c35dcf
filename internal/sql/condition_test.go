package sql_test

import (
	"testing"

	"edgelog/internal/sql"
	"edgelog/store"
)

func TestAConditionMayStartWithAnyExpression(t *testing.T) {
	for _, condition := range []string{"(a = 1 OR b = 2) AND c = 3", "NOT a = 1", "-a = 1", "try_cast(a AS text) = '5'", "CASE WHEN a = 1 THEN true END"} {
		if _, err := sql.Restrict(&store.Query{}, condition, now); err != nil {
			t.Errorf("%s: %v", condition, err)
		}
	}
}
