package capture

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func checkSame(t *testing.T, expression, line string) {
	e, err := Compile(expression)
	if err != nil {
		return
	}
	if got, want := e.Groups([]int{7, 7, 7}, []byte(line)), e.FindSubmatchIndex([]byte(line)); !slices.Equal(got, want) {
		t.Fatalf("%q in %.80q: got %v, want %v", expression, line, got, want)
	}
}

func randomExpression(rng *rand.Rand, depth int) (expression string) {
	pick := func(all ...string) string { return all[rng.IntN(len(all))] }
	for range 1 + rng.IntN(3) {
		atom := pick("a", "b", " ", "é", ".", `\w`, `\S`, "[^a]", "(?i:k)", "(?s:.)", "^", "$", "(?m:$)", `\b`, `\B`, `\x{fffd}`)
		if depth > 0 && rng.IntN(3) == 0 {
			atom = pick("(", "(?:") + randomExpression(rng, depth-1) + pick(")", "|)", "|"+randomExpression(rng, depth-1)+")")
		}
		expression += atom + pick("", "", "", "*", "+", "?", "*?", "+?", "{0}", "{1,2}")
	}
	return expression
}

func TestSameAsRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	characters := []string{"a", "a", "b", " ", "é", "K", "\u212a", "\n", "\xc3", "\xa9"}
	for range 10_000 {
		line := ""
		for range rng.IntN(10) {
			line += characters[rng.IntN(len(characters))]
		}
		checkSame(t, randomExpression(rng, 2), line)
	}
}

func TestExpressionsThatWouldTakeForEver(t *testing.T) {
	for _, expression := range []string{`^(a+)+b`, `(a|aa)*b`, `(a*)*$`, `(?:(a)|b)*`, `a*a*a*a*b`, `(a{1000})a{10}`} {
		checkSame(t, expression, strings.Repeat("a", 2000))
	}
}

func FuzzGroups(f *testing.F) {
	f.Add(`^(?P<time>\S+) (\w+?)(?:\[(\d+)\])?: (.*)$`, "10:00 é[7]: up")
	f.Fuzz(checkSame)
}
