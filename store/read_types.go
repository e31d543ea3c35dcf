package store

import (
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/subscription"
	"edgelog/store/record"
)

type (
	// A Query picks records and says how to return them.
	Query = scan.Query
	// A FieldValue is a condition of a Query: the part or field at Path has the Value.
	FieldValue = scan.Field
	// A Form says which members of a Record a query fills.
	Form = scan.Form
	// A Record is one stored log record.
	Record = record.Record
	// A Result says what a query left out.
	Result = scan.Result
	// A Gap is something that an answer lacks.
	Gap = scan.Gap
	// A DeviceRange says which devices a Gap may concern.
	DeviceRange = scan.DeviceRange
	// A Cause is the kind of reason for a Gap.
	Cause = scan.Cause
	// A Device sums up one device's records.
	Device = reader.Device

	// A Visitor is given the matching rows of each Block of a Scan.
	Visitor = scan.Visitor
	// A Block is some thousands of records, in columns.
	Block = columnar.Block
	// A RowFilter is a condition of a Query in Go: it narrows some rows of a Block to those that pass.
	RowFilter = scan.Filter

	// A Subscription says which records to follow, and from where.
	Subscription = subscription.Options
	// A Delivery is one step of a subscription. It is valid until the next.
	Delivery = subscription.Delivery
	// A TailBatch is one step of a tail.
	TailBatch = Delivery
	// A SubscriptionVisitor is shown a subscription's records in columns.
	SubscriptionVisitor = subscription.Visitor
	// A Bookmark says how far a subscription has come. Keep one by its String.
	Bookmark = subscription.Bookmark
	// A Backlog counts the records that a subscription has yet to pass.
	Backlog = subscription.Backlog
)

// The forms. Each has the record's place and stream.
const (
	Full    = scan.Full    // all but Raw
	Meta    = scan.Meta    // device, type, level and module
	Raw     = scan.Raw     // only the record as it was sent
	MetaRaw = scan.MetaRaw // what Meta and Raw have
)

// SkipCold is the ColdLimit of a query that must not touch the cold tier.
const SkipCold = scan.SkipCold

// The causes of gaps. docs/reference/http.md explains them.
const (
	GapDamaged     = scan.Damaged
	GapUnreachable = scan.Unreachable
	GapColdSkipped = scan.ColdSkipped
	GapColdLimited = scan.ColdLimited
	GapNoKey       = scan.NoKey
	GapUnlisted    = scan.Unlisted
	GapUnreadable  = scan.Unreadable
	GapTruncated   = scan.Truncated
	GapTailSkipped = scan.TailSkipped
	GapExpired     = scan.Expired
	GapRepeated    = scan.Repeated
	GapErasing     = scan.Erasing
	GapRefused     = scan.Refused

	GapGatewayAway    = scan.GatewayAway
	GapGatewaySlow    = scan.GatewaySlow
	GapGatewayRefused = scan.GatewayRefused
)

// The roles by which a Visitor asks a Block for a Vector or a Part.
const (
	RoleTime     = columnar.Time
	RoleReceived = columnar.Received
	RoleDevice   = columnar.Device
	RoleType     = columnar.Type
	RoleLevel    = columnar.Level
	RoleModule   = columnar.Module
)

// ParseBookmark is the inverse of Bookmark.String.
func ParseBookmark(text string) (*Bookmark, error) { return subscription.ParseBookmark(text) }

// Unsubscribe returns the position that, once written in a Batch, makes the store forget a named subscription.
func Unsubscribe(name string) Position { return subscription.End(name) }
