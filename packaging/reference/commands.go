package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"edgelog/cli"
	"edgelog/internal/api"
)

// commandPages names the pages that explain a command, where there are any.
var commandPages = map[string][]string{
	"serve":    {"http.md", "sources.md", "../guide/install.md"},
	"ingest":   {"ingest.md", "formats.md"},
	"query":    {"explore.md", "recipes.md"},
	"tail":     {"explore.md#following"},
	"patterns": {"explore.md#kinds-of-message"},
	"sql":      {"sql.md"},
	"history":  {"history.md"},
	"views":    {"views.md"},
	"status":   {"retention.md#in-status", "sources.md"},
	"check":    {"reliability.md", "against.md"},
	"compact":  {"cold.md"},
	"delete":   {"delete.md"},
	"usage":    {"cost.md#usage"},
	"plan":     {"cost.md#plan"},
	"config":   {"configuration.md"},
	"flush":    {"cold.md"},
	"warm":     {"warm.md"},
	"export":   {"export.md"},
	"gateways": {"fleet.md"},
	"restore":  {"fleet.md"},
	"forget":   {"cold.md#a-lost-catalog-a-lost-tier"},
	"bench":    {"../internals/performance.md"},

	"completion": {"../guide/install.md#completion"},
}

// commands lists cmd and all below it.
func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, commands(sub)...)
	}
	return all
}

func commandTable() (string, error) {
	t := newTable("Command", "Does", "See")
	for _, cmd := range cli.Root().Commands() {
		t.row(fmt.Sprintf("[`%s`](#edgelog-%[1]s)", cmd.Name()), prose(cmd.Short), see(commandPages[cmd.Name()]...))
	}
	return t.String() + "\nEvery command takes:\n\n" + flagTable(flagsOf(cli.Root())), nil
}

func filterTable() (string, error) {
	query, _, err := cli.Root().Find([]string{"query"})
	filters, _ := splitFilters(query)
	return flagTable(filters), err
}

func commandSections() (string, error) {
	var sections []string
	for _, cmd := range cli.Root().Commands() {
		text := fmt.Sprintf("### edgelog %s\n\n%s", cmd.Name(), indent(cmd.Example))
		var takes []string
		if _, arguments, ok := strings.Cut(cmd.Use, " "); ok {
			takes = append(takes, code(arguments))
		}
		var subs []string
		for _, sub := range cmd.Commands() {
			subs = append(subs, sub.Name())
		}
		if len(subs) > 0 {
			takes = append(takes, "one of "+code(subs...))
		}
		filters, own := splitFilters(cmd)
		if len(filters) > 0 {
			takes = append(takes, "the [filters](#filters)")
		}
		if len(takes) > 0 {
			text += "\nIt takes " + strings.Join(takes, " and ") + ".\n"
		}
		if len(own) > 0 {
			text += "\n" + flagTable(own)
		}
		sections = append(sections, text)
	}
	return strings.Join(sections, "\n"), nil
}

func flagsOf(cmd *cobra.Command) (flags []*pflag.Flag) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, flag)
		}
	})
	return flags
}

// splitFilters sets the filters apart, if the command has them all.
func splitFilters(cmd *cobra.Command) (filters, own []*pflag.Flag) {
	params := slices.DeleteFunc(slices.Clone(api.FilterParams), func(p api.Param[api.Query]) bool { return p.Help == "" })
	for _, flag := range flagsOf(cmd) {
		if slices.ContainsFunc(params, func(p api.Param[api.Query]) bool { return api.FlagName(p.Name) == flag.Name && p.Help == flag.Usage }) {
			filters = append(filters, flag)
		} else {
			own = append(own, flag)
		}
	}
	if len(filters) < len(params) {
		return nil, flagsOf(cmd)
	}
	return filters, own
}

func flagTable(flags []*pflag.Flag) string {
	t := newTable("Flag", "Meaning")
	for _, flag := range flags {
		t.row(describe(flag))
	}
	return t.String()
}

// describe gives a flag's spellings and its help, as Markdown.
func describe(flag *pflag.Flag) (spellings, help string) {
	value, help := pflag.UnquoteUsage(flag)
	spellings = code(strings.TrimSpace("--" + flag.Name + " " + value))
	if flag.Shorthand != "" {
		spellings = code("-"+flag.Shorthand) + ", " + spellings
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		help += " (default " + flag.DefValue + ")"
	}
	return spellings, prose(help)
}

// indent turns lines that help sets off by two spaces into a block of code.
func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ") + "\n"
}
