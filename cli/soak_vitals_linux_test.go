package cli_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

const budgetKiB = 64 << 10

type vitals struct {
	residentKiB, goroutines, descriptors int
	stored                               int // descriptors of segments and cached objects, which come and go by the dozen
}

func (v vitals) String() string {
	return fmt.Sprintf("%.1f MiB, %d goroutines, %d descriptors and %d of stored data", float64(v.residentKiB)/1024, v.goroutines, v.descriptors, v.stored)
}

// underRaceDetector means that figures of memory and CPU are mostly the detector's.
func underRaceDetector() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// figure finds the number after a name that starts a line.
func figure(text []byte, name string) int {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `:?\s+(\S+)`).FindSubmatch(text)
	if match == nil {
		panic("no figure named " + name)
	}
	n, _ := strconv.ParseFloat(string(match[1]), 64)
	return int(n)
}

func (p *process) proc(file string) []byte {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.Process.Pid, file))
	p.site.must(err)
	return text
}

// cpu is exact to a hundredth of a second.
func (p *process) cpu() time.Duration {
	fields := strings.Fields(string(p.proc("stat")))
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return time.Duration(user+system) * 10 * time.Millisecond
}

func (k *soak) vitals() vitals {
	v := vitals{residentKiB: figure(k.server.proc("status"), "VmRSS"), goroutines: figure(k.ask(http.MethodGet, "/metrics"), "go_goroutines")}
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", k.server.Process.Pid))
	for _, link := range links {
		if path, _ := os.Readlink(link); strings.HasPrefix(path, k.data+"/segments/") || strings.HasPrefix(path, k.data+"/cache/") {
			v.stored++
		} else {
			v.descriptors++
		}
	}
	return v
}

func medians(samples []vitals) vitals {
	median := func(of func(vitals) int) int {
		var values []int
		for _, v := range samples {
			values = append(values, of(v))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return vitals{median(func(v vitals) int { return v.residentKiB }), median(func(v vitals) int { return v.goroutines }),
		median(func(v vitals) int { return v.descriptors }), median(func(v vitals) int { return v.stored })}
}

// staysFlat compares the last quarter with the second, since the first fills pools and caches.
func (k *soak) staysFlat(samples []vitals) {
	quarter := len(samples) / 4
	early, late, peak := medians(samples[quarter:2*quarter]), medians(samples[3*quarter:]), figure(k.server.proc("status"), "VmHWM")
	k.Logf("second quarter: %v; last quarter: %v; peak %.1f MiB; %v of CPU", early, late, float64(peak)/1024, k.server.cpu())
	if peak > budgetKiB && !underRaceDetector() {
		k.Errorf("the peak is over %d MiB", budgetKiB>>10)
	}
	const enough = 60 // samples: ten cycles
	if len(samples) >= enough && (late.residentKiB > early.residentKiB+6<<10 || late.goroutines > early.goroutines+10 || late.descriptors > early.descriptors+10) {
		k.Error("the process grows")
	}
}

// files changes with any write to the data folder.
func (k *soak) files() (list string) {
	_ = filepath.Walk(k.data, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			list += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return nil
	})
	return list
}

// comesToRest lets the work that is due finish, and then wants the process as it was when fresh.
func (k *soak) comesToRest(fresh vitals, long bool) {
	k.run("flush", "--older-than", "0s")
	for began := time.Now(); ; time.Sleep(k.cycle / 10) {
		metrics := k.ask(http.MethodGet, "/metrics")
		expired := figure(metrics, `edgelog_removed_records_total{reason="expired"}`)
		if expired == int(k.senders[2].offered.Load()) && figure(metrics, "edgelog_delete_backlog_objects") == 0 {
			k.count("expired records", expired)
			k.count("uploads", figure(metrics, `edgelog_cold_requests_total{kind="put"}`))
			k.count("downloads", figure(metrics, `edgelog_cold_requests_total{kind="get"}`))
			break
		} else if time.Since(began) > 2*k.cycle+hangTime {
			k.Fatalf("%d of %d records have expired:\n%s", expired, k.senders[2].offered.Load(), k.run("status"))
		}
	}
	http.DefaultClient.CloseIdleConnections()
	if !long {
		return // idle connections and rotated files are kept for longer than this test may take
	}
	const idleKiB, watch = 22 << 10, 30 * time.Second
	for began := time.Now(); ; {
		files, cpu := k.files(), k.server.cpu()
		time.Sleep(watch)
		wrote, spent := k.files() != files, k.server.cpu()-cpu
		resident := figure(k.server.proc("status"), "VmRSS")
		k.Logf("idle for %v: %.1f MiB, %v of CPU, wrote: %v", time.Since(began).Round(time.Second), float64(resident)/1024, spent, wrote)
		if !wrote && spent <= watch/1000 && resident <= idleKiB {
			break
		} else if time.Since(began) > 3*time.Minute {
			k.Errorf("the process does not come to rest:\n%s", k.server.proc("status"))
			break
		}
	}
	// Each of the three rotated files is still followed, and the bucket's connections may be open.
	if rested := k.vitals(); rested.goroutines > fresh.goroutines+10 || rested.descriptors+rested.stored > fresh.descriptors+10 {
		k.Errorf("fresh: %v; at rest: %v", fresh, rested)
	} else {
		k.Logf("fresh: %v; at rest: %v", fresh, rested)
	}
}
