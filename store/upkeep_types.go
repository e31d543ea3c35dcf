package store

import (
	"edgelog/compact"
	"edgelog/internal/export"
	"edgelog/internal/restore"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
)

type (
	// FlushOptions override the store's options for one flush.
	FlushOptions = compact.FlushOptions
	// A FlushResult counts what has left the gateway.
	FlushResult = compact.FlushResult
	// A CompactResult counts the local segments before and after.
	CompactResult = compact.CompactResult
	// A Removal sums up records that were deleted.
	Removal = manifest.Removal
	// Traffic is one month's use of one cold tier.
	Traffic = manifest.Traffic

	// RestoreOptions say whose records to bring back.
	RestoreOptions = restore.Options
	// A RestoreResult describes what the store now has of the gateway.
	RestoreResult = restore.Result
	// An Object is a segment's copy in a cold tier.
	Object = manifest.Object
	// A ListedObject is one that cold.Tiers.ListGateways has found.
	ListedObject = reader.Listed

	// ExportOptions ask for the records that a destination lacks.
	ExportOptions = export.Options
	// An ExportFormat is a kind of file.
	ExportFormat = export.Format
	// An ExportFilter picks the records of an export.
	ExportFilter = export.Filter
	// An ExportResult says what one export wrote.
	ExportResult = export.Result
)

// The formats of an export.
const (
	ExportParquet = export.Parquet
	ExportJSON    = export.JSON
)

// Paused is the upload rate that stops uploads.
const Paused = compact.Paused
