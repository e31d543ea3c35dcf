package storage

import (
	"io/fs"
	"os"
	"strings"

	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/wal"
	"edgelog/internal/vfs"
)

// smallFilesRoom is for what is written without asking: the start of a log and its zeros, the manifest's side files,
// and the catalog's part of an ordinary edit.
const smallFilesRoom = 512<<10 + 2*wal.PreallocatedBytes

// measure adds up the folder's files, for the quota. The manifest saves asking for the size of each segment.
func (f *Folder) measure() quota.Files {
	files := quota.Files{Growth: smallFilesRoom + f.Manifest.CatalogGrowth()}
	known := map[string]int64{}
	for _, seg := range f.Manifest.Current().Local() {
		known[f.Files.Path(seg.ID)] = seg.FileBytes
	}
	_ = fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be listed has just gone, or is not ours
		}
		size := known[f.Path(name)]
		if size == 0 {
			if info, err := entry.Info(); err == nil {
				size = (info.Size() + vfs.PageSize - 1) / vfs.PageSize * vfs.PageSize
			}
		}
		if strings.HasPrefix(name, segmentsName+"/") && strings.HasSuffix(name, segcache.ObsoleteSuffix) {
			files.Obsolete += size
		}
		if strings.HasPrefix(name, segmentsName+"/") && strings.HasSuffix(name, vfs.TempSuffix) {
			files.Drafts += size
		} else {
			files.Settled += size
		}
		return nil
	})
	return files
}
