package browse

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/internal/api"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/clip"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	// maxRows bounds a List, which is held whole.
	maxRows = 500
	// previewBytes is more than a line of a wide screen shows.
	previewBytes = 240
)

// A Row is a record at a glance.
type Row struct {
	Place   string    `json:"place"` // also a cursor
	Time    time.Time `json:"ts"`
	Gateway string    `json:"gateway,omitempty"` // only in a fleet
	Stream  string    `json:"stream"`
	Device  string    `json:"device"`
	Type    string    `json:"type,omitempty"`
	Level   string    `json:"level,omitempty"`
	Module  string    `json:"module,omitempty"`
	Msg     string    `json:"msg,omitempty"`
	Preview string    `json:"preview,omitempty"` // the first fields, as key=value
}

// rowOf shortens a record.
func rowOf(r *store.Record) Row {
	return Row{
		Place: r.Place.Cursor(), Time: r.Time().UTC(), Gateway: r.Gateway, Stream: r.Stream, Device: strings.Clone(r.Device),
		Type: clip.Text(r.Type, previewBytes), Level: r.Level.String(), Module: clip.Text(r.Module, previewBytes),
		Msg: clip.Text(r.Msg, previewBytes), Preview: previewOf(r.Fields),
	}
}

// previewOf puts arrays last, since one of them would fill the line and hide the readings behind it.
func previewOf(fields string) string {
	var values, arrays strings.Builder
	eachField(fields, func(f Field) bool {
		part := &values
		if f.Kind == "json" && strings.HasPrefix(f.Value, "[") {
			part = &arrays
		}
		if part.Len() < previewBytes {
			part.WriteString(clip.Text(f.Name, previewBytes) + "=" + clip.Text(f.Value, previewBytes) + " ")
		}
		return values.Len() < previewBytes
	})
	return clip.Text(strings.TrimSuffix(values.String()+arrays.String(), " "), previewBytes)
}

// A List is a page of rows.
type List struct {
	Rows  []Row    `json:"rows"`
	Next  string   `json:"next,omitempty"`
	Notes []string `json:"notes,omitempty"`
	api.Omissions
}

// Rows answers a query with at most maxRows.
func Rows(ctx context.Context, db *store.Store, q store.Query) (List, error) {
	if q.Limit == 0 || q.Limit > maxRows {
		q.Limit = maxRows
	}
	list := List{Rows: []Row{}}
	result, err := db.Query(ctx, q, func(r *store.Record) error {
		list.Rows = append(list.Rows, rowOf(r))
		return nil
	})
	list.Omissions = api.Omitting(result.Incomplete)
	if result.Next != nil {
		list.Next = result.Next.Cursor()
	}
	return list, err
}

// A Detail is one record in full. Without a Record, there is none at the place or it could not be read.
type Detail struct {
	Record *Whole `json:"record,omitempty"`
	api.Omissions
}

// A Whole is a Row with nothing cut off, and the rest of its record.
type Whole struct {
	Row
	Seq      string    `json:"seq,omitempty"`
	Received time.Time `json:"received"`
	Fields   []Field   `json:"fields"`
	Unlisted int       `json:"unlisted_fields,omitempty"` // those past maxDetailBytes, which only Raw has
	Raw      string    `json:"raw"`
}

// maxDetailBytes bounds a record's listed fields: a long key is repeated in every name below it.
const maxDetailBytes = 2 << 20

// At reads the record at a place, if it passes the query's filters. Naming its device spares
// opening the blocks of the others.
func At(ctx context.Context, db *store.Store, q store.Query, place record.Place) (detail Detail, err error) {
	q.Since, q.Until, q.Limit = time.Unix(0, place.Time), time.Unix(0, place.Time).Add(1), 1
	q = q.And(func() scan.Filter {
		return func(block *columnar.Block, rows []uint32) ([]uint32, error) {
			// A gateway's alerts name its records with no origin, whereas a hub gives every place one.
			wanted := place
			if place.Origin == 0 && block.Gateway() != "" {
				wanted.Origin = block.Origin()
			}
			for i, row := range rows {
				if block.Place(row) == wanted {
					return append(rows[:0], rows[i]), nil
				}
			}
			return rows[:0], nil
		}
	})
	result, err := db.Query(ctx, q, func(r *store.Record) error {
		detail.Record = wholeOf(new(r.Clone()))
		return nil
	})
	detail.Omissions = api.Omitting(result.Incomplete)
	if err != nil || detail.Record == nil {
		return detail, err
	}
	q.Form = scan.Raw
	result, err = db.Query(ctx, q, func(r *store.Record) error {
		detail.Record.Raw = strings.Clone(r.Raw)
		return nil
	})
	detail.Omissions = api.Omitting(result.Incomplete)
	return detail, err
}

func wholeOf(r *store.Record) *Whole {
	whole := &Whole{Row: rowOf(r), Seq: cmp.Or(gjson.Parse(r.Seq).Str, r.Seq), Received: r.Received.UTC(), Fields: []Field{}}
	whole.Type, whole.Module, whole.Msg = r.Type, r.Module, r.Msg
	bytes := 0
	eachField(r.Fields, func(f Field) bool {
		if bytes += len(f.Name) + len(f.Value); bytes <= maxDetailBytes {
			whole.Fields = append(whole.Fields, f)
		} else {
			whole.Unlisted++
		}
		return true
	})
	return whole
}

// A Field is one value of a record. It travels as text, since a browser would round a long number.
type Field struct {
	Name  string `json:"name"` // dots reach into objects
	Value string `json:"value"`
	Kind  string `json:"kind"` // text, number, boolean, or json for null, an array or an empty object
}

// eachLeaf is eachField that also goes into arrays, whose elements all have the array's name.
func eachLeaf(object string, visit func(Field)) {
	var descend func(Field) bool
	descend = func(f Field) bool {
		if f.Kind != "json" {
			visit(f)
		} else if value := gjson.Parse(f.Value); value.IsArray() {
			value.ForEach(func(_, element gjson.Result) bool { return eachValue(f.Name, element, descend) })
		}
		return true
	}
	eachField(object, descend)
}

// eachField visits the values of a JSON object in order, until visit returns false.
func eachField(object string, visit func(Field) bool) {
	if object != "" {
		eachMember("", gjson.Parse(object), visit)
	}
}

func eachMember(prefix string, object gjson.Result, visit func(Field) bool) bool {
	more := true
	object.ForEach(func(key, value gjson.Result) bool {
		more = eachValue(prefix+key.Str, value, visit)
		return more
	})
	return more
}

func eachValue(name string, value gjson.Result, visit func(Field) bool) bool {
	field := Field{Name: name, Value: value.Raw, Kind: "json"}
	switch {
	case value.IsObject() && value.Raw != "{}":
		return eachMember(name+".", value, visit)
	case value.Type == gjson.String:
		field.Value, field.Kind = value.Str, "text"
	case value.Type == gjson.Number:
		field.Kind = "number"
	case value.IsBool():
		field.Kind = "boolean"
	}
	return visit(field)
}
