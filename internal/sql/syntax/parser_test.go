package syntax

import (
	"strings"
	"testing"
)

func parse(text string) (s *Statement, err error) {
	defer Catch(text, &err)
	return Parse(text), nil
}

var groupings = map[string]string{
	"a OR b AND NOT c = d":                  "a OR (b AND (NOT (c = d)))",
	"a - b - c * d % e":                     "(a - b) - ((c * d) % e)",
	"a || b + 1 LIKE 'x' = true":            "((a || (b + 1)) LIKE 'x') = true",
	"a = b IS NOT NULL":                     "NOT ((a = b) IS NULL)",
	"a NOT BETWEEN 1 AND b + 1 AND c":       "(NOT (a BETWEEN 1 AND (b + 1))) AND c",
	"a + 1 not in (1, 2,)":                  "NOT ((a + 1) IN (1, 2))",
	"a !~ 'x' OR a NOT REGEXP 'y'":          "(NOT (a REGEXP 'x')) OR (NOT (a REGEXP 'y'))",
	"a like 'x!%' escape '!'":               "like(a, 'x!%', '!')",
	"2 - -1 * - -a":                         "2 - (-1 * negate(negate(a)))",
	"a * b::INT <> CAST(c AS varchar(9))":   "(a * try_cast(b, 'int')) != try_cast(c, 'varchar')",
	"CASE end WHEN 1 THEN end ELSE end END": "switch(end, 1, end, end)",
	"date > DATE '2026-12-29'":              "date > try_cast('2026-12-29', 'date')",
	"count(DISTINCT a) FILTER (WHERE b)":    "count(DISTINCT a) FILTER (WHERE b)",
	"a /* b */ + \"c d\".e -- f":            "a + \"c d.e\"",
}

func TestPrecedence(t *testing.T) {
	for text, want := range groupings {
		s, err := parse("SELECT " + text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := s.Select.Items[0].Expr.String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestKeywordsThatAreNotReservedNameFields(t *testing.T) {
	for word := range strings.FieldsSeq("order group partition limit offset end over window values cross join left union " +
		"desc asc regexp interval date timestamp cast filter escape nulls first rows top on show") {
		s, err := parse(strings.ReplaceAll("SELECT #, # AS # FROM logs WHERE # > 1 AND # IN (#) GROUP BY #, # ORDER BY # DESC, #", "#", word))
		if err != nil {
			t.Errorf("%s: %v", word, err)
		} else if q := s.Select; len(q.Items) != 2 || q.Items[0].Name != word || List(q.GroupBy) != word+", "+word || List(q.OrderBy) != word+" DESC, "+word {
			t.Errorf("%s: got %+v", word, q)
		}
	}
}

func TestEveryKindOfNestingIsBounded(t *testing.T) {
	for _, repeated := range []string{"(", "f(", "- ", "+", "NOT ", "a OR ", "a::", "CASE ", "CASE WHEN a THEN ", "a = NOT ",
		"a IN (", "cast(", "f() FILTER (WHERE ", "* FROM (SELECT ", "* FROM (WITH a AS (SELECT "} {
		if _, err := parse("SELECT " + strings.Repeat(repeated, 1000) + "a"); err == nil || !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%q: %v", repeated, err)
		}
	}
}

// FuzzParse demands that any text is read or refused, and never makes the parser panic or loop.
func FuzzParse(f *testing.F) {
	for text := range groupings {
		f.Add("SELECT " + text)
	}
	f.Add("WITH a AS (SELECT DISTINCT * FROM t x, unnest(y) z) SELECT lag(b) OVER w FROM a WHERE c > INTERVAL 5 MINUTE " +
		"GROUP BY ALL HAVING d WINDOW w AS (PARTITION BY e ORDER BY f DESC NULLS LAST) ORDER BY 1 LIMIT 0x2 OFFSET 3e0;")
	f.Add("SELECT avg(a) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 1 HOUR PRECEDING AND CURRENT ROW), sum(b) OVER (ROWS UNBOUNDED PRECEDING) " +
		"FROM t LEFT JOIN (SELECT c FROM u) v USING (c) JOIN w ON t.a = w.a, x WHERE ts > now() - INTERVAL 1 MONTH")
	f.Add("INSERT INTO t (a, `b`) VALUES (1, 'it''s'), (NULL, .5)")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse(text)
		switch {
		case err != nil:
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatal(err)
			}
		case s.Select != nil:
			for _, item := range s.Select.Items {
				if item.Name == "" || item.Expr.At >= len(text) || item.Expr.height > maxDepth {
					t.Fatalf("%q has the item %+v", text, item)
				}
			}
		}
	})
}
