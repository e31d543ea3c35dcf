package main

import (
	"fmt"
	"html"
	"strings"

	"edgelog/bench/drive"
)

// The chart's layout, in pixels.
const (
	panelWidth, panelsAcross = 420, 2
	nameWidth, longestBar    = 96, 230
	lineHeight, titleHeight  = 22, 36
)

// chartStyle has no background, and mid-tones that read on white and on black: an image cannot ask the page for its theme.
const chartStyle = `<style>
text { font: 13px system-ui, sans-serif; fill: #76808b }
.heading { font-weight: 700 }
rect { fill: #8b949e }
.ours rect, .ours text { fill: #2b7fe0; font-weight: 700 }
</style>`

// chart draws a panel of bars for each headline figure, each on a linear scale of its own.
func (c comparison) chart(title string) string {
	var panels strings.Builder
	count, panelHeight := 0, (len(c)+2)*lineHeight
	for i, figure := range c[0].figures {
		if figure.Headline && figure.Value > 0 {
			fmt.Fprintf(&panels, "<g transform=\"translate(%d %d)\">\n%s</g>\n",
				count%panelsAcross*panelWidth, titleHeight+count/panelsAcross*panelHeight, c.panel(i))
			count++
		}
	}
	width, height := panelsAcross*panelWidth, titleHeight+(count+panelsAcross-1)/panelsAcross*panelHeight
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>%s</title>
%s
<text y="16">%[3]s</text>
%[5]s</svg>
`, width, height, html.EscapeString(title), chartStyle, panels.String())
}

func (c comparison) panel(figure int) string {
	ours, better, most := c[0].figures[figure], "less", 0.0
	if ours.MoreIsBetter {
		better = "more"
	}
	for _, column := range c {
		most = max(most, column.figures[figure].Value)
	}
	var panel strings.Builder
	fmt.Fprintf(&panel, "<text y=\"14\"><tspan class=\"heading\">%s</tspan> (%s is better)</text>\n", html.EscapeString(ours.Label), better)
	for i, column := range c {
		class, value := "peer", column.figures[figure].Value
		if i == 0 {
			class = "ours"
		}
		top, length := (i+1)*lineHeight+2, max(1, longestBar*value/most)
		fmt.Fprintf(&panel, `<g class="%s"><text y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="16"/><text x="%.1f" y="%[2]d">%[8]s</text></g>`+"\n",
			class, top+13, column.name, nameWidth, top, length, nameWidth+length+6, drive.Spell(value))
	}
	return panel.String()
}
