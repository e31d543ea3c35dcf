package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// both is one thing in our SQL and in SQLite's. The latter spells out our rules where they differ:
// a number and a text have no order, arithmetic skips text, and levels and times are numbers there.
type both struct{ own, peer string }

func same(format string, args ...any) both {
	text := fmt.Sprintf(format, args...)
	return both{text, text}
}

func twice(own, peer string, parts ...both) both {
	var owns, peers []string
	for i, part := range parts {
		owns, peers = append(owns, fmt.Sprint("$", i+1), part.own), append(peers, fmt.Sprint("$", i+1), part.peer)
	}
	return both{strings.NewReplacer(owns...).Replace(own), strings.NewReplacer(peers...).Replace(peer)}
}

func alike(form string, parts ...both) both { return twice(form, form, parts...) }

type generator struct{ *rand.Rand }

func (g generator) one(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) either(options ...func() both) both { return options[g.IntN(len(options))]() }

// some makes an option of a form, whose parts are made only if it is chosen.
func some(own, peer string, parts ...func() both) func() both {
	return func() both {
		made := make([]both, len(parts))
		for i, part := range parts {
			made[i] = part()
		}
		if peer == "" {
			return alike(own, made...)
		}
		return twice(own, peer, made...)
	}
}

func (g generator) of(options ...string) func() both {
	return func() both { return same("%s", g.one(options...)) }
}

var firstTime = now.Add(-48 * time.Hour).UnixMilli()

// record has values that drift with its id, so that ranges and filters have blocks to rule out.
func (g generator) record(id int) string {
	line := fmt.Sprintf(`{"id":%d,"ts":%d,"device":"%s-%d"`, id, firstTime+int64(id/2+g.IntN(40))*60_000, g.one("pump", "lock"), g.IntN(3)+id/200)
	add := func(key, format string, args ...any) {
		if g.IntN(6) > 0 {
			line += fmt.Sprintf(`,%q:`+format, append([]any{key}, args...)...)
		}
	}
	add("type", "%q", g.one("pump", "lock", "a*b"))
	add("module", "%q", g.one("wifi", "WiFi", "ota"))
	add("level", "%s", g.one(`"debug"`, `"INFO"`, `"info"`, `"WARNING"`, `"W"`, `"error"`, `"fatal"`, `3`))
	add("msg", `"%s %d%s"`, g.one("Timeout after", "timeout after", "took", "état 5%", "boot_reason"), g.IntN(9)+id/50, g.one("", " ms", ".50 s"))
	add("seq", "%d", id%97)
	add("temp", "%d%s", id/30+g.IntN(8)-6, g.one("", ".5", ".50", ".1", ".0", "e0"))
	add("code", "%d", id/100+g.IntN(3))
	add("mixed", "%s", g.one(`1`, `2`, `2.0`, `2.5`, `"2"`, `"n/a"`, `""`, `null`, `-7`))
	add("big", "%d", 1<<53+int64(id/100+g.IntN(2)))
	add("ok", "%s", g.one("true", "false"))
	add("day", `"d%02d"`, id/40+g.IntN(2))
	add("net", `{"ip":"10.0.%d.%d"}`, id/150, g.IntN(3))
	add("rx", `[{"gw":"a","rssi":%d},{"gw":%q%s}]`, -60-id/20-g.IntN(9), g.one("b", "c"), g.one("", `,"rssi":-70`))
	add("tags", "%s", g.one(`["x"]`, `["x","y"]`, `["z"]`, `[]`))
	return line + "}"
}

func (g generator) time() both {
	at := firstTime + int64(g.IntN(340))*60_000
	return both{time.UnixMilli(at).UTC().Format(g.one("'2006-01-02 15:04'", "'2006-01-02T15:04:05Z'")), fmt.Sprint(at)}
}

func (g generator) level() both {
	n := g.IntN(5)
	return both{[]string{"'debug'", "'info'", "'WARNING'", "'error'", "'fatal'"}[n], fmt.Sprint(n + 2)}
}

func (g generator) field() both {
	name := g.one("device", "type", "module", "msg", "seq", "temp", "code", "mixed", "day", "net.ip", "big")
	return both{name, `"` + name + `"`}
}

func (g generator) smallNumber() both {
	return same("%s", g.one("0", "1", "2", "2.0", "2.5", "-7", "5", "7.1", "12"))
}

func (g generator) number() both {
	plain := g.of("temp", "code", "seq")
	if g.IntN(3) > 0 {
		return plain()
	}
	return g.either(g.smallNumber,
		some("($1 $2 $3)", "", g.number, g.of("+", "-", "*"), g.number),
		some("($1 / $2)", "(1.0 * $1 / $2)", g.number, g.number),
		some("($1 % 4)", "", g.of("code", "seq")),
		some("(mixed + $1)", "(iif(typeof(mixed) = 'text', NULL, mixed) + $1)", g.smallNumber),
		some("$1($2)", "", g.of("abs", "round", "-"), g.number),
		some("coalesce($1, $2)", "", g.number, g.number),
		some("nullif($1, $2)", "", g.number, g.smallNumber),
		some("try_cast($1 AS integer)", "CAST($1 AS integer)", g.number),
		some("length($1)", "", g.text),
		some("instr($1, $2)", "", g.text, g.of("'o'", "'-'", "'t 5'")),
		some("CASE WHEN $1 THEN $2 ELSE $3 END", "", g.comparison, g.number, g.number),
		some("CASE code WHEN 1 THEN $1 WHEN 2 THEN 0 END", "", g.number))
}

func (g generator) text() both {
	if g.IntN(3) > 0 {
		return g.of("device", "type", "module", "msg", "day")()
	}
	return g.either(
		some("$1($2)", "", g.of("lower", "trim"), g.text),
		some("upper($1)", "", g.of("device", "module")),
		some("($1 || $2)", "", g.text, g.of("'-'", "code", "type")),
		some("substr($1, $2, $3)", "", g.text, g.of("0", "1", "3", "-2", "-30"), g.of("0", "2", "9", "-2")),
		some("replace($1, 'o', $2)", "", g.text, g.of("''", "'oo'")),
		some("coalesce($1, 'none')", "", g.text))
}

func (g generator) comparison() both {
	order, every := g.of("<", "<=", ">", ">="), g.of("=", "=", "!=", "<", "<=", ">", ">=")
	not := g.of("", "", "NOT ")
	return g.either(
		some("ts $1 $2", "", every, g.time),
		some("$2 $1 ts", "", order, g.time),
		some("ts $1BETWEEN $2 AND $3", "", not, g.time, g.time),
		some("level $1 $2", "", every, g.level),
		some("level $1IN ($2, $3)", "", not, g.level, g.level),
		some("$1 $2 $3", "", g.number, every, g.smallNumber),
		some("$1 $2 $3", "", g.number, every, g.number),
		some("$1 $2BETWEEN $3 AND 9", "", g.number, not, g.smallNumber),
		some("$1 $2IN ($3, $4)", "", g.of("temp", "code", "mixed"), not, g.smallNumber, g.of("1", "3", "NULL", "'n/a'")),
		some("mixed $1 $2", "", g.of("=", "<>"), g.of("2", "'2'", "2.5", "''", "'n/a'")),
		some("mixed $1 $2", "iif(typeof(mixed) = 'text', NULL, mixed) $1 $2", order, g.smallNumber),
		some("mixed $1 'a'", "iif(typeof(mixed) = 'text', mixed, NULL) $1 'a'", order),
		some("big $1 900719925474099$2", "", every, g.of("2", "3", "4", "5")),
		some("day $1 $2", "", every, g.of("'d03'", "'d1'", "'d12'")),
		some("net.ip = $1", `"net.ip" = $1`, g.of("'10.0.1.1'", "'10.0.3.0'")),
		some("$1 $2 $3", "", g.text, every, g.of("'pump-2'", "'pump'", "'a*b'", "'p*'", "'wifi'", "'took 7'", "''")),
		some("device $1IN ('pump-1', $2)", "", not, g.of("'lock-3'", "'lock-*'")),
		some("$1 $2LIKE $3", "", g.text, not, g.of("'pump%'", "'%-2'", "'%imeout%'", "'%Timeout%ms'", "'_o%'", "'%'", "'%5\\%%' ESCAPE '\\'", "'_tat%'", "'%k 1_.50%'")),
		some("$1 ILIKE $2", "lower($1) LIKE lower($2)", g.text, g.of("'%TIMEOUT a%'", "'wifi'")),
		some("$1 $2REGEXP $3", "", g.text, not, g.of("'after 1[0-9]'", "'^(pump|took)'", "'ms$'")),
		some("$1 IS $2NULL", "", g.field, not),
		some("ok = $1", "", g.of("true", "false")),
		some("rx.rssi $1 -$2", "iif(rx IS NULL, NULL, EXISTS (SELECT 1 FROM json_each(rx) WHERE value->>'rssi' $1 -$2))", g.of("=", "<", ">="), g.of("70", "85")),
		some("tags = $1", "iif(tags IS NULL, NULL, EXISTS (SELECT 1 FROM json_each(tags) WHERE value = $1))", g.of("'x'", "'y'")))
}

func (g generator) condition() both {
	if g.IntN(5) < 3 {
		return g.comparison()
	}
	return g.either(some("$1 AND $2", "", g.comparison, g.condition), some("$1 OR $2", "", g.comparison, g.condition),
		some("($1) AND ($2)", "", g.condition, g.condition), some("NOT ($1)", "", g.condition))
}

func (g generator) value() both { return g.either(g.number, g.text, g.field, g.of("level", "ok")) }

func (g generator) key() both {
	return g.either(g.value, g.field, some("epoch(time_bucket('30m', ts))", "(ts / 1800000 * 1800)"))
}

func (g generator) aggregate() both {
	const byTime = "(printf('%d%06d', ts, id) || $1)"
	return g.either(g.of("count(*)", "sum(big)", "max(level)"),
		some("count($1$2)", "", g.of("", "DISTINCT "), g.value),
		some("$1($2)", "", g.of("sum", "avg", "min", "max"), g.number),
		some("$1(mixed)", "$1(iif(typeof(mixed) = 'text', NULL, mixed))", g.of("sum", "avg")),
		some("$1($2)", "", g.of("min", "max"), g.text),
		some("$1 FILTER (WHERE $2)", "", g.of("count(*)", "sum(temp)"), g.comparison),
		some("first($1)", "substr(min"+byTime+", 20)", g.text),
		some("last($1)", "substr(max"+byTime+", 20)", g.text))
}

func (g generator) query() both {
	direction := some("$1", "$1 NULLS LAST", g.of("ASC", "DESC"))
	limit := g.of("LIMIT 1", "LIMIT 7", "LIMIT 20 OFFSET 5", "LIMIT 50")
	return g.either(
		some("SELECT id, $1 FROM logs WHERE $2 $3", "SELECT id c0, $1 c1 FROM logs WHERE $2 ORDER BY ts DESC, id DESC $3", g.value, g.condition, limit),
		some("SELECT id FROM logs WHERE $1 ORDER BY ts", "SELECT id c0 FROM logs WHERE $1 ORDER BY ts, id", g.condition),
		some("SELECT id c0, $1 c1 FROM logs WHERE $2 ORDER BY c1 $3, id $4", "", g.value, g.condition,
			func() both { return g.either(direction, g.of("NULLS FIRST", "DESC NULLS FIRST")) }, limit),
		some("SELECT DISTINCT $1 c0, $2 c1 FROM logs WHERE $3 ORDER BY 1 $4, 2 NULLS LAST $5", "", g.key, g.key, g.condition, direction, limit),
		some("SELECT count(*) c0, $1 c1, $2 c2 FROM logs WHERE $3", "", g.aggregate, g.aggregate, g.condition),
		some("SELECT $1 k, $2 FROM logs WHERE $3 GROUP BY k", "SELECT $1 c0, $2 c1 FROM logs WHERE $3 GROUP BY 1 ORDER BY 1 NULLS LAST", g.key, g.aggregate, g.condition),
		some("SELECT $1 c0, $2 c1, $3 c2 FROM logs WHERE $4 GROUP BY 1, c1 HAVING count(*) > 1 ORDER BY count(*) DESC, 1 $5, 2 $5 $6", "",
			g.key, g.key, g.aggregate, g.condition, direction, limit),
		some("WITH a AS (SELECT device, $1 k, count(*) n FROM logs WHERE $2 GROUP BY 1, 2) SELECT device c0, max(n) c1, count(k) c2 FROM a WHERE n < 9 GROUP BY 1 ORDER BY 1", "",
			g.key, g.condition),
		some("SELECT $1 c0 FROM (SELECT * FROM logs WHERE $2 ORDER BY id LIMIT 200) WHERE $3", "", g.aggregate, g.condition, g.condition),
		some("SELECT id, $1($2$3) OVER w, lag(seq) OVER w, row_number() OVER w FROM logs WHERE $4 WINDOW w AS (PARTITION BY $5 ORDER BY ts $6) ORDER BY id $7",
			"SELECT id c0, $1($2$3) OVER w c1, lag(seq) OVER w c2, row_number() OVER w c3 FROM logs WHERE $4 WINDOW w AS (PARTITION BY $5 ORDER BY ts $6, id $6) ORDER BY id $7",
			g.of("lag", "lead"), g.value, g.of("", ", 2", ", 3, -1"), g.condition, g.of("device", "type, code"), g.of("ASC", "DESC"), limit),
		some("SELECT r.gw, count(*), avg(r.rssi) FROM logs, unnest(rx) AS r WHERE ($1) AND (r.rssi IS NULL OR r.rssi < -65) GROUP BY 1",
			"SELECT gw c0, count(*) c1, avg(rssi) c2 FROM (SELECT logs.*, value->>'gw' gw, value->>'rssi' rssi FROM logs, json_each(rx)) WHERE ($1) AND (rssi IS NULL OR rssi < -65) GROUP BY 1 ORDER BY 1",
			g.condition))
}
