package logql_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/logql"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

// A sent is a record as the model knows it. Its labels include those of "| json".
type sent struct {
	time   time.Time
	line   string
	labels map[string]string
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// seeded fills two streams, in segments and in the head. The records are in order of time.
func seeded(t testing.TB, seed uint64, count int) (*store.Store, []sent) {
	db, err := store.Open(t.TempDir(), store.Options{ShortLived: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	r := rand.New(rand.NewPCG(seed, 0))
	var all []sent
	for batch := range 6 {
		stream := []string{"logs", "meters"}[batch%2]
		var body strings.Builder
		for range count {
			s := sent{time: epoch.Add(time.Duration(len(all)) * time.Second), labels: map[string]string{"stream": stream,
				"device": oneOf(r, "pump-1", "pump-2", "pump.3", "valve*"), "level": oneOf(r, "info", "warn", "error"), "temp": strconv.Itoa(r.IntN(9) - 2)}}
			extra := oneOf(r, ``, `,"type":"lock"`, `,"net":{"ip":"a"}`, `,"net_ip":"b"`, `,"errors":[]`, `,"timeout_ms":null`, `,"rx":[{"temp":77}]`)
			maps.Copy(s.labels, map[string]map[string]string{
				`,"type":"lock"`: {"type": "lock"}, `,"net":{"ip":"a"}`: {"net_ip": "a"}, `,"net_ip":"b"`: {"net_ip": "b"}}[extra])
			s.line = fmt.Sprintf(`{"ts":"%s","device":"%s","level":"%s","msg":"%s","temp":%s%s}`, s.time.Format(time.RFC3339), s.labels["device"],
				s.labels["level"], oneOf(r, "Timeout after 12 ms", "timeout", `one\nfoo`, `\u001b[0m said \"hi\"`, "电池 low", "300 \u212Aelvin", "id a4cf12ab9900"), s.labels["temp"], extra)
			all = append(all, s)
			body.WriteString(s.line + "\n")
		}
		if _, err := db.Append(t.Context(), strings.NewReader(body.String()), store.AppendOptions{Stream: stream}); err != nil {
			t.Fatal(err)
		}
		if batch == 3 && storetest.Seal(t, db) != nil {
			t.Fatal("cannot seal")
		}
	}
	return db, all
}

// randomSelection returns LogQL, and what it means.
func randomSelection(r *rand.Rand, all []sent) (text string, holds func(sent) bool) {
	var tests []func(sent) bool
	compare := func(name string, values ...string) string {
		operator, value := oneOf(r, "=", "=", "!=", "=~", "=~", "!~"), oneOf(r, values...)
		expression := regexp.MustCompile("^(?:" + value + ")$")
		tests = append(tests, func(s sent) bool {
			return (operator[len(operator)-1] == '~' && expression.MatchString(s.labels[name]) ||
				operator[len(operator)-1] == '=' && s.labels[name] == value) != (operator[0] == '!')
		})
		return name + operator + strconv.Quote(value)
	}
	switch r.IntN(5) {
	case 0:
		text = compare("device", "pump-1", "pump.*", `(pump-1|pump\.3)`, "valve*", "pump.3", "(pump-1)|(pump-2)")
	case 1:
		text = compare("level", "warn", "error|info", "e.+", "")
	case 2:
		text = compare("stream", "logs", "met.*", "logs|meters")
	case 3:
		text = compare("type", "lock", "", ".*", "lock|")
	}
	text = "{" + text + "}"
	for range r.IntN(3) {
		line := oneOf(r, all...).line
		from := r.IntN(len(line))
		needle := oneOf(r, strings.ToValidUTF8(line[from:min(len(line), from+r.IntN(12))], ""), "timeout", "errors", "nfoo", "001b", "kelvin", "TIMEOUT")
		expression := regexp.MustCompile("(?i)" + regexp.QuoteMeta(needle))
		switch r.IntN(5) {
		case 0:
			text += fmt.Sprintf(" != %q or `low`", needle)
			tests = append(tests, func(s sent) bool { return !strings.Contains(s.line, needle) && !strings.Contains(s.line, "low") })
		case 1:
			text += fmt.Sprintf(" |~ %q", expression)
			tests = append(tests, func(s sent) bool { return expression.MatchString(s.line) })
		default:
			text += fmt.Sprintf(" |= %q", needle)
			tests = append(tests, func(s sent) bool { return strings.Contains(s.line, needle) })
		}
	}
	text += " | json"
	switch r.IntN(4) {
	case 0:
		text += " | " + compare("net_ip", "a", "b", "", "a|b")
	case 1:
		text += ` | temp <= -1 or temp > 4 and stream = "logs"`
		tests = append(tests, func(s sent) bool {
			temp, _ := strconv.Atoi(s.labels["temp"])
			return temp <= -1 || temp > 4 && s.labels["stream"] == "logs"
		})
	}
	return text, func(s sent) bool {
		return !slices.ContainsFunc(tests, func(test func(sent) bool) bool { return !test(s) })
	}
}

func mustParse(t *testing.T, text string) logql.Query {
	t.Helper()
	q, err := logql.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return q
}

func TestLinesMatchTheModel(t *testing.T) {
	db, all := seeded(t, 2, 100)
	r := rand.New(rand.NewPCG(2, 2))
	for range 500 {
		text, holds := randomSelection(r, all)
		first, end, limit, forward := r.IntN(100), len(all)-1-r.IntN(100), oneOf(r, 1, 20, 1000), r.IntN(2) == 0
		matches := slices.DeleteFunc(slices.Clone(all[first:end]), func(s sent) bool { return !holds(s) })
		if count := min(limit, len(matches)); forward {
			matches = matches[:count]
		} else {
			matches = matches[len(matches)-count:]
		}
		var want, got []string
		for _, s := range matches {
			want = append(want, fmt.Sprint(s.time.UnixNano(), s.line, s.labels["stream"], s.labels["device"], s.labels["level"], s.labels["net_ip"]))
		}
		streams, warnings, err := mustParse(t, text).Logs.Lines(t.Context(), logql.Scope{Store: db, Start: all[first].time, End: all[end].time}, limit, forward)
		for _, s := range streams {
			for _, line := range s.Lines {
				got = append(got, fmt.Sprint(line.Time, line.Text, valueOf(s.Labels, "stream"), valueOf(s.Labels, "device"), valueOf(s.Labels, "level"), valueOf(s.Labels, "net_ip")))
			}
		}
		if slices.Sort(got); err != nil || warnings != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: got %d lines, %v, %v; want %d", text, len(got), warnings, err, len(want))
		}
	}
}

func TestMetricsMatchTheModel(t *testing.T) {
	db, all := seeded(t, 3, 100)
	r := rand.New(rand.NewPCG(3, 3))
	for range 400 {
		selection, holds := randomSelection(r, all)
		by, window, step := oneOf(r, "level", "device", "stream", "temp", "net_ip", "type"), oneOf(r, time.Second, time.Minute, time.Hour), oneOf(r, 7*time.Second, time.Minute)
		text := fmt.Sprintf(oneOf(r, "sum by (%s) (count_over_time(%s[%v]))", "sum(sum by (%s, level) (count_over_time(%s[%v])) * 1) by (%[1]s)"), by, selection, window)
		scope := logql.Scope{Store: db, Start: all[r.IntN(100)].time, End: all[500].time}
		want, got := map[string]float64{}, map[string]float64{}
		for _, s := range all {
			for at, isMatch := scope.Start, holds(s); isMatch && !at.After(scope.End); at = at.Add(step) {
				if !s.time.After(at) && s.time.After(at.Add(-window)) {
					want[s.labels[by]+" "+strconv.FormatInt(at.Unix(), 10)]++
				}
			}
		}
		answer, err := logql.Evaluate(t.Context(), mustParse(t, text).Metric, scope, step)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for _, series := range answer.Series {
			for point, value := range series.Values {
				if !math.IsNaN(value) {
					got[fmt.Sprint(valueOf(series.Labels, by), " ", answer.Grid.At(point).Unix())] = value
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("%s:\ngot  %.500s\nwant %.500s", text, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func valueOf(labels logql.Labels, name string) string {
	for _, label := range labels {
		if label.Name == name {
			return label.Value
		}
	}
	return ""
}
