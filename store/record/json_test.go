package record_test

import (
	"strings"
	"testing"

	"edgelog/store/record"
)

func TestEveryByteIsQuotedAlikeWhereverItStands(t *testing.T) {
	for c := range 256 {
		own := string([]byte{byte(c)})
		alone := record.AppendQuoted(nil, own)
		for at := range 17 {
			before, after := strings.Repeat("a", at), strings.Repeat("~", 17-at)
			want := `"` + before + string(alone[1:len(alone)-1]) + after + `"`
			if got := record.AppendQuoted(nil, before+own+after); string(got) != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
}
