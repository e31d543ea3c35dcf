package testkit

import (
	"strings"
	"sync"
)

// A Buffer collects what a program or a logger writes, while the test reads it.
type Buffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

// String returns all that was written so far.
func (b *Buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}
