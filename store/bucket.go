package store

import (
	"cmp"
	"context"
	"fmt"

	"edgelog/cold"
	"edgelog/internal/restore"
	"edgelog/internal/text/remedy"
)

// Restore makes the records that a gateway uploaded a part of this store, as when it replaces that gateway.
// They stay in the cold tier. It is safe to call again.
func (s *Store) Restore(ctx context.Context, options RestoreOptions) (result RestoreResult, err error) {
	if options.ColdURL = cmp.Or(options.ColdURL, s.options.Load().Cold); options.ColdURL == "" {
		return result, fmt.Errorf("%w: there is no cold tier to restore from: %s", ErrInvalid, remedy.NameTier)
	}
	if options.ColdURL, err = canonicalURL(options.ColdURL); err != nil {
		return result, err
	}
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	return restore.Restorer{Folder: s.folder, Reader: s.reader, Tiers: s.tiers, Compactor: s.compactor, Exporter: s.exporter}.Run(ctx, options, s.compactor.Gateway())
}

// Export writes the records that a destination lacks, as files for other engines to read. The destination
// keeps the progress, so each record is written once. If some cannot be read it stops there, and the result says which.
func (s *Store) Export(ctx context.Context, options ExportOptions) (result ExportResult, err error) {
	if options.To == "" {
		return result, fmt.Errorf("%w: the export has no destination", ErrInvalid)
	}
	if options.To, err = canonicalURL(options.To); err != nil {
		return result, err
	}
	if !options.AllowPlain {
		if err := s.tiers.CheckPlainWrite(options.To, s.options.Load().tierURLs()); err != nil {
			return result, err
		}
	}
	ctx, done, err := s.background.duringWork(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	s.compactor.BeforeQuery(ctx)
	return s.exporter.Run(ctx, options, s.compactor.Gateway())
}

// canonicalURL gives a tier's URL in its one spelling.
func canonicalURL(url string) (string, error) {
	url, err := cold.ParseURL(url)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return url, nil
}
