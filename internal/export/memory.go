package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"edgelog/store/disk"
)

const (
	memoryName = "exports"
	// maxTokens is far more than the two that each destination needs. The rest are of batches that never began.
	maxTokens = 1000
)

// memory is what the data folder knows of its exports. How far each has come is kept with its files.
type memory struct {
	Destinations []destination `json:"destinations"`
	// Tokens name the latest batches. Progress with any other was made from other data, even under the same gateway's name.
	Tokens []string `json:"tokens"`
	Legacy *legacy  `json:"legacy,omitempty"`
}

type destination struct {
	URL     string `json:"url"`
	Gateway string `json:"gateway"` // at the first export, so that a new name does not start it again
}

func readMemory(dataDir string) (m memory, err error) {
	path := filepath.Join(dataDir, memoryName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err == nil && json.Unmarshal(data, &m) != nil {
		err = fmt.Errorf("%s is damaged: delete it, and export to a new folder or prefix", path)
	}
	return m, err
}

// Destinations lists the URLs that a data folder's records were ever exported to.
func Destinations(dataDir string) (urls []string, err error) {
	m, err := readMemory(dataDir)
	for _, known := range m.Destinations {
		urls = append(urls, known.URL)
	}
	return urls, err
}

func (m *memory) find(url, gateway string) destination {
	if at := slices.IndexFunc(m.Destinations, func(known destination) bool { return known.URL == url }); at >= 0 {
		return m.Destinations[at]
	}
	return destination{url, gateway}
}

// remember makes a destination and its progress known, before the progress is written there.
func (m *memory) remember(dataDir string, to destination, p *progress, outdated string) error {
	m.Destinations = append(slices.DeleteFunc(m.Destinations, func(known destination) bool { return known.URL == to.URL }), to)
	m.Tokens = slices.DeleteFunc(m.Tokens, func(token string) bool { return token == outdated || token == p.Previous || token == p.Token })
	if m.Tokens = append(m.Tokens[max(0, len(m.Tokens)-maxTokens):], p.Token); p.Previous != "" {
		m.Tokens = append(m.Tokens, p.Previous)
	}
	return m.save(dataDir)
}

func (m *memory) save(dataDir string) error {
	data, err := json.MarshalIndent(m, "", "\t")
	if err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(dataDir, memoryName), append(data, '\n'))
}
