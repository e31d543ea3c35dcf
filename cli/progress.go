package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"edgelog/internal/text/units"
)

const barWidth = 30

// A progress is one line on a terminal, redrawn as input is read. Elsewhere it shows nothing.
type progress struct {
	total   int64 // 0 if an input has no size
	read    atomic.Int64
	enabled bool
	visible bool
}

func newProgress(paths []string) *progress {
	p := &progress{enabled: canDraw(os.Stderr)}
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" {
			info, err = os.Stdin.Stat()
		}
		if err != nil || info.IsDir() {
			continue
		}
		if !info.Mode().IsRegular() {
			p.total = 0
			break
		}
		p.total += info.Size()
	}
	return p
}

func (p *progress) counting(r io.Reader) io.Reader { return io.TeeReader(r, p) }

func (p *progress) Write(read []byte) (int, error) {
	p.read.Add(int64(len(read)))
	return len(read), nil
}

func (p *progress) draw(records int) {
	if !p.enabled {
		return
	}
	read := p.read.Load()
	line := units.FormatSize(read) + ", " + units.Count(records, "record")
	if p.total > 0 {
		percent := int(min(100, 100*read/p.total))
		line = fmt.Sprintf("[%-*s] %3d%%  %s", barWidth, strings.Repeat("=", barWidth*percent/100), percent, line)
	}
	_, _ = fmt.Fprint(os.Stderr, line)
	p.visible = true
}

func (p *progress) clear() {
	if p.visible {
		_, _ = fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.visible = false
	}
}
