package pick

import (
	"strings"
	"testing"
)

func FuzzTemplate(f *testing.F) {
	f.Add("{min} to { max } {{°C}}")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseTemplate(text)
		escaped := strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
		template, err := ParseTemplate(escaped + "{a.b}" + escaped)
		if err != nil {
			t.Fatal(err)
		}
		if got := template.Fill(strings.ToUpper); got != text+"A.B"+text {
			t.Errorf("got %q", got)
		}
	})
}
