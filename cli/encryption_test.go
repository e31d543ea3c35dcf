package cli_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"edgelog/internal/testkit"
)

func TestHubReadsAnEncryptedBucket(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	bucket, key := "file://"+filepath.Join(t.TempDir(), "bucket"), filepath.Join(t.TempDir(), "recovery.key")
	h := startHub(t, bucket)
	recipient := strings.TrimSpace(h.run("keygen", "--output", key))
	g := h.invite("plant", 0, "").start()
	h.awaitGateways(1)

	g.configure("", fmt.Sprintf("[cold.default]\nurl = '%s'\nencrypt_to = ['%s']", bucket, recipient))
	g.service.signal(syscall.SIGHUP)
	g.service.says("reloaded the settings")
	g.ingest(numbered("pump", 5)).exits(0)
	g.run("flush", "--older-than", "0s")
	g.has(g.run("status", "-o", "json"), `"encrypted_objects":2`)

	h.ask("query", "-o", "raw").fails(3, "no key here opens it")
	h.ask("query", "--identity", key).fails(2, "not sent to a server")
	h.hub.stop()
	h.args = append(h.args, "--identity", key)
	h.startHub()
	h.awaitGateways(1)
	h.sameLines(h.ask("query", "-o", "raw", "--forward").exits(0), numbered("pump", 5))

	// A running serve gets the old gateway's keys through its socket.
	heir := newSite(t)
	heir.serve()
	heir.run("restore", "--cold", bucket, "--gateway", "plant", "--identity", key)
	heir.sameLines(heir.all(), numbered("pump", 5))
	heir.has(heir.all("--stream", "_audit"), `"action":"restore"`, "of gateway plant")
}

func TestAudit(t *testing.T) {
	t.Parallel()
	h := startHub(t, "")
	g := h.invite("plant", 0, "").start()
	h.awaitGateways(1)
	g.ingest(`{"device":"lock-1","msg":"password hunter2"}` + "\n" + `{"device":"lock-2","msg":"opened"}` + "\n").exits(0)

	h.ask("compact", "--gateway", "plant").fails(1, "admin right")
	g.configure("", `rights = ["read", "admin"]`)
	g.service.signal(syscall.SIGHUP)
	g.service.says("reloaded the settings")
	g.configure("", "rights = 7")
	g.service.signal(syscall.SIGHUP)
	g.service.says("keeping the old settings")
	g.configure("", `rights = ["read", "admin"]`)
	h.awaitGateways(1)
	h.ask("status", "--gateway", "plant").Wait() //nolint:errcheck // it fails for the rejected settings
	h.ask("delete", "--gateway", "*", "--device", "lock-1", "hunter2", "--yes").exits(0)
	g.run("check")
	g.run("check", "--repair")
	request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+h.address+"/api/v1/query", nil))
	request.Header.Set("Authorization", "Bearer a-wrong-token")
	h.must(testkit.Must(http.DefaultClient.Do(request)).Body.Close())

	const summary = "SELECT action, who, result FROM _audit ORDER BY ts"
	g.has(g.run("sql", "-o", "csv", summary), "compact,hub,refused\nreload,a signal,done\nreload,a signal,failed\nstatus,hub,done\n",
		"delete,hub,done\nrepair,a user of the data folder,done\n")
	h.run("hub", "revoke", "plant")
	h.hub.stop()
	h.has(h.run("sql", "-o", "csv", summary), "hub/invite,a user of the data folder,done\ncompact,token owner,refused\n",
		"delete,token owner,done\nquery,an unknown token,refused\nhub/revoke,a user of the data folder,done\n")
	for _, s := range []*site{g.site, h.site} {
		trail := s.all("--stream", "_audit")
		s.has(trail, "device=sha256:")
		if strings.Contains(trail, "lock-1") || strings.Contains(trail, "hunter2") || strings.Contains(trail, "a-wrong-token") {
			t.Errorf("the audit keeps what it should not:\n%s", trail)
		}
	}
}
