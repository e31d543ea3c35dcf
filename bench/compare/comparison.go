package main

import (
	"fmt"
	"math"
	"slices"

	"edgelog/bench/drive"
	"edgelog/bench/workload"
	"edgelog/internal/text/units"
)

// A comparison has edgelog's column first. All columns have the same figures in the same order.
type comparison []column

type column struct {
	name    string
	figures []drive.Figure
}

// bestFigures takes each figure from the set-up that did best on it.
func bestFigures(results []drive.Result) (best []drive.Figure) {
	for _, result := range results {
		for i, figure := range slices.Concat(result.Figures(), result.QueryFigures()) {
			if i == len(best) {
				best = append(best, figure)
			} else if lead(figure, best[i]) > 1 {
				best[i] = figure
			}
		}
	}
	if first := results[0]; len(first.Queries) > 0 {
		queries := best[len(first.Figures()):][:len(first.Queries)]
		best = append(best, queryMean(workload.Standard(queries)))
	}
	return best
}

func queryMean(queries []drive.Figure) drive.Figure {
	logs := 0.0
	for _, query := range queries {
		logs += math.Log(query.Value)
	}
	return drive.Figure{
		Label:    fmt.Sprintf("First %d queries, geometric mean, ms", len(queries)),
		Value:    math.Exp(logs / float64(len(queries))),
		Headline: true,
	}
}

// lead is how many times better ours is than theirs; under 1 it is worse. It is 0 if either was not measured.
func lead(ours, theirs drive.Figure) float64 {
	switch {
	case ours.Value == 0 || theirs.Value == 0:
		return 0
	case ours.MoreIsBetter:
		return ours.Value / theirs.Value
	}
	return theirs.Value / ours.Value
}

func spellLead(times float64) string {
	switch {
	case times == 0:
		return ""
	case times < 1:
		return drive.Spell(1/times) + "x worse"
	}
	return drive.Spell(times) + "x better"
}

func (c comparison) table(title string) table {
	header := []string{"Figure", c[0].name}
	for _, peer := range c[1:] {
		header = append(header, peer.name, "edgelog is")
	}
	t := table{title: title, rows: [][]string{header}}
	for i, ours := range c[0].figures {
		row := []string{ours.Label, drive.Spell(ours.Value)}
		for _, peer := range c[1:] {
			row = append(row, drive.Spell(peer.figures[i].Value), spellLead(lead(ours, peer.figures[i])))
		}
		t.rows = append(t.rows, row)
	}
	return t
}

// agreement says how much the agreement rests on, since empty answers agree too.
func agreement(queries []drive.Timing) string {
	rows := 0
	for _, query := range queries {
		rows += query.Rows
	}
	return fmt.Sprintf("The answers agree; edgelog's have %s.", units.Count(rows, "row"))
}
