package topic

import (
	"fmt"
	"slices"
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

func TestASharedFilterCoversOnlyItsOwnGroup(t *testing.T) {
	var patterns []Pattern
	for _, text := range strings.Fields("$share/g/a/# a/alarm $share/g/a/b $share/h/a/c") {
		p, _ := Parse(text)
		patterns = append(patterns, p)
	}
	if got := strings.Join(Filters(patterns), " "); got != "$share/g/a/# a/alarm $share/h/a/c" {
		t.Errorf("got %s", got)
	}
}

// FuzzMatch demands that a pattern fits the topics that its filter does, and that a name gives a whole level.
func FuzzMatch(f *testing.F) {
	f.Add("$share/g/{a}/+/#", "x/y/z")
	f.Fuzz(func(t *testing.T, text, topic string) {
		p, err := Parse(text)
		if err != nil {
			return
		}
		matched := p.Match(topic, func(name, value string) {
			if !slices.Contains(strings.Split(topic, "/"), value) {
				t.Errorf("{%s} is %q", name, value)
			}
		})
		if plain, err := Parse(p.Filter); err != nil || plain.Match(topic, nil) != matched {
			t.Errorf("the filter %q differs: %v", p.Filter, err)
		}
	})
}
