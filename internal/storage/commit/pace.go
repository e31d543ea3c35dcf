package commit

import (
	"context"
	"time"
)

// Writers that are faster than the seal would fill the second head, and then all wait for the rest of that seal.
// So they are kept in step with it, and each waits a little instead. That also leaves the seal a core.

const (
	// How full the active head may be, in percent. The limit rises from startLead to endLead as the seal writes its rows.
	startLead, endLead = 15, 85
	// maxPause bounds one batch's wait, so that a seal that is held up does not stop writers who still have room.
	maxPause = 20 * time.Millisecond
)

// noteSealed counts rows of a frozen head as written.
func (p *Pipeline) noteSealed(g *generation, rows int) {
	g.sealedRows.Add(int64(rows))
	p.sealMoved.Notify()
}

func (p *Pipeline) isAheadOfSeal() bool {
	if len(p.generations) == 1 || p.sealErr != nil {
		return false
	}
	rows, sealed := int64(p.generations[0].Rows()), p.generations[0].sealedRows.Load()
	if sealed >= rows {
		return false
	}
	return 100*int64(p.active().Memory()) > (startLead+(endLead-startLead)*sealed/rows)*int64(p.options.HeadMemory)
}

// keepPaceWithSeal lets go of the mutex while it waits.
func (p *Pipeline) keepPaceWithSeal(ctx context.Context) {
	if !p.isAheadOfSeal() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxPause)
	defer cancel()
	for ctx.Err() == nil && p.isAheadOfSeal() {
		attempt := p.sealAttempt
		p.mutex.Unlock()
		select {
		case <-p.sealMoved:
		case <-attempt:
		case <-ctx.Done():
		}
		p.mutex.Lock()
	}
	p.sealMoved.Notify() // for the next writer that waits
}
