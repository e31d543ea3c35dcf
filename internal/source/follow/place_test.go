package follow

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzPlace(f *testing.F) {
	f.Add((&position{owner: "apps", origin: "/a.log", path: "/a.log.1", inode: 7, checkpoint: checkpoint{offset: 3, sum: 1 << 63, context: "csv"}}).encode())
	f.Add((&position{checkpoint: checkpoint{offset: -1}}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := decodePosition("file/x", data)
		if err != nil {
			return
		}
		if again, err := decodePosition("file/x", p.encode()); err != nil || !reflect.DeepEqual(again, p) {
			t.Fatalf("%+v comes back as %+v, %v", p, again, err)
		}
		if found, _ := p.furthestIn(strings.NewReader("one\n"), 4); found.offset < 0 || found.offset > 4 {
			t.Fatalf("resumes at %d of 4 bytes", found.offset)
		}
	})
}

func TestRotatedNames(t *testing.T) {
	for name, want := range map[string]bool{
		"app.log.1": true, "app.log-20270102": true, "app.2027-01-02.log": true, "app-2027-01-02T10-00-00.000.log": true, "app.log.old": true,
		"app.log": false, "app-error.log": false, "app.log.1.gz": false, "app2.log": false,
	} {
		if isRotationOf("/l/app.log", "/l/"+name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}
