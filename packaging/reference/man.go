package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"edgelog/cli"
)

// manPages gives a page for each command, by file name.
func manPages() (map[string]string, error) {
	all := map[string]string{}
	for _, cmd := range commands(cli.Root()) {
		all[manName(cmd)+".1"] = string(md2man.Render([]byte(manPage(cmd))))
	}
	return all, nil
}

func manName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func manPage(cmd *cobra.Command) string {
	var page strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n\n", args...) }
	add("%% %q 1 \"\" \"edgelog %s\" \"edgelog\"", strings.ToUpper(manName(cmd)), cli.Version)
	add("# NAME\n\n%s - %s", manName(cmd), prose(cmd.Short))
	add("# SYNOPSIS\n\n%s", code(cmd.UseLine()))
	add("# DESCRIPTION")
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n  ") || strings.HasPrefix(paragraph, "\t") {
			add("```\n%s\n```", paragraph)
		} else {
			add("%s", prose(paragraph))
		}
	}
	if cmd.HasSubCommands() {
		add("# COMMANDS")
		for _, sub := range cmd.Commands() {
			add("**%s**(1)\n: %s", manName(sub), prose(sub.Short))
		}
	}
	if flags := flagsOf(cmd); len(flags) > 0 {
		add("# OPTIONS")
		for _, flag := range flags {
			spellings, help := describe(flag)
			add("%s\n: %s", spellings, help)
		}
	}
	add("# EXAMPLES\n\n```\n%s\n```", cmd.Example)
	add("# SEE ALSO")
	if cmd.HasParent() {
		add("**edgelog**(1), for the options that every command takes.")
	}
	add("The manual is in /usr/share/doc/edgelog.")
	return page.String()
}
