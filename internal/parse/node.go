package parse

import (
	"bytes"

	"edgelog/internal/parse/prefix"
	"edgelog/internal/parse/profile"
	"edgelog/internal/storage/block"
)

// A node is a place in records, such as net.ip. The tree of nodes outlives a batch, and remembers
// which key came after which, so that a record shaped like the last needs no look-up.
type node struct {
	path      block.Path
	quoted    literal // `"key":`, if the key needs no escapes
	children  map[string]*node
	recent    *keyCache // some of the children, once many have come where others were expected
	surprises int       // until then
	element   *node
	first     *node    // of the children, in the last object here
	next      *node    // the sibling that followed last time
	shape     shape    // of the last object here
	order     keyOrder // of the objects here
	seenIn    int      // the last record that had it

	field     block.Member
	part      block.Member
	role      block.Role // that it may give; Field if none
	rank      int        // among the keys that may give the role; lower wins
	sign      signs
	inArray   bool
	lastLabel int // the place of the current message's last label with this name
	treatment *treatment

	key      []byte
	depth    int    // 1 for a key at the top of the record
	zone     []byte // that its key names, as in "Time (UTC)"
	hint     timeHint
	unit     calendarUnit
	variants []*node // that give parts, where a profile or a guess says so
}

// newSlot says where a node's values go, and how its object's shape names them.
func (t *tree) newSlot(role block.Role, path block.Path, key []byte) block.Member {
	return block.Member{Column: t.column(role, path), Text: block.AppendMember(nil, role, key)}
}

// A shape is an object's members, and the pattern that they make.
type shape struct {
	members []*block.Member
	block.KnownShape
	known block.MemberSet // if their order varies
}

// A keyOrder notices objects whose keys keep changing places. Keys that are only left out never swap.
type keyOrder struct {
	objects, swaps int
	varies         bool
}

// endObject reports whether the order varies.
func (o *keyOrder) endObject() bool {
	const period, manySwaps = 64, 8
	o.objects++
	if o.objects == period {
		*o = keyOrder{varies: o.swaps > manySwaps}
	}
	return o.varies || o.swaps > manySwaps
}

// signs note the keys of a record that call for more than the usual reading. A record gathers those of its nodes.
type signs uint64

const (
	profileSigns signs = 1<<profile.MaxProfiles - 1 // see profile.Set.Triggered
	printedSign  signs = 1 << profile.MaxProfiles   // see scanPrinted
	zoneSign           = printedSign << 1           // the key holds the zone of the stamp
	calendarSign       = zoneSign << 1              // the key holds the stamp's hour
)

// A tree holds the nodes and columns for one choice of keys and profiles.
type tree struct {
	keys     Keys
	profiles *profile.Set
	root     *node
	nodes    int
	columns  map[block.Name]*block.Builder

	own          [block.Field]*node // give the parts of a line's prefix, whatever the Keys
	prefixNodes  [prefix.Keys]*node // those, and the others that prefixes have had
	printed      [len(printedKeys)]*node
	givenColumns [block.Module + 1]*block.Builder
	templates    *block.Builder
	header       header
	groups       groupNodes
	layout       layout
	topicDevices map[string]topicMatch // of recent topics; see narrowToDevice
}

func newTree(keys Keys, profiles *profile.Set) *tree {
	t := &tree{keys: keys, profiles: profiles, columns: map[block.Name]*block.Builder{}}
	t.root, t.templates = t.newNode("", nil, false), t.column(block.Layout, "")
	for role := block.Device; role <= block.Module; role++ {
		t.givenColumns[role] = t.column(role, "")
	}
	for role, own := range map[block.Role]prefix.Key{block.Stamp: prefix.Time, block.Device: prefix.Host, block.Level: prefix.Level, block.Module: prefix.Module} {
		key := []byte(own.String())
		n := t.newNode(t.root.path.Member(key), key, false)
		n.role, n.rank, n.part = role, prefixRank, t.newSlot(role, n.path, key)
		t.own[role], t.prefixNodes[own] = n, n
	}
	t.own[block.Msg] = &node{role: block.Msg, rank: prefixRank, part: t.newSlot(block.Msg, "", nil), field: t.newSlot(block.Field, ".words", []byte("words"))}
	t.prefixNodes[prefix.Msg] = t.own[block.Msg]
	return t
}

// named returns the node of a value that a line does not name itself.
func (t *tree) named(key prefix.Key) *node {
	if n := t.prefixNodes[key]; n != nil {
		return n
	}
	return t.addNamed(key)
}

func (t *tree) addNamed(key prefix.Key) *node {
	t.prefixNodes[key] = t.child(t.root, []byte(key.String()))
	return t.prefixNodes[key]
}

func (t *tree) column(role block.Role, path block.Path) *block.Builder {
	name := block.NameOf(role, path)
	if t.columns[name] == nil {
		t.columns[name] = block.NewBuilder(name)
	}
	return t.columns[name]
}

func (t *tree) newNode(path block.Path, key []byte, inArray bool) *node {
	t.nodes++
	return &node{path: path, key: bytes.Clone(key), field: t.newSlot(block.Field, path, key), role: block.Field, inArray: inArray}
}

func (t *tree) elementOf(parent *node) *node {
	if parent.element == nil {
		parent.element = t.newNode(parent.path.Element(), nil, true)
	}
	return parent.element
}

func (t *tree) child(parent *node, key []byte) *node {
	if n := parent.children[string(key)]; n != nil {
		return n
	}
	n := t.newNode(parent.path.Member(key), key, parent.inArray)
	if !bytes.ContainsFunc(key, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		n.quoted = newLiteral(`"` + string(key) + `":`)
	}
	path := string(n.path[1:])
	n.depth, n.sign = parent.depth+1, signs(t.profiles.Triggered(path))
	if path == "received" {
		n.sign |= printedSign
	} else if !n.inArray && isZoneKey(normalKey(path)) {
		n.sign |= zoneSign
	}
	if !n.inArray {
		n.role, n.rank = t.keys.roleOf(path)
		n.zone, n.unit = zoneInKey(path), calendarUnitOf(normalKey(path))
	}
	if n.unit == hourUnit {
		n.sign |= calendarSign
	}
	if n.role != block.Field {
		n.part = t.newSlot(n.role, n.path, key)
	}
	if parent.children == nil {
		parent.children = map[string]*node{}
	}
	parent.children[string(key)] = n
	return n
}

// variant returns a node for the same place as n, which gives a part.
func (t *tree) variant(n *node, role block.Role, rank int) *node {
	for _, v := range n.variants {
		if v.role == role && v.rank == rank {
			return v
		}
	}
	v := t.newNode(n.path, n.key, false)
	v.role, v.rank, v.part, v.zone, v.depth = role, rank, t.newSlot(role, n.path, n.key), n.zone, n.depth
	n.variants = append(n.variants, v)
	return v
}

func (n *node) timeHint() timeHint {
	if n.hint == unknownHint {
		n.hint = hintOf(string(n.path))
	}
	return n.hint
}

// retained estimates the tree's memory.
func (t *tree) retained() int {
	const nodeBytes, topicBytes = 700, 200
	total := t.nodes*nodeBytes + len(t.topicDevices)*topicBytes + cap(t.layout.template)
	for _, column := range t.columns {
		total += column.Retained()
	}
	return total
}
