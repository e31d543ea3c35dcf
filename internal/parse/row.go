package parse

import (
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// admit finds the parts of the current record and applies the rules, or else refuses it.
func (p *Parser) admit(number int, isLine bool) (found *parts, ok bool) {
	if p.fields += len(p.given.labels); p.fields > MaxFields {
		p.rules.endRecord()
		p.refuseRecord(number, tooManyFields)
		return found, false
	}
	if p.clock.IsAmbiguous = false; p.rules != nil {
		found = p.applyRules(isLine)
	} else {
		found = p.findParts()
		found.mark()
	}
	device := p.given.parts[block.Device]
	if it := found.of[block.Device]; it != nil {
		device = p.text(it)
	}
	if len(device) > MaxDeviceBytes {
		p.refuseRecord(number, deviceTooLong)
		return found, false
	}
	if p.clock.IsAmbiguous && found.of[block.Stamp] == nil && !p.given.hasTime {
		if p.batch.Ambiguous++; p.batch.Ambiguous == 1 {
			p.batch.Ambiguity = Refusal{number, p.clock.Ambiguity()}
			p.explain(p.batch.Ambiguity)
		}
	}
	return found, true
}

// addRecord stores the current JSON record.
func (p *Parser) addRecord(number int) {
	found, ok := p.admit(number, false)
	if !ok {
		return
	}
	p.addItems()
	if len(p.given.labels) > 0 {
		p.template = append(p.template[:0], byte(pattern.Template))
		p.addTemplate()
	}
	p.endRow(found)
}

func (p *Parser) addItems() {
	for i := 0; i < len(p.items); i++ {
		switch it := &p.items[i]; it.kind {
		case pattern.Object:
			if isShuffled := p.addObject(i); isShuffled {
				i += p.addInFixedOrder(i)
			}
		case pattern.Array:
			p.table.AddArray(it.slot().Column, int(it.start))
		default:
			p.table.AddScalar(it.slot().Column, it.kind, p.text(it))
		}
	}
}

func (it *item) slot() *block.Member {
	if it.isPart {
		return &it.node.part
	}
	return &it.node.field
}

// addInFixedOrder adds the values of a shuffled object if they are all scalars, and returns how many it added.
func (p *Parser) addInFixedOrder(at int) int {
	object := &p.items[at]
	values, shape := p.items[at+1:][:object.start], &object.node.shape
	if slices.ContainsFunc(values, func(it item) bool { return !it.kind.Scalar() }) {
		return 0
	}
	order := shape.known.AppendFixedOrder(make([]uint8, 0, block.MaxShuffled), shape.members)
	for _, i := range order {
		p.table.AddScalar(shape.members[i].Column, values[i].kind, p.text(&values[i]))
	}
	return len(order)
}

// addObject adds an object's shape.
func (p *Parser) addObject(at int) (isShuffled bool) {
	object := &p.items[at]
	last, order, column := &object.node.shape, &object.node.order, object.slot().Column
	same := len(last.members) == int(object.start) && len(last.Pattern) > 0
	if !same {
		last.members = slices.Grow(last.members[:0], int(object.start))[:object.start]
	}
	at++
	for i := range last.members {
		it := &p.items[at]
		if member := it.slot(); member != last.members[i] {
			last.members[i], same = member, false
		}
		if at++; !it.kind.Scalar() {
			at = int(it.end)
		}
	}
	if order.endObject() && object.start >= 2 && object.start <= block.MaxShuffled && p.table.AddShuffled(column, &last.known, last.members) {
		last.Pattern = last.Pattern[:0]
		return true
	}
	if !same {
		last.Pattern = append(last.Pattern[:0], byte(pattern.Object))
		for _, member := range last.members {
			last.Pattern = append(last.Pattern, member.Text...)
		}
		last.Changed()
	}
	p.table.AddKnownShape(column, &last.KnownShape)
	return false
}

func (p *Parser) endRow(found *parts) {
	device, time, identity := p.given.parts[block.Device], p.arrival, uint64(0)
	if it := found.of[block.Device]; it != nil {
		device = p.text(it)
		noteKey(&p.batch.DeviceKey, it)
	} else if len(device) > 0 {
		p.table.AddScalar(p.givenColumns[block.Device], pattern.String, device)
	}
	if p.table.Rows() == 0 && p.batch.DeviceKey == "" && p.hasKeys && p.given.isDeviceDefault {
		p.noteLikelyDevice()
	}
	if p.given.hasMore || p.impliedLevel != "" {
		p.addGivenParts(found)
	}
	switch stamp := found.of[block.Stamp]; {
	case stamp != nil:
		time = found.time
		noteKey(&p.batch.TimeKey, stamp)
	case p.given.hasTime:
		time = p.given.time
	default:
		found.of[block.Seq] = nil
		if borrowed, ok := p.borrowTime(); ok {
			time = borrowed
		} else {
			p.batch.Unstamped++
		}
	}
	// Equal records that took their time of arrival are no duplicates, and neither are their copies.
	if seq := found.of[block.Seq]; seq != nil && !p.tookArrival {
		identity = block.Identity(device, time, p.text(seq))
	}
	if p.table.Rows() == 0 && len(p.spare) > 0 {
		spare := p.spare[len(p.spare)-1]
		p.open, p.spare = Block{spare.Encoded[:0], spare.Times[:0], spare.Identities[:0], spare.Ordinals[:0]}, p.spare[:0]
	}
	p.table.EndRow(time)
	p.open.Times, p.open.Identities = append(p.open.Times, time), append(p.open.Identities, identity)
	p.open.Ordinals = append(p.open.Ordinals, p.ordinal)
}

func (p *Parser) addGivenParts(found *parts) {
	for _, role := range [...]block.Role{block.Type, block.Level, block.Module} {
		text := p.given.parts[role]
		if role == block.Level && p.impliedLevel != "" {
			p.scratch = append(p.scratch[:0], p.impliedLevel...)
			text = p.scratch
		}
		if found.of[role] == nil && len(text) > 0 {
			p.table.AddScalar(p.givenColumns[role], pattern.String, text)
		}
	}
}

func noteKey(key *string, it *item) {
	if *key == "" {
		*key = string(it.node.path[1:])
	}
}

func (p *Parser) endBlock() {
	if p.table.Rows() > 0 {
		p.open.Encoded = p.table.Encode(p.open.Encoded, &p.encoder, time.Unix(0, p.arrival).Unix())
		p.batch.Blocks, p.open = append(p.batch.Blocks, p.open), Block{}
	}
	if p.nodes > maxColumns {
		p.tree = newTree(p.keys, p.profiles)
	}
}
