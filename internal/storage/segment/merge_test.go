package segment

import (
	"testing"

	"edgelog/internal/memory"
	"edgelog/internal/vfs"
)

// The second part is gathered after the first has let go of its sources.
func TestMergeWithACut(t *testing.T) {
	input, _ := sample(t)
	builder := NewBuilder(vfs.FS{}, t.TempDir(), memory.New(memory.MinBudget), 1<<20, func(string) Settings { return Settings{} })
	files, err := builder.Merge(t.Context(), []*Reader{input}, 1_750_000_010e9, nil, Ancestry{})
	if must(t, err); len(files) != 2 || files[0].Records != 10 || files[1].Records != 30 {
		t.Errorf("got %+v", files)
	}
}

func TestAPanicLeavesTheBuilderItsTurn(t *testing.T) {
	j := job{Builder: NewBuilder(vfs.FS{}, t.TempDir(), memory.New(memory.MinBudget), 1<<20, nil)}
	if _, err := j.run(func() error { panic("a fault that a server outlives") }); err == nil || j.memory.Used(memory.Seal) != 0 {
		t.Errorf("no seal could ever follow: %v", err)
	}
}
