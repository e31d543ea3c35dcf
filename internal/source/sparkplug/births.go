package sparkplug

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/store"
)

const (
	// maxBirthBytes bounds all the births that one source keeps, which is about 20,000 metrics. They are in
	// memory, and each new log repeats them. The overheads stand for the entries of maps.
	maxBirthBytes  = 1 << 20
	birthOverhead  = 128
	metricOverhead = 24

	// pageBytes keeps a page, with its name, within what the store allows one position.
	pageBytes = 48 << 10

	// pathSeparator joins a template's name and its member's. Slashes are common within names.
	pathSeparator = "\x00"
	// sessionMetric numbers a node's connections, in its birth and in its death.
	sessionMetric = "bdSeq"
)

// A birth is what a node or a device has said of its metrics.
//
// It is stored as a Sparkplug payload of its own that has only each metric's path, alias and datatype,
// and the value of bdSeq. That is cut into pages, which are positions named PREFIX ID#PAGE.
type birth struct {
	paths   map[uint64]string // by alias
	types   map[string]datatype
	session value
	pages   int
	cost    int
}

// A Births holds the latest birth of each node and device.
type Births struct {
	prefix string
	byID   map[string]*birth
	cost   int
}

// LoadBirths takes the stored positions whose names start with prefix.
func LoadBirths(prefix string, positions map[string][]byte) *Births {
	b := &Births{prefix: prefix, byID: map[string]*birth{}}
	for name := range positions {
		id, isFirstPage := strings.CutSuffix(strings.TrimPrefix(name, prefix), "#0")
		if !isFirstPage {
			continue
		}
		var stored []byte
		for page := 0; positions[b.pageName(id, page)] != nil; page++ {
			stored = append(stored, positions[b.pageName(id, page)]...)
		}
		b.byID[id] = b.readBirth(id, stored)
		b.cost += b.byID[id].cost
	}
	return b
}

func (b *Births) pageName(id string, page int) string { return fmt.Sprint(b.prefix, id, "#", page) }

func (b *Births) readBirth(id string, stored []byte) *birth {
	known := &birth{paths: map[uint64]string{}, types: map[string]datatype{},
		pages: (len(stored) + pageBytes - 1) / pageBytes, cost: birthOverhead + len(stored)}
	known.cost += known.pages * len(b.pageName(id, known.pages))
	var r reader
	for encoded := range r.repeated(stored, payloadMetrics) {
		m := r.metric(encoded)
		if m.hasAlias {
			known.paths[m.alias] = m.name
		}
		if m.name == sessionMetric {
			known.session = m.value
		}
		known.types[m.name], known.cost = m.datatype, known.cost+metricOverhead
	}
	return known
}

// A summary is the stored form of a birth, while it is made.
type summary struct {
	*reader
	stored    []byte
	cost      int
	marshaler easyproto.Marshaler
}

// add takes the metrics of a payload or a template. It stops once they cannot fit.
func (s *summary) add(metrics iter.Seq[[]byte], parent string, depth int) {
	if depth > maxDepth {
		s.fail(errTooDeep)
	}
	for encoded := range metrics {
		if s.cost+len(s.stored) > maxBirthBytes {
			return
		}
		m := s.metric(encoded)
		if m.name == "" {
			continue
		}
		s.marshaler.Reset()
		kept := s.marshaler.MessageMarshaler().AppendMessage(payloadMetrics)
		kept.AppendString(metricName, parent+m.name)
		kept.AppendUint32(metricDatatype, uint32(m.datatype))
		if m.hasAlias {
			kept.AppendUint64(metricAlias, m.alias)
		}
		if m.name == sessionMetric {
			kept.AppendUint64(metricFirstValue, m.value.bits)
		}
		s.stored, s.cost = s.marshaler.Marshal(s.stored), s.cost+metricOverhead
		if m.value.kind == templateValue {
			s.add(s.repeated(m.value.data, templateMetrics), parent+m.name+pathSeparator, depth+1)
		}
	}
}

// learn replaces a birth, and returns the positions that store the change. It reports false if there is no room for the new one.
func (b *Births) learn(r *reader, id string, p payload) (changes []store.Position, isKept bool) {
	s := summary{reader: r, cost: birthOverhead}
	s.add(r.repeated(p.encoded, payloadMetrics), "", 0)
	changes = b.forget(id)
	if r.err != nil || len(s.stored) == 0 {
		return changes, true
	}
	known := b.readBirth(id, s.stored)
	if b.cost+known.cost > maxBirthBytes {
		return changes, false
	}
	for page, data := range slices.Collect(slices.Chunk(s.stored, pageBytes)) {
		changes = append(changes, store.Position{Name: b.pageName(id, page), Value: data})
	}
	b.byID[id], b.cost = known, b.cost+known.cost
	return changes, true
}

// forget drops a birth, and returns the positions that delete its pages. Dropping a node's birth drops its devices' too,
// since Sparkplug has them sent again after each new birth of the node.
func (b *Births) forget(id string) (changes []store.Position) {
	maps.DeleteFunc(b.byID, func(other string, known *birth) bool {
		if rest, ok := strings.CutPrefix(other, id); !ok || rest != "" && rest[0] != '/' {
			return false
		}
		for page := range known.pages {
			changes = append(changes, store.Position{Name: b.pageName(other, page)})
		}
		b.cost -= known.cost
		return true
	})
	return changes
}

// isEarlierDeath reports whether a death is of a connection before the one that gave the birth. A broker
// can notice that the old connection is gone after the new one has started.
func (b *Births) isEarlierDeath(r *reader, id string, death payload) bool {
	known := b.byID[id]
	if known == nil || known.session.kind == nullValue {
		return false
	}
	for encoded := range r.repeated(death.encoded, payloadMetrics) {
		if m := r.metric(encoded); m.name == sessionMetric {
			return m.value.bits != known.session.bits
		}
	}
	return false
}

// resolve gives a metric the name and the type that it lacks. It reports false for an alias that the birth does not explain.
// One whose value does not fit its type is from a newer birth that we missed.
func (known *birth) resolve(m *metric, parent string) bool {
	path, isNamed := parent+m.name, m.name != ""
	if known == nil {
		return isNamed
	}
	if !isNamed {
		if path, isNamed = known.paths[m.alias]; !isNamed || !m.hasAlias {
			return false
		}
	}
	born := known.types[path]
	if !born.fits(m.value) {
		return m.name != ""
	}
	if m.name == "" {
		m.name = path[strings.LastIndex(path, pathSeparator)+1:]
	}
	m.datatype = cmp.Or(m.datatype, born)
	return true
}
