package topic

import (
	"fmt"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, topic, want string }{
		{"site/{type}/{device}/log", "site/pump/p-7/log", "type=pump device=p-7 true"},
		{"site/{device}/log", "site/p-7/log/more", "false"},
		{"site/{device}/#", "site/p-7", "device=p-7 true"},
		{"$share/g/{device}/+", "p-7/", "device=p-7 true"},
		{"#", "$SYS/broker", "false"},
		{"$SYS/#", "$SYS/broker", "true"},
	} {
		p, err := Parse(c.pattern)
		var got string
		matched := err == nil && p.Match(c.topic, func(name, value string) { got += name + "=" + value + " " })
		if got += fmt.Sprint(matched); got != c.want {
			t.Errorf("%s on %s: got %s, %v; want %s", c.pattern, c.topic, got, err, c.want)
		}
	}
	for _, bad := range []string{"", "a/#/b", "a+", "pump-{device}", "{device", "{}", "{a}/{a}", "a\nb"} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestFiltersLeaveOutWhatIsCovered(t *testing.T) {
	var patterns []Pattern
	for _, text := range strings.Fields("a/{device}/log a/# b/{device} b/+ b/c $SYS/x +/x") {
		p, _ := Parse(text)
		patterns = append(patterns, p)
	}
	if got := strings.Join(Filters(patterns), " "); got != "a/# b/+ $SYS/x +/x" {
		t.Errorf("got %s", got)
	}
}
