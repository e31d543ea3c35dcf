package syntax

// A namedWindow is a name of the WINDOW clause. The items of SELECT come before that clause, so a
// window is made empty at its first mention, and filled in when its definition is read.
type namedWindow struct {
	name      *Expr // where it was first mentioned
	window    Window
	isDefined bool
}

func (p *parser) namedWindow(name *Expr) *namedWindow {
	for _, w := range p.windows {
		if w.name.Name == name.Name {
			return w
		}
	}
	w := &namedWindow{name: name}
	p.windows = append(p.windows, w)
	return w
}

// over reads
//
//	OVER (name | window)
func (p *parser) over() *Window {
	if at := p.take().at; p.inWindow {
		Fail(at, "a window cannot be ordered or partitioned by a window function: put that in a subquery")
	}
	if p.sees("(") {
		return p.window()
	}
	return &p.namedWindow(p.name("a window, as in OVER (ORDER BY ts)")).window
}

// defineWindow reads one definition of the WINDOW clause:
//
//	name AS window
func (p *parser) defineWindow() *namedWindow {
	name := p.name("the name of a window")
	w := p.namedWindow(name)
	if w.isDefined {
		Fail(name.At, "another WINDOW has this name")
	}
	p.expect("as")
	w.window, w.isDefined = *p.window(), true
	return w
}

func (p *parser) checkWindowNames() {
	for _, w := range p.windows {
		if !w.isDefined {
			Fail(w.name.At, "no WINDOW has this name")
		}
	}
}

// window reads
//
//	([PARTITION BY expr, …] [ORDER BY …] [frame])
func (p *parser) window() *Window {
	p.openBracket()
	p.inWindow = true
	w := &Window{}
	if p.accept("partition") {
		p.expect("by")
		w.PartitionBy = commaList(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	w.Frame = p.frame()
	switch {
	case p.seesAny("groups", "exclude"):
		Fail(p.peek().at, "GROUPS and EXCLUDE are not supported: a frame has ROWS or RANGE")
	case p.seesName() && w.PartitionBy == nil && w.OrderBy == nil && p.ahead(1).word != "by":
		Fail(p.peek().at, "a window that builds on another is not supported")
	case !p.sees(")"):
		p.expected("PARTITION BY, ORDER BY, a frame or ), in that order")
	}
	p.inWindow = false
	p.closeBracket()
	return w
}

// frame reads
//
//	[(ROWS | RANGE) (bound | BETWEEN bound AND bound)]
func (p *parser) frame() *Frame {
	if !p.seesAny("rows", "range") {
		return nil
	}
	unit := p.take()
	f := &Frame{IsRange: unit.word == "range"}
	hasEnd := p.accept("between")
	f.Start = p.bound()
	if hasEnd {
		p.expect("and")
		f.End = p.bound()
	}
	if f.Start.Side > f.End.Side || f.Start == (Bound{Side: Following}) || f.End == (Bound{Side: Preceding}) {
		Fail(unit.at, "this frame ends before it starts")
	}
	return f
}

// bound reads
//
//	CURRENT ROW | (UNBOUNDED | expr) (PRECEDING | FOLLOWING)
func (p *parser) bound() (b Bound) {
	if p.accept("current", "row") {
		return b
	}
	if !p.accept("unbounded") {
		b.Offset = p.binary(precedenceConcat)
	}
	switch {
	case p.accept("preceding"):
		b.Side = Preceding
	case p.accept("following"):
		b.Side = Following
	default:
		p.expected("PRECEDING or FOLLOWING")
	}
	return b
}
