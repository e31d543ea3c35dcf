package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// A Home is where a gateway's objects go: the tier's URL and the "<gateway>/" that starts their names.
type Home struct {
	Tier   string `json:"tier"`
	Prefix string `json:"prefix"`
}

func (o *Object) home() Home { return Home{o.Tier, o.Name[:strings.IndexByte(o.Name, '/')+1]} }

// A homesFile lets a lost catalog be rebuilt. Every folder has one from the start, so that without
// it nobody concludes that nothing was uploaded.
type homesFile struct {
	Homes    []Home `json:"homes"`
	Checksum uint32 `json:"checksum"` // listing a wrong prefix would find nothing, and say nothing
}

func checksumOf(homes []Home) uint32 {
	text := "homes"
	for _, home := range homes {
		text += "\x00" + home.Tier + "\x00" + home.Prefix
	}
	return pack.Checksum([]byte(text))
}

// errHomesLost is the state of a folder that is Unlisted and has no home.
var errHomesLost = errors.New("the catalog and the list of cold tiers were both lost, so any cold records are left out: " +
	"name the tier with 'edgelog flush --cold URL', or if there was none, run 'edgelog check --repair'")

func (s *Store) homesLost() bool { return s.Unlisted() && len(s.Homes()) == 0 }

// Homes lists every home that was ever uploaded to, the latest last.
func (s *Store) Homes() []Home {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	return slices.Clone(s.catalog.homes)
}

// AddHome names a home for Adopt's caller to list, when Homes has lost them.
func (s *Store) AddHome(home Home) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	return s.rememberHome(home)
}

// readHomes reports whether their file is there and sound.
func readHomes(path string) (homes []Home, sound bool, err error) {
	data, _, err := vfs.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, pack.ErrDamaged) {
		return nil, false, err
	}
	var file homesFile
	if json.Unmarshal(data, &file) != nil || file.Checksum != checksumOf(file.Homes) {
		return nil, false, nil
	}
	return file.Homes, true, nil
}

// restoreHomes writes a lost file again from what the catalog knows, unless that is lost too.
func (s *Store) restoreHomes() error {
	c := s.catalog
	for _, seg := range s.segments {
		if seg.Object != nil && !slices.Contains(c.homes, seg.Object.home()) {
			c.homes = append(c.homes, seg.Object.home())
		}
	}
	if c.Unlisted && len(c.homes) == 0 {
		return nil
	}
	return s.saveHomes(c.homes)
}

// rememberHome needs the catalog's lock.
func (s *Store) rememberHome(home Home) error {
	c := s.catalog
	if len(c.homes) > 0 && c.homes[len(c.homes)-1] == home && c.homesSaved {
		return nil
	}
	return s.saveHomes(append(slices.DeleteFunc(slices.Clone(c.homes), func(known Home) bool { return known == home }), home))
}

func (s *Store) saveHomes(homes []Home) error {
	data, err := json.MarshalIndent(homesFile{append([]Home{}, homes...), checksumOf(homes)}, "", "\t")
	if err == nil {
		err = vfs.WriteFile(s.path(homesName), append(data, '\n'))
	}
	if err == nil {
		s.catalog.homes, s.catalog.homesSaved = homes, true
	}
	return err
}
