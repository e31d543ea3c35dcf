package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"edgelog/internal/vfs"
)

const (
	registerName = "exports"
	// maxTokens is far more than the two that each destination needs. The rest are of batches that never began.
	maxTokens = 1000
)

// A register is what the data folder knows of its exports. How far each has come is kept with its files.
type register struct {
	fs vfs.FS

	Destinations []destination `json:"destinations"`
	// Tokens are the random names of the latest batches. Progress that has another token was written from
	// another folder, even if that had the same gateway's name.
	Tokens   []string  `json:"tokens"`
	Restored *restored `json:"legacy,omitempty"`
}

type destination struct {
	URL     string `json:"url"`
	Gateway string `json:"gateway"` // at the first export, so that a new name does not start it again
}

func readRegister(fsys vfs.FS, dataDir string) (r register, err error) {
	r.fs = fsys
	path := filepath.Join(dataDir, registerName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil && json.Unmarshal(data, &r) != nil {
		err = fmt.Errorf("%s is damaged: delete it, and export to a new folder or prefix", path)
	}
	return r, err
}

// Destinations lists the URLs that a data folder's records were ever exported to.
func Destinations(dataDir string) (urls []string, err error) {
	r, err := readRegister(vfs.FS{}, dataDir)
	for _, known := range r.Destinations {
		urls = append(urls, known.URL)
	}
	return urls, err
}

func (r *register) find(url, gateway string) destination {
	if at := slices.IndexFunc(r.Destinations, func(known destination) bool { return known.URL == url }); at >= 0 {
		return r.Destinations[at]
	}
	return destination{url, gateway}
}

// remember makes a destination and its progress known, before the progress is written there.
func (r *register) remember(dataDir string, to destination, p *progress, outdated string) error {
	r.Destinations = append(slices.DeleteFunc(r.Destinations, func(known destination) bool { return known.URL == to.URL }), to)
	r.Tokens = slices.DeleteFunc(r.Tokens, func(token string) bool { return token == outdated || token == p.Previous || token == p.Token })
	if r.Tokens = append(r.Tokens[max(0, len(r.Tokens)-maxTokens):], p.Token); p.Previous != "" {
		r.Tokens = append(r.Tokens, p.Previous)
	}
	return r.save(dataDir)
}

func (r *register) save(dataDir string) error {
	data, err := json.MarshalIndent(r, "", "\t")
	if err != nil {
		return err
	}
	return r.fs.WriteFile(filepath.Join(dataDir, registerName), append(data, '\n'))
}
