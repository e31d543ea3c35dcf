package store

import (
	"edgelog/internal/parse"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/ingest"
)

type (
	// AppendOptions say how to read records, and where to put them.
	AppendOptions = ingest.AppendOptions
	// An AppendResult says what became of the lines.
	AppendResult = ingest.AppendResult
	// A Refusal names a record that was not stored, or not understood, and says why.
	Refusal = parse.Refusal
	// An Expected is a record that Append would store.
	Expected = ingest.Expected

	// ParseOptions say how to read records. They are the member Options of AppendOptions and of Batch.
	ParseOptions = parse.Options
	// A Format is a way in which records are written.
	Format = parse.Format
	// PartKeys name the keys that give a record's time, device, level and other parts.
	PartKeys = parse.Keys
	// Fields say which of a record's fields are kept, dropped or redacted.
	Fields = parse.Fields
	// A Redaction replaces the text that matches a pattern.
	Redaction = parse.Redaction

	// A Batch is stored whole or not at all, together with its positions.
	Batch = ingest.Batch
	// A Message is a record whose bounds its source knows.
	Message = parse.Message
	// A Label is a field that came beside a message's text.
	Label = parse.Label
	// A RecordID is what a sender calls a message.
	RecordID = ingest.RecordID
	// A RetryRule says what shows that a batch repeats a stored one.
	RetryRule = ingest.RetryRule
	// A Position says how far a source has been read.
	Position = batch.Position
	// A Receipt is for records that queries show, but that may not be on flash until its Sync.
	Receipt = ingest.Receipt
)

// The formats.
const (
	FormatAuto   = parse.Auto // the default: each input is read as what it looks like
	FormatJSON   = parse.JSON
	FormatText   = parse.Text
	FormatSyslog = parse.Syslog
	FormatLogfmt = parse.Logfmt
	FormatCSV    = parse.CSV
	FormatInflux = parse.Influx
	FormatLines  = parse.Lines // each line is a message, whatever it looks like
)

// The retry rules.
const (
	SameKey     = ingest.SameKey     // the sender chose the key
	SameStamps  = ingest.SameStamps  // every record has a time of its own; if not, the batch is always stored
	SameContent = ingest.SameContent // the caller knows that such content does not recur
)
