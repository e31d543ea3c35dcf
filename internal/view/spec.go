package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/query/filters"
	"edgelog/internal/query/history"
	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
)

// A Spec is a view as the configuration has it.
type Spec struct {
	Title       string      `toml:"title,omitempty"`
	Description string      `toml:"description,omitempty"`
	Stream      string      `toml:"stream,omitempty"`
	Where       string      `toml:"where,omitempty"`
	ChangesOnly bool        `toml:"changes_only,omitempty"`
	Layout      Layout      `toml:"layout,omitempty"`
	TimeLabel   string      `toml:"time_label,omitempty"`
	DeviceLabel string      `toml:"device_label,omitempty"`
	Thousands   string      `toml:"thousands,omitempty"`
	DecimalMark string      `toml:"decimal_mark,omitempty"`
	Fields      []FieldSpec `toml:"fields"`
}

// A FieldSpec says how to show one field. With none of Enum to Diff, it is text.
type FieldSpec struct {
	Field    string  `toml:"field,omitempty"`
	Label    string  `toml:"label,omitempty"`
	Unit     string  `toml:"unit,omitempty"`
	Decimals *int    `toml:"decimals,omitempty"`
	Scale    float64 `toml:"scale,omitempty"`

	Enum     map[string]string `toml:"enum,omitempty,inline"`
	Flags    map[string]string `toml:"flags,omitempty,inline"`
	Lookup   *LookupSpec       `toml:"lookup,omitempty,inline"`
	Template string            `toml:"template,omitempty"`
	HTTP     *ServiceSpec      `toml:"http,omitempty,inline"`
	Diff     *history.Spec     `toml:"diff,omitempty,inline"`
	Changes  []FieldSpec       `toml:"changes,omitempty"` // how to show the fields of a Diff
}

// A LookupSpec names a CSV file or a stream, and two of its columns or fields.
type LookupSpec struct {
	CSV    string `toml:"csv,omitempty"`
	Stream string `toml:"stream,omitempty"`
	Key    string `toml:"key,omitempty"`
	Value  string `toml:"value,omitempty"`
}

// An Environment is what a view needs from the rest of the configuration.
type Environment struct {
	History *history.Spec // of the view's stream
	// ReadFile gives the text of a file that the view names. If it is nil, only the spec itself is checked.
	ReadFile func(name string) ([]byte, error)
}

// A View is ready to show records. It is safe for concurrent use.
type View struct {
	Info
	spec   Spec
	fields []*field
}

// Open checks the spec and reads the files that it names.
func (s Spec) Open(name string, env Environment) (*View, error) {
	v := &View{spec: s, Info: Info{Name: name, Title: cmp.Or(s.Title, name), Description: s.Description,
		Layout: cmp.Or(s.Layout, Columns), TimeLabel: cmp.Or(s.TimeLabel, "Time"), DeviceLabel: cmp.Or(s.DeviceLabel, "Device")}}
	if err := v.open(env); err != nil {
		return nil, fmt.Errorf("views.%s: %w", name, err)
	}
	return v, nil
}

func (v *View) open(env Environment) error {
	switch {
	case v.Name == "":
		return errors.New("a view needs a name")
	case v.Layout != Columns && v.Layout != Rows:
		return fmt.Errorf("layout %q is neither %q nor %q", v.Layout, Columns, Rows)
	case v.spec.Thousands == cmp.Or(v.spec.DecimalMark, "."):
		return fmt.Errorf("thousands and decimal_mark are both %q: set the other one too", v.spec.Thousands)
	}
	if err := v.restrict(new(scan.Query)); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	for i, spec := range v.spec.Fields {
		f, err := v.openField(spec, env)
		if err != nil {
			return fmt.Errorf("field %d: %w", i+1, err)
		}
		v.fields, v.Fields = append(v.fields, f), append(v.Fields, f.Header)
	}
	switch {
	case len(v.fields) == 0:
		return fmt.Errorf("it shows nothing: add a [[views.%s.fields]] for each field", v.Name)
	case v.spec.ChangesOnly && !slices.ContainsFunc(v.fields, func(f *field) bool { return f.Kind == Diff }):
		return errors.New("changes_only needs a field with diff")
	}
	return nil
}

// Stream is the one that the view reads, or empty if it reads all.
func (v *View) Stream() string { return v.spec.Stream }

// restrict narrows a query to the view's records.
func (v *View) restrict(q *scan.Query) (err error) {
	q.Stream = cmp.Or(v.spec.Stream, q.Stream)
	if v.spec.Where != "" {
		err = filters.Restrict(q, v.spec.Where, time.Now())
	}
	for _, f := range v.fields {
		if f.log != nil && err == nil {
			err = f.log.Restrict(q)
		}
	}
	return err
}

func (v *View) openField(spec FieldSpec, env Environment) (f *field, err error) {
	f = &field{path: spec.Field, Header: Header{Label: cmp.Or(spec.Label, spec.Field)}}
	if f.Kind, err = spec.kind(); err != nil {
		return nil, err
	}
	if f.number, err = newNumberFormat(spec, v.spec); err != nil {
		return nil, err
	}
	switch f.Kind {
	case Enum:
		f.names, err = newEnum(spec.Enum)
	case Flags:
		f.bits, err = newBits(spec.Flags)
	case Lookup:
		err = f.openLookup(*spec.Lookup, env)
	case Template:
		f.template, err = pick.ParseTemplate(spec.Template)
		if err == nil && len(f.template.Paths) == 0 {
			err = fmt.Errorf("%q names no field: write it like \"{min} to {max}\"", spec.Template)
		}
	case Service:
		f.source, err = newService(*spec.HTTP, env)
	case Diff:
		err = v.openDiff(f, spec, env)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Kind, err)
	}
	return f, nil
}

// kind tells the kind by the keys that are set, and checks that they go together.
func (s *FieldSpec) kind() (Kind, error) {
	var kinds []string
	for kind, set := range map[Kind]bool{Enum: s.Enum != nil, Flags: s.Flags != nil, Lookup: s.Lookup != nil,
		Template: s.Template != "", Service: s.HTTP != nil, Diff: s.Diff != nil} {
		if set {
			kinds = append(kinds, string(kind))
		}
	}
	slices.Sort(kinds)
	kind := Kind(cmp.Or(strings.Join(kinds, " and "), string(Text)))
	combines := kind == Template || kind == Diff
	switch {
	case len(kinds) > 1:
		return "", fmt.Errorf("it has %s: choose one, or list the field twice", kind)
	case combines && s.Field != "":
		return "", fmt.Errorf("%s names its own fields: remove field, and give a label", kind)
	case combines && s.Label == "":
		return "", fmt.Errorf("%s needs a label", kind)
	case !combines && s.Field == "":
		return "", errors.New(`say which field it shows, as in field = "temp"`)
	case s.Field == "ts":
		return "", errors.New("every view starts with the time, which time_label names")
	case s.isNumber() && kind != Text && kind != Template:
		return "", fmt.Errorf("unit, decimals and scale do not go with %s", kind)
	case s.Changes != nil && kind != Diff:
		return "", errors.New("changes needs diff = {}")
	}
	return kind, nil
}

func (s *FieldSpec) isNumber() bool { return s.Unit != "" || s.Decimals != nil || s.Scale != 0 }

func (f *field) openLookup(spec LookupSpec, env Environment) error {
	switch {
	case (spec.CSV == "") == (spec.Stream == ""):
		return errors.New("give either csv or stream")
	case spec.Stream != "" && spec.Value != "":
		f.source = streamTable{spec.Stream, pick.Key{cmp.Or(spec.Key, "device")}, spec.Value}
		return nil
	case spec.Key == "" || spec.Value == "":
		return errors.New(`name the column or field to match as key, and the one to show as value`)
	case env.ReadFile == nil:
		return nil
	}
	text, err := env.ReadFile(spec.CSV)
	if err == nil {
		f.names, err = readTable(spec, text)
	}
	return err
}

func (v *View) openDiff(f *field, spec FieldSpec, env Environment) (err error) {
	own := *spec.Diff
	if stream := env.History; stream != nil && own.Before+own.After+own.Snapshot+own.Field == "" {
		inherited := *stream
		inherited.Key, inherited.Where = cmp.Or(own.Key, stream.Key), cmp.Or(own.Where, stream.Where)
		inherited.Entity, inherited.By = cmp.Or(own.Entity, stream.Entity), cmp.Or(own.By, stream.By)
		inherited.Ignore = slices.Concat(stream.Ignore, own.Ignore)
		if own.Only != nil {
			inherited.Only = own.Only
		}
		own = inherited
	}
	if own.Snapshot != "" && v.spec.Stream == "" {
		return errors.New("snapshots are compared within one stream: give the view a stream")
	}
	if f.log, err = own.Open(v.spec.Stream); err != nil {
		return err
	}
	f.changes = map[string]*field{}
	for i, each := range spec.Changes {
		if each.Template != "" || each.Diff != nil {
			return fmt.Errorf("change %d: a changed field is one value, so it takes no template or diff", i+1)
		}
		if f.changes[each.Field], err = v.openField(each, env); err != nil {
			return fmt.Errorf("change %d: %w", i+1, err)
		}
	}
	return nil
}
