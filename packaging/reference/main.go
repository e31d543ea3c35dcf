// Reference writes the generated parts of docs/reference/cli.md, http.md and configuration.md, or the man pages.
// It is a program of its own so that none of it enters the binary. Its tests check the whole manual.
//
//	go run ./packaging/reference
//	go run ./packaging/reference -man FOLDER
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const referenceFolder = "docs/reference"

func main() {
	log.SetFlags(0)
	man := flag.String("man", "", "write the man pages into this `folder`, and leave docs/ alone")
	flag.Parse()
	folder, generate := referenceFolder, func() (map[string]string, error) { return pages(referenceFolder) }
	if *man != "" {
		folder, generate = *man, manPages
	}
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// A part is what lies between the lines "<!-- generated: NAME -->" and "<!-- end -->" of a page.
type part struct {
	page, name string
	write      func() (string, error)
}

var parts = []part{
	{"cli.md", "commands", commandTable},
	{"cli.md", "filters", filterTable},
	{"cli.md", "flags", commandSections},
	{"http.md", "routes", routeTable},
	{"configuration.md", "settings", settingTable},
	{"configuration.md", "tables", keyTable},
}

// pages gives the pages in docs as they should be.
func pages(docs string) (map[string]string, error) {
	all := map[string]string{}
	for _, p := range parts {
		if all[p.page] == "" {
			text, err := os.ReadFile(filepath.Join(docs, p.page))
			if err != nil {
				return nil, err
			}
			all[p.page] = string(text)
		}
		start, end := "<!-- generated: "+p.name+" -->\n", "<!-- end -->\n"
		before, rest, _ := strings.Cut(all[p.page], start)
		_, after, ok := strings.Cut(rest, end)
		if !ok {
			return nil, fmt.Errorf("%s lacks the lines %q and %q", p.page, start, end)
		}
		text, err := p.write()
		if err != nil {
			return nil, err
		}
		all[p.page] = before + start + "\n" + text + "\n" + end + after
	}
	return all, nil
}
