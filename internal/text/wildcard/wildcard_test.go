package wildcard

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestAgainstRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(parts ...string) (text string) {
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	starAsRegexp := strings.NewReplacer("*", ".*")
	likeAsRegexp := strings.NewReplacer("!%", "%", "!_", "_", "%", ".*", "_", ".", "*", `\*`)
	for range 2000 {
		star, like := some("a", "é", "*", "*", "_"), some("a", "é", "%", "%", "_", "*", "!%", "!_")
		for expression, p := range map[string]Pattern{starAsRegexp.Replace(star): Star(star), likeAsRegexp.Replace(like): Like(like, "!")} {
			model := regexp.MustCompile("^" + expression + "$")
			for range 10 {
				if text := some("a", "a", "é", "_", "%", "*"); p.Matches([]byte(text)) != model.MatchString(text) {
					t.Fatalf("%q and %s disagree on %q", p.pieces, model, text)
				}
			}
		}
	}
}

func TestStarTakesAnInvalidByteAsItIs(t *testing.T) {
	if p := Star("a\xff*"); p.Matches([]byte("abc")) || !p.Matches([]byte("a\xffc")) {
		t.Error("the byte was taken for a wildcard")
	}
}
