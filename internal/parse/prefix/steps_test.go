package prefix

import "testing"

func TestEveryStepFitsItsTables(t *testing.T) {
	var visit func(s *step, values int)
	visit = func(s *step, values int) {
		if s.class > endClass {
			values++
		}
		if len(s.next) > 64 || values > len(Match{}.values) || s.Key >= Keys {
			t.Fatalf("%d steps follow %+v, after %d values", len(s.next), s.token, values)
		}
		for _, next := range s.next {
			visit(next, values)
		}
	}
	visit(forms(), 0)
}
