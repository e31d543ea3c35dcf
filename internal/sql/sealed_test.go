package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// awkward are values of net.ip that share a column, or are spelled as few numbers are.
var awkward = []string{
	`"net":{"ip":1},"net.ip":2`, `"net.ip":2,"net":{"ip":1}`, `"net":{"ip":{"v":4}},"net.ip":2`, `"net.ip":2,"net":{"ip":[1]}`,
	`"net":[{"ip":1.50}],"net.ip":2`, `"net":[{"ip":1.50},{"ip":null}]`, `"net":[{"ip":{"v":4}},{"ip":1}]`, `"net.ip":null,"net":[{"ip":1}]`,
	`"net":{"ip":1,"ip":2}`, `"net.ip":[1,2]`, `"net.ip":"a"`, `"net.ip":true`, `"other":1`,
	`"net.ip":-1e309`, `"net.ip":1e309`, `"net.ip":"-1e309"`, `"net.ip":1e-400`, `"net.ip":-0.0`, `"net.ip":` + strings.Repeat("9", 400),
}

// A record's answers must not depend on the records that share its block, nor on an index.
func TestSealingChangesNoAnswer(t *testing.T) {
	literals := []string{"0", "1", "2", "1.5", "-1e309", "1e309", "a", "true", strings.Repeat("9", 400)}
	answers := func(g *gateway) (all []string) {
		queries := []string{`SELECT n, net.ip, net FROM logs ORDER BY n`}
		for _, literal := range literals {
			all = append(all, "net.ip="+literal+": "+g.withField(t, scan.Field{Path: "net.ip", Value: literal}))
			if literal == "a" || strings.Contains(literal, "e309") {
				literal = "'" + literal + "'"
			}
			for _, test := range []string{"=", "<", ">="} {
				queries = append(queries, fmt.Sprintf(`SELECT n FROM logs WHERE net.ip %s %s ORDER BY n`, test, literal))
			}
		}
		for _, query := range queries {
			rows, _, err := g.ask(t, query)
			testkit.Check(t, err)
			all = append(all, query+": "+strings.Join(rows, " | "))
		}
		return all
	}
	for seed := range uint64(24) {
		g, random := open(t, map[string][]string{store.DefaultStream: {"net.ip"}}), rand.New(rand.NewPCG(seed, 1))
		g.write(t, "n=-1 net.ip=7 kind=logfmt")
		for n, at := range random.Perm(len(awkward))[:1+int(seed)%len(awkward)] {
			g.write(t, fmt.Sprintf(`{"n":%d,%s}`, n, awkward[at])) // a block of its own
		}
		before := answers(g)
		testkit.Check(t, g.Seal(t.Context()))
		for i, after := range answers(g) {
			if after != before[i] {
				t.Errorf("seed %d\nbefore %.300s\n after %.300s", seed, before[i], after)
			}
		}
	}
}

func TestTheFirstOfTwoKeysWithOnePathCounts(t *testing.T) {
	g := open(t, nil)
	for n, members := range awkward[:4] {
		g.write(t, fmt.Sprintf(`{"n":%d,%s}`, n, members))
	}
	for range 2 {
		g.want(t, `SELECT net.ip FROM logs ORDER BY n`, `1 | 2 | {"v":4} | 2`)
		testkit.Check(t, g.Seal(t.Context()))
	}
}
