package history

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func differences(spec Spec, old, now string) (all []string) {
	var c Change
	(&Log{Spec: spec}).describe(&c, "", gjson.Parse(old), gjson.Parse(now))
	for _, d := range c.Fields {
		all = append(all, fmt.Sprintf("%s:%s>%s", d.Field, d.Old, d.New))
	}
	return all
}

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		spec           Spec
		old, now, want string
	}{
		{Spec{}, `{"a":1,"b":{"c":2,"d":3}}`, `{"b":{"e":{"f":4},"c":2},"a":1.0}`, `b.e.f:>4 b.d:3>`},
		{Spec{}, `{"a":1,"b":null,"c":"1"}`, `{"a":null,"b":0,"c":1}`, `a:1>null b:null>0 c:"1">1`},
		{Spec{}, `{"id":9007199254740992}`, `{"id":9007199254740993}`, `id:9007199254740992>9007199254740993`},
		{Spec{}, `{"a":[1,2],"b":[1],"c":[1.0]}`, `{"a":[2,1],"b":[1,2],"c":[1]}`, `a:[1,2]>[2,1] b:[1]>[1,2]`},
		{Spec{}, `{"a":[{"x":1,"y":2}]}`, `{"a":[{"y":3,"x":1}]}`, `a[0].y:2>3`},
		{Spec{}, `{"a":5,"b":{"c":1}}`, `{"a":{"x":1},"b":{},"e":{}}`, `a:5> a.x:>1 b.c:1> e:>{}`},
		{Spec{}, `{"a":1}`, `"text"`, `a:1> value:>"text"`},
		{Spec{}, `null`, `{}`, ``},
		{Spec{Only: []string{"a"}}, `{"a":1}`, `"{\"pin\":1}"`, `a:1>`},
		{Spec{Only: []string{"a"}}, `[{"pin":1}]`, `{"a":1}`, `a:>1`},
		{Spec{}, `"1.0"`, `"1.1"`, `value:"1.0">"1.1"`},
		{Spec{Ignore: []string{"up", "net.*"}}, `{"up":1,"uptime":1,"net":{"a":1}}`, `{"up":2,"uptime":2,"net":{"a":2}}`, `uptime:1>2`},
		{Spec{Ignore: []string{"users.pin"}}, `{"users":[]}`, `{"users":[{"name":"a","pin":1}]}`, `users[0].name:>"a"`},
		{Spec{Only: []string{"a.b"}}, `{"a":1,"c":1}`, `{"a":{"b":[1],"c":2},"c":2}`, `a.b:>[1]`},
	} {
		if got := strings.Join(differences(c.spec, c.old, c.now), " "); got != c.want {
			t.Errorf("%s to %s: got %s; want %s", c.old, c.now, got, c.want)
		}
	}
}

func FuzzDifferences(f *testing.F) {
	f.Add(`{"a":{"pin":1},"b":[1,{"c":2}]}`, `{"a":[[{"pin":2,"x":1}]],"b":{}}`)
	f.Add(`{"a":[{"pin":1}]}`, `{"a":5}`)
	f.Fuzz(func(t *testing.T, old, now string) {
		// Records come out of the store with no white space.
		if !json.Valid([]byte(old)) || !json.Valid([]byte(now)) || strings.ContainsAny(old+now, " \t\r\n") {
			t.Skip()
		}
		if there, back := differences(Spec{}, old, now), differences(Spec{}, now, old); (len(there) == 0) != (len(back) == 0) {
			t.Errorf("one way %q, and back %q", there, back)
		}
		hidden := fmt.Sprintf(`{"a":[{"pin":"\u0001"},%s]}`, old)
		for _, d := range differences(Spec{Ignore: []string{"a.pin"}}, hidden, now) {
			if strings.Contains(d, `\u0001`) && !strings.Contains(old+now, `\u0001`) {
				t.Errorf("an ignored field shows in %s", d)
			}
		}
	})
}
