// Package age_test measures folders that are years old, or that have a million devices. It runs only with EDGELOG_LONG=1.
package age_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

const (
	mib          = 1 << 20
	fleetDevices = 4000
	week         = 7 * 24
	fiveYears    = 5 * 365 * 24
)

// A site is a data folder and its tier.
type site struct {
	*testing.T
	program, data, tier string
	db                  *store.Store
	random              *rand.Rand
	models              []model
	now                 time.Time // of the next records
}

func newSite(t *testing.T) *site {
	testkit.Long(t)
	dir := t.TempDir()
	return &site{T: t, program: testkit.Edgelog(t), data: filepath.Join(dir, "data"), tier: "file://" + filepath.Join(dir, "tier"),
		random: rand.New(rand.NewPCG(1, 2)), now: time.Now().Add(-100 * time.Hour)}
}

func (s *site) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

// with opens the folder in this process for the length of a call.
func (s *site) with(do func()) {
	s.open()
	do()
	s.must(s.db.Close())
}

func (s *site) open() {
	var err error
	s.db, err = store.Open(s.data, store.Options{Cold: s.tier, Gateway: "plant", ShortLived: true})
	s.must(err)
}

func deviceID(number int) string { return fmt.Sprintf("70b3d57e%08x", uint32(number)*2654435761) }

// send appends an hour's readings of some devices, one in a hundred of which is silent.
func (s *site) send(first, end int) {
	var body bytes.Buffer
	for n := first; n < end; n++ {
		if end-first == fleetDevices && s.random.IntN(100) == 0 {
			continue
		}
		fmt.Fprintf(&body, `{"ts":%d,"device":%q,"type":"meter","level":"info","msg":"reading","temp":%.1f,"rssi":%d,"battery":%d}`+"\n",
			s.now.UnixMilli()+s.random.Int64N(3_600_000), deviceID(n), 15+10*s.random.Float64(), -s.random.IntN(120), s.random.IntN(100))
	}
	_, err := s.db.Append(s.Context(), &body, store.AppendOptions{})
	s.must(err)
}

func (s *site) flush() {
	_, err := s.db.Flush(s.Context(), store.FlushOptions{OlderThan: new(time.Duration)})
	s.must(err)
}

// uploadCost is the mean of some hourly uploads: from sealing the records to dropping their file.
func (s *site) uploadCost(uploads int) (cpu time.Duration, written int64) {
	for range uploads {
		s.send(0, fleetDevices)
		s.now = s.now.Add(time.Hour)
		cpuBefore, writtenBefore := s.spent()
		s.flush()
		cpuAfter, writtenAfter := s.spent()
		cpu, written = cpu+cpuAfter-cpuBefore, written+writtenAfter-writtenBefore
	}
	return cpu / time.Duration(uploads), written / int64(uploads)
}

func (s *site) spent() (cpu time.Duration, written int64) {
	var usage syscall.Rusage
	s.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	counts, err := os.ReadFile("/proc/self/io")
	s.must(err)
	_, after, _ := strings.Cut(string(counts), "wchar:")
	_, err = fmt.Sscan(after, &written)
	s.must(err)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), written
}

// A model is a real segment.
type model struct {
	*manifest.Segment
	devices directory
}

type directory segment.Directory

func (d directory) Devices() (segment.Directory, error) { return segment.Directory(d), nil }

// age gives the folder that many segments, by entering earlier hours that are like its real ones. Their objects do not exist.
func (s *site) age(segments int) {
	s.must(s.db.Close())
	defer s.open()
	db, err := parts.Open(s.data, parts.Options{})
	s.must(err)
	defer func() { s.must(db.Close()) }()
	m := db.Folder.Manifest
	v, oldest := m.Current(), int64(math.MaxInt64)
	for _, chunk := range v.Chunks() {
		oldest = min(oldest, chunk.Oldest)
	}
	if s.models == nil {
		s.must(db.Reader.Holdings(s.Context(), "", func(seg *manifest.Segment) {
			object, err := db.Reader.OpenObject(s.Context(), *seg.Object)
			s.must(err)
			defer object.Close()
			devices, err := object.Devices()
			s.must(err)
			s.models = append(s.models, model{seg, directory(devices)})
		}))
	}
	one := segment.DirectoryWriter{Packer: new(pack.Packer)}
	one.Add(&segment.Device{ID: []byte(deviceID(7)), Records: 1})
	oneDevice := directory(one.Finish())

	for missing := segments - v.Len(); missing > 0; {
		var entries manifest.ColdEntries
		for range min(missing, 1024) {
			start := oldest - int64(missing)*int64(time.Hour) + s.random.Int64N(1000)*1e6
			like := s.models[s.random.IntN(len(s.models))]
			// Past that many, most bring only one device. That is far quicker, and makes the directories no smaller.
			if missing--; segments > 3000 && missing%64 != 0 {
				like.devices = oneDevice
			}
			s.must(entries.Add(s.imitate(like.Segment, start), time.Duration(start).Truncate(segment.MaxGap), like.devices))
		}
		s.must(m.Apply(s.Context(), func(e *manifest.Edit) error {
			e.PutCold(&entries, func(*manifest.Segment) bool { return true })
			return nil
		}))
	}
}

// imitate varies all that would vary, since the catalog compresses its entries.
func (s *site) imitate(model *manifest.Segment, start int64) *manifest.Segment {
	seg, object := *model, *model.Object
	seg.ID, seg.Head, seg.Arrived = segment.ID(s.random.Uint64()), 1, time.Duration(s.random.Int64N(int64(model.Arrived)+1))
	seg.Oldest, seg.Newest = start, start+int64(time.Hour)-s.random.Int64N(1000)*1e6
	seg.Records, seg.Bytes = seg.Records+s.random.Int64N(50), seg.Bytes+s.random.Int64N(2000)
	stamp := func(at int64) string { return time.Unix(0, at).UTC().Format("20060102T150405Z") }
	object.Name = fmt.Sprintf("plant/logs/%s-%s-279c498c%08x", stamp(seg.Newest), stamp(seg.Oldest), s.random.Uint32())
	object.Size, seg.Object = seg.Bytes+object.Index+s.random.Int64N(50), &object

	parts := model.Makeup.Breakdown()
	for _, name := range slices.Sorted(maps.Keys(parts.Fields)) {
		parts.Fields[name] = parts.Fields[name].Plus(segment.Amount{Records: seg.Records - model.Records, Bytes: s.random.Int64N(200), Raw: s.random.Int64N(2000)})
	}
	parts.Days = map[int64]segment.Amount{start / int64(24*time.Hour): parts.Total}
	seg.Makeup = parts.Pack()
	return &seg
}

// A child's peak memory starts at its parent's. So commands are run by a fresh copy of this program, which reports on them.
func TestMain(m *testing.M) {
	program := os.Getenv("MEASURED_PROGRAM")
	if program == "" {
		os.Exit(m.Run())
	}
	cmd := exec.Command(program, os.Args[1:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	state := cmd.ProcessState
	fmt.Println(state.ExitCode(), state.SysUsage().(*syscall.Rusage).Maxrss, (state.UserTime() + state.SystemTime()).Seconds())
}

// command runs the real program, and fails if it takes more memory than that.
func (s *site) command(mostMiB float64, args ...string) {
	self, err := os.Executable()
	s.must(err)
	var messages bytes.Buffer
	cmd := exec.Command(self, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "MEASURED_PROGRAM="+s.program, "EDGELOG_DATA="+s.data, "EDGELOG_GATEWAY=plant"), &messages
	report, err := cmd.Output()
	s.must(err)
	var code int
	var kib, seconds float64
	_, err = fmt.Sscan(string(report), &code, &kib, &seconds)
	s.must(err)
	s.Logf("%5.1f MiB, %5.2f s of CPU, exit %d: edgelog %s", kib/1024, seconds, code, strings.Join(args, " "))
	if incomplete := 3; code != 0 && code != incomplete {
		s.Errorf("it failed: %.500s", &messages)
	}
	if kib/1024 > mostMiB {
		s.Errorf("that is more than %v MiB", mostMiB)
	}
}

func (s *site) folderMiB() (size float64) {
	s.must(filepath.WalkDir(s.data, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += float64(info.Size()) / mib
		}
		return err
	}))
	return size
}

func TestYearsOfHourlyUploads(t *testing.T) {
	const uploads = 32
	s := newSite(t)
	start := []string{"query", "--since", "1m"}
	var youngCPU, oldCPU time.Duration
	var youngBytes, oldBytes int64
	s.with(func() {
		s.uploadCost(4)
		s.age(week / 2)
		youngCPU, youngBytes = s.uploadCost(uploads)
		s.age(3000)
	})
	if s.Logf("3,000 objects: the folder takes %.1f MiB", s.folderMiB()); s.folderMiB() > 4 {
		s.Error("that is more than 4")
	}
	s.command(28, start...)

	s.with(func() { s.age(fiveYears) })
	s.with(func() {
		s.uploadCost(1)
		oldCPU, oldBytes = s.uploadCost(uploads)
	})
	s.Logf("five years: the folder takes %.1f MiB", s.folderMiB())
	s.Logf("one more upload: %v of CPU and %d bytes, against %v and %d in the first week", oldCPU, oldBytes, youngCPU, youngBytes)
	if oldBytes > youngBytes*3/2 {
		s.Error("that is more than 1.5 times the bytes")
	}
	for _, args := range [][]string{start, {"status"}, {"devices"}, {"usage"}, {"check"}, {"compact"}, {"flush"}, {"query"}, {"query", "--device", deviceID(7), "--limit", "10"},
		{"query", "--device", "stranger"}, {"sql", "select count(*) from logs"}, {"delete", "--device", deviceID(7), "--yes"}, {"status"}} {
		s.command(64, args...)
	}
}

func TestAMillionDevices(t *testing.T) {
	const devices, batch = 1_000_000, 10_000
	s := newSite(t)
	s.with(func() {
		for first := 0; first < devices; first += batch {
			s.send(first, first+batch)
		}
	})
	listings := func() {
		for _, args := range [][]string{{"status"}, {"devices"}, {"devices", "--sort", "last"}} {
			s.command(64, args...)
		}
	}
	listings()
	s.command(64, "flush", "--cold", s.tier, "--older-than", "0s")
	listings()
	s.with(func() {
		_, written := s.uploadCost(32)
		if s.Logf("one more upload writes %d bytes", written); written > mib/2 {
			s.Error("that is more than 0.5 MiB")
		}
	})
	s.command(64, "delete", "--device", deviceID(7), "--yes")
}
