package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

func (s *site) sourceStatus() (status api.Status) {
	s.must(json.Unmarshal([]byte(s.run("status", "-o", "json")), &status))
	return status
}

// killedMidStream sends some rounds of lines, and kills serve in each as soon as it has taken any.
func killedMidStream(s *site, rounds int, settings string, send func(round int, lines string)) {
	file := filepath.Join(s.TempDir(), "edgelog.toml")
	s.must(os.WriteFile(file, []byte(settings), 0o600))
	const each = 3000
	var sent string
	for round := range rounds {
		serve, _ := s.serve("--config", file)
		serve.says("source running")
		lines := numbered(fmt.Sprint("round ", round), each)
		sent += lines
		done := make(chan struct{})
		go func() { defer close(done); send(round, lines) }()
		s.eventually("this round's first records", func() bool { return s.sourceStatus().Records > int64(round*each) })
		serve.signal(syscall.SIGKILL)
		serve.exits(-1)
		<-done
	}
	serve, _ := s.serve("--config", file)
	s.eventually("every record", func() bool { return s.sourceStatus().Records >= int64(rounds*each) })
	serve.stop()
	sorted := func(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }
	s.sameLines(sorted(s.all()), sorted(sent))
}

func TestKillingServeLosesAndDoublesNothing(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, version := range []string{"5", "3.1.1"} {
		t.Run("MQTT "+version, func(t *testing.T) {
			t.Parallel()
			broker := testkit.StartMosquitto(t, "max_queued_messages 20000")
			killedMidStream(newSite(t), 3, fmt.Sprintf("[[sources.mqtt]]\nurl = '127.0.0.1:%s'\ntopics = ['a']\nversion = %q", broker.Port, version),
				func(_ int, lines string) { broker.PublishLines("a", lines) })
		})
	}
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		s, log := newSite(t), filepath.Join(t.TempDir(), "app.log")
		killedMidStream(s, 3, fmt.Sprintf("[[sources.file]]\npaths = [%q]", log), func(round int, lines string) {
			_ = os.Rename(log, fmt.Sprint(log, ".", round))
			s.must(os.WriteFile(log, []byte(lines), 0o600))
		})
	})
	t.Run("Kafka", func(t *testing.T) {
		t.Parallel()
		s := newSite(t)
		cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(3, "logs"))
		s.must(err)
		t.Cleanup(cluster.Close)
		producer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("logs"))
		s.must(err)
		defer producer.Close()
		// One round, since the group waits out each killed member.
		killedMidStream(s, 1, fmt.Sprintf("[[sources.kafka]]\nbrokers = %q\ntopics = ['logs']", cluster.ListenAddrs()), func(_ int, lines string) {
			for line := range strings.Lines(lines) {
				producer.Produce(t.Context(), kgo.StringRecord(line), nil)
			}
			s.must(producer.Flush(t.Context()))
		})
	})
}

func TestSourceFlagsStatusAndReload(t *testing.T) {
	t.Parallel()
	s, broker, folder := newSite(t), testkit.StartMosquitto(t), t.TempDir()
	settings, socket := filepath.Join(folder, "edgelog.toml"), filepath.Join(folder, "log")
	s.must(os.WriteFile(settings, nil, 0o600))
	serve, _ := s.serve("--config", settings, "--mqtt", "tcp://127.0.0.1:"+broker.Port, "--mqtt-topic", "site/{type}/{device}/log",
		"--mqtt-topic", "other", "--syslog", socket, "--syslog", "tcp://127.0.0.1:"+broker.Port)
	serve.says(`MQTT 5`)
	serve.says(`ERROR.*address already in use`)
	broker.Publish("site/pump/pump-7/log", "by MQTT")
	testkit.Run(t, "", "logger", "-u", socket, "by syslog")

	s.must(os.WriteFile(filepath.Join(folder, "app.log"), []byte("from a file\n"), 0o600))
	s.must(os.WriteFile(settings, []byte("[[sources.file]]\nname = 'apps'\npaths = ['*.log']"), 0o600))
	serve.signal(syscall.SIGHUP)
	serve.says("reloaded")
	broker.Publish("other", "after the reload")
	s.eventually("four records", func() bool { return s.sourceStatus().Records == 4 })
	status := s.run("status")
	for _, want := range []string{"running (MQTT 5)", "2 records", "file apps: running", "1 record, 1 file", ": retrying", "address already in use"} {
		if !strings.Contains(status, want) {
			t.Errorf("no %q in\n%s", want, status)
		}
	}
	serve.stop()
	s.sameLines(s.all("--device", "pump-7", "--type", "pump"), "by MQTT\n")
	if connections := strings.Count(serve.err.String(), "MQTT 5"); connections != 1 {
		t.Errorf("the unchanged source connected %d times", connections)
	}
	s.command("serve", "--mqtt", "tcp://127.0.0.1:"+broker.Port).start().exits(2)
}
