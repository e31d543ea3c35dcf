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
//	([PARTITION BY expr, …] [ORDER BY …])
func (p *parser) window() *Window {
	p.openBracket()
	p.inWindow = true
	w := &Window{}
	if p.accept("partition") {
		p.expect("by")
		w.PartitionBy = commaList(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	switch {
	case p.seesAny("rows", "range", "groups"):
		Fail(p.peek().at, "window frames are not supported: the window functions are lag, lead and row_number")
	case p.seesName() && w.PartitionBy == nil && w.OrderBy == nil && p.ahead(1).word != "by":
		Fail(p.peek().at, "a window that builds on another is not supported")
	case !p.sees(")"):
		p.expected("PARTITION BY, ORDER BY or ), in that order")
	}
	p.inWindow = false
	p.closeBracket()
	return w
}
