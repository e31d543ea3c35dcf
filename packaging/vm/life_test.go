//go:build linux

package vm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

const settingsFile = "/etc/edgelog/edgelog.toml"

var story = []struct {
	name string
	step func(*gateway)
}{
	{"boot Debian", (*gateway).boot},
	{"install 0.1.0", (*gateway).install},
	{"take records and upload them", (*gateway).takeRecordsAndUpload},
	{"upgrade to this build", (*gateway).upgrade},
	{"follow the journal", (*gateway).followJournal},
	{"alert and forward", (*gateway).alertAndForward},
	{"join a hub", (*gateway).joinHub},
	{"lose the uplink", (*gateway).loseUplink},
	{"live in 1970", func(g *gateway) { g.liveIn(1970) }},
	{"live in 2036", func(g *gateway) { g.liveIn(2036) }},
	{"lose power while taking records", (*gateway).losePowerWhileTaking},
	{"lose power while uploading, and wake with no clock", (*gateway).losePowerWhileUploading},
	{"account for every record", (*gateway).account},
}

// TestLife tells the story once on each file system. EDGELOG_TEST_VM_ARCH=arm64 chooses that processor.
func TestLife(t *testing.T) {
	testkit.Long(t)
	arch := cmp.Or(os.Getenv("EDGELOG_TEST_VM_ARCH"), "amd64")
	board, known := boards[arch]
	if !known {
		t.Fatalf("EDGELOG_TEST_VM_ARCH is %q: use amd64 or arm64", arch)
	}
	for _, program := range []string{board.qemu, "qemu-img", "socat", "mmdebstrap", "depmod", "cpio", "systemctl", "mkfs.f2fs", "mosquitto", "mosquitto_pub"} {
		testkit.Program(t, program)
	}
	system, packages, program := buildSystem(t, arch), buildPackages(t, arch), testkit.Edgelog(t)

	for _, fileSystem := range []string{"ext4", "f2fs"} {
		t.Run(fileSystem, func(t *testing.T) {
			g := newGateway(&machine{t: t, arch: arch, fileSystem: fileSystem, system: system, packages: packages}, program)
			defer g.finish()
			for _, chapter := range story {
				start := time.Now()
				chapter.step(g)
				t.Logf("%s: %s", chapter.name, time.Since(start).Round(time.Second))
			}
			t.Logf("%d records; the service's peak resident memory was %.1f MiB", len(g.sent.messages), float64(g.peakKiB)/1024)
		})
	}
}

// A gateway is the machine, the servers around it, and what the story has done to it so far.
type gateway struct {
	*machine
	broker           *testkit.Mosquitto
	bucket           *bucket
	hub              *hub
	central, webhook *receiver

	sent           ledger
	firstUnseen    int      // in the ledger, the first record that awaitStored has not seen
	firstToForward int      // the ledger's length when forwarding began
	alarms         []string // the messages that must raise an alert
	peakKiB        int
}

func newGateway(m *machine, program string) *gateway {
	t := m.t
	g := &gateway{machine: m, bucket: startBucket(t), central: startReceiver(t), webhook: startReceiver(t)}
	g.broker = testkit.StartMosquitto(t, "max_queued_messages 100000")
	g.hub = startHub(t, program, g.bucket)
	m.folder, m.httpPort, m.syslogPort = t.TempDir(), testkit.FreePort(t), testkit.FreePort(t)
	m.sitePorts = []string{g.broker.Port}
	m.farPorts = []string{g.bucket.port, g.hub.port, g.central.port, g.webhook.port}
	return g
}

func (g *gateway) finish() {
	defer g.cutPower()
	if g.t.Failed() && g.qemu != nil {
		report, _ := g.try("journalctl --no-pager -n 80 -u edgelog; edgelog status")
		g.t.Logf("the service's log and status:\n%s", report)
	}
}

func (g *gateway) boot() {
	g.makeDisks()
	g.powerOn(time.Now())
	g.run("grep -q ' /var/lib/edgelog " + g.fileSystem + " ' /proc/mounts")
	g.t.Log(g.run("uname -srm; systemctl --version | head -n 1; grep MemTotal /proc/meminfo"))
}

// install follows the manual of 0.1.0.
func (g *gateway) install() {
	g.installPackage("old.deb")
	g.appendTo("/etc/edgelog/token", token)
	g.appendTo("/etc/edgelog/keys", g.bucket.keysFile())
	g.appendTo(settingsFile, `
		gateway    = "plant-7"
		listen     = ":9480"
		token_file = "token"
		[[sources.syslog]]
		listen = ":514"
		[[sources.mqtt]]
		url    = "tcp://`+siteHost+`:`+g.broker.Port+`"
		topics = ["site/{type}/{device}/log"]
		[cold.default]
		url       = "`+strings.Replace(g.bucket.url, "127.0.0.1", uplinkHost, 1)+`"
		keys_file = "keys"`)
	g.run("cd /etc/edgelog; chgrp edgelog token keys; chmod 640 token keys; systemctl restart edgelog")
	g.awaitStatus(`(?s)(mqtt|syslog)[^\n]*running.*(mqtt|syslog)[^\n]*running`)
}

// installPackage overrides dpkg's check of dependencies, because the image's packages are unpacked but not in its list.
func (g *gateway) installPackage(name string) {
	g.run("mount -r /dev/vdc /mnt; dpkg --force-depends --force-confold --install /mnt/" + name + "; umount /mnt; sync")
	g.run("systemctl is-enabled edgelog; systemctl is-active edgelog")
}

func (g *gateway) takeRecordsAndUpload() {
	g.sendHTTP(20_000)
	g.sendMQTT(500)
	g.sendSyslog(200)
	g.awaitStored()
	g.run("edgelog flush --older-than 0s")
	g.run(`edgelog status -o json | grep -E '"hot_segments": ?0'`)
}

// upgrade finds records in the bucket, in the old release's log, and on their way from the broker.
func (g *gateway) upgrade() {
	g.sendHTTP(1000)
	g.inspectService()
	g.t.Logf("0.1.0 had a peak of %.1f MiB", float64(g.peakKiB)/1024)
	g.peakKiB = 0
	g.sendMQTT(500)
	g.installPackage("new.deb")
	g.run("cmp /usr/bin/edgelog /proc/$(systemctl show -P MainPID edgelog)/exe")
	g.sendHTTP(40_000)
	g.awaitStored()
}

func (g *gateway) followJournal() {
	g.sendJournal(50) // what the journal already holds is read too
	g.configure("[[sources.journal]]")
	g.sendJournal(50)
	g.awaitStored()
}

func (g *gateway) alertAndForward() {
	g.firstToForward = len(g.sent.messages)
	g.configure(`
		[alerts.freezer]
		match = "level >= 'error' AND device LIKE 'freezer-%'"
		[notify.ops]
		url = "http://` + uplinkHost + `:` + g.webhook.port + `/"
		[forward.central]
		url    = "http://` + uplinkHost + `:` + g.central.port + `/"
		format = "json"`)
	g.awaitStatus(`central: running`)
	g.work()
	g.awaitDelivered()
}

func (g *gateway) joinHub() {
	invitation, err := g.hub.ask("hub", "invite", "plant-7")
	testkit.Check(g.t, err)
	g.appendTo("/etc/edgelog/invite", invitation)
	g.appendTo("/etc/edgelog/hub.pem", string(g.hub.certificate))
	g.configure(`
		[hub]
		url         = "https://` + uplinkHost + `:` + g.hub.port + `"
		invite_file = "invite"
		ca_file     = "hub.pem"`)
	g.awaitStatus(`Hub .*connected`)
	g.awaitHubHasAll()
}

// loseUplink also restarts the service, which must not need the uplink for that.
func (g *gateway) loseUplink() {
	g.run("busybox ip link set eth1 down")
	g.work()
	if output, ok := g.try("edgelog flush --older-than 0s"); ok {
		g.t.Fatalf("a flush succeeded with no uplink: %s", output)
	}
	g.restartService()
	g.work()
	g.run("busybox ip link set eth1 up")
	g.awaitDelivered()
	g.awaitHubHasAll()
}

// liveIn sets the clock under the running service, restarts it there, and puts the clock right under it again.
func (g *gateway) liveIn(year int) {
	g.setClock(time.Date(year, time.January, 2, 0, 0, 0, 0, time.UTC))
	g.work()
	g.restartService()
	g.work()
	g.awaitDelivered()
	g.setClock(time.Now())
	g.work()
}

// losePowerWhileTaking cuts the power just after an acknowledgement, with more records on their way by HTTP, MQTT and the journal.
func (g *gateway) losePowerWhileTaking() {
	g.inspectService()
	g.sendJournal(50)
	g.run("echo synced | dd of=/dev/vdd bs=4k seek=1000 oflag=direct conv=sync,fsync; echo unsynced | dd of=/dev/vdd bs=4k seek=1001 oflag=direct conv=sync")
	for range 10 {
		g.sendMQTT(200)
		g.sendHTTP(100)
	}
	unsure := g.sent.next("http", 2000)
	lines, failed := readings(unsure), make(chan error)
	go func() { failed <- g.post(unsure[0], lines) }()
	g.sendMQTT(200)
	g.sendAlarm()
	g.cutPower()
	err := <-failed

	g.sendMQTT(200)
	g.powerOn(time.Now())
	if left := g.run(`dd if=/dev/vdd bs=4k skip=1000 count=2 status=none | tr -d '\0'`); left != "synced" {
		g.t.Fatalf("a power cut must keep the synced block and lose the other, but it left %q", left)
	}
	if err != nil { // as any sender does that got no answer
		testkit.Check(g.t, g.post(unsure[0], lines))
	}
	g.awaitStored()
}

// losePowerWhileUploading cuts the power as the bucket takes an object. The gateway wakes as a board with no clock battery does,
// and gets the time only later.
func (g *gateway) losePowerWhileUploading() {
	g.work()
	g.inspectService()
	before := g.bucket.uploads.Load()
	g.sendMQTT(200)
	g.run("edgelog flush --older-than 0s >/dev/null 2>&1 &")
	testkit.Eventually(g.t, "an upload", func() bool { return g.bucket.uploads.Load() > before })
	g.cutPower()

	g.powerOn(time.Unix(0, 0))
	g.work()
	g.setClock(time.Now())
	g.work()
}

func (g *gateway) account() {
	g.awaitDelivered()
	g.run("edgelog flush --older-than 0s; edgelog check --cold-data")
	lost, doubled := compare(g.run(`edgelog sql -o csv "`+listMessages+`"`), g.sent.messages)
	testkit.Check(g.t, errors.Join(blame("the gateway lacks", lost), blame("the gateway has doubled", doubled)))
	g.awaitHubHasAll()
	g.inspectService()
	g.t.Log(g.run("edgelog status"))
	g.run("systemctl stop edgelog; test $(systemctl show -P Result edgelog) = success")
}

// work sends records by every way in. Syslog has no acknowledgement, but the alarm's sync covers all that was stored before it.
func (g *gateway) work() {
	g.t.Helper()
	g.sendHTTP(200)
	g.sendMQTT(200)
	g.sendJournal(20)
	g.sendSyslog(50)
	g.awaitStored()
	g.sendAlarm()
}

func (g *gateway) configure(tables string) {
	g.t.Helper()
	g.appendTo(settingsFile, tables)
	g.run("systemctl reload edgelog")
}

func (g *gateway) restartService() {
	g.inspectService()
	g.run("systemctl restart edgelog")
}

func (g *gateway) setClock(to time.Time) { g.run(fmt.Sprintf("date -s @%d", to.Unix())) }

// inspectService notes the peak memory of the service's process, and fails if systemd has had to restart it.
func (g *gateway) inspectService() {
	g.t.Helper()
	g.run("test $(systemctl show -P NRestarts edgelog) = 0")
	peak := g.run("grep VmHWM /proc/$(systemctl show -P MainPID edgelog)/status")
	g.peakKiB = max(g.peakKiB, testkit.Must(strconv.Atoi(strings.Fields(peak)[1])))
}

func (g *gateway) awaitStatus(pattern string) {
	g.t.Helper()
	await(g.t, func() error {
		if status, _ := g.try("edgelog status"); !regexp.MustCompile(pattern).MatchString(status) {
			return fmt.Errorf("the status does not match %s:\n%s", pattern, status)
		}
		return nil
	})
}

// awaitStored waits until the gateway has, once each, the records that were sent since the last such wait.
// Older ones may be in a bucket that is out of reach, so it takes an incomplete answer.
func (g *gateway) awaitStored() {
	g.t.Helper()
	wanted := g.sent.messages[g.firstUnseen:]
	await(g.t, func() error {
		answer, _ := g.try(`edgelog sql -o csv "` + listMessages + ` AND split_part(msg, '-', 2)::bigint >= ` + strings.Split(wanted[0], "-")[1] + `"`)
		lost, doubled := compare(answer, wanted)
		testkit.Check(g.t, blame("the gateway has doubled", doubled))
		if len(lost) > 0 {
			return fmt.Errorf("%w; its answer ends: %s", blame("the gateway lacks", lost), answer[max(len(answer)-300, 0):])
		}
		return nil
	})
	g.firstUnseen = len(g.sent.messages)
}

// awaitDelivered waits for the forwarder and the notifier, which promise each record at least once.
func (g *gateway) awaitDelivered() {
	g.t.Helper()
	await(g.t, func() error {
		unforwarded, _ := compare(g.central.bodies.String(), g.sent.messages[g.firstToForward:])
		unreported, _ := compare(g.webhook.bodies.String(), g.alarms)
		return errors.Join(blame("the forwarder has not sent", unforwarded), blame("no alert came for", unreported))
	})
}

// awaitHubHasAll waits for a complete answer from the hub, which joins the bucket's records with the gateway's.
func (g *gateway) awaitHubHasAll() {
	g.t.Helper()
	var answer string
	await(g.t, func() (err error) {
		answer, err = g.hub.ask("sql", "--gateway-wait", "2min", "-o", "csv", listMessages)
		return err
	})
	lost, doubled := compare(answer, g.sent.messages)
	testkit.Check(g.t, errors.Join(blame("the hub lacks", lost), blame("the hub has doubled", doubled)))
}
