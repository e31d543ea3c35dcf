package bench

import (
	"math"
	"testing"

	"edgelog/bench/drive"
)

func TestCardLife(t *testing.T) {
	card := Card{Bytes: 8_640_000_000, Cycles: 730, Amplification: 2, SyncBytes: 5000, BatchedRate: 1000, TrickleRate: 2}
	report := Report{BatchSize: 500, Result: drive.Result{WrittenBytes: 90}, Trickle: Trickle{WrittenBytes: 9910}}
	lives := card.project(report)
	// 100 bytes a record in batches fill the card once a day, and 10,000 in a trickle once in five.
	for i, years := range []float64{1, 5} {
		if math.Abs(lives[i].Years-years) > 1e-9 {
			t.Errorf("%+v; want %v years", lives[i], years)
		}
	}
	if lives := card.project(Report{BatchSize: 500}); lives != nil {
		t.Errorf("with no writes measured it projects %+v", lives)
	}
}
