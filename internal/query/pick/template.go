package pick

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Template is text with {field} holes. {{ and }} stand for braces.
type Template struct {
	Paths []string
	texts []string // around the holes
}

// ParseTemplate reads a template.
func ParseTemplate(text string) (t Template, err error) {
	var plain strings.Builder
	for rest := text; rest != ""; {
		switch {
		case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
			plain.WriteByte(rest[0])
			rest = rest[2:]
		case rest[0] == '{' || rest[0] == '}':
			path, after, closed := strings.Cut(rest[1:], "}")
			if path = strings.TrimSpace(path); rest[0] == '}' || !closed || path == "" || strings.Contains(path, "{") {
				return t, fmt.Errorf("%q has a stray brace: write a field like {min}, and a brace as {{ or }}", text)
			}
			t.Paths, t.texts, rest = append(t.Paths, path), append(t.texts, plain.String()), after
			plain.Reset()
		default:
			plain.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	t.texts = append(t.texts, plain.String())
	return t, nil
}

// Fill puts text in the holes.
func (t Template) Fill(textOf func(path string) string) string {
	text := t.texts[0]
	for i, path := range t.Paths {
		text += textOf(path) + t.texts[i+1]
	}
	return text
}

// MayMake is false if text can lie only within one hole of the filled template. Has says whether some other text holds it.
func (t Template) MayMake(text string, has func(string) bool) bool {
	for i, own := range t.texts {
		first, _ := utf8.DecodeRuneInString(own)
		last, _ := utf8.DecodeLastRuneInString(own)
		crosses := func(edge rune) bool {
			return own != "" && strings.ContainsRune(strings.ToLower(text), unicode.ToLower(edge))
		}
		afterHole, beforeHole := i > 0, i < len(t.Paths)
		if has(own) || afterHole && crosses(first) || beforeHole && crosses(last) || own == "" && afterHole && beforeHole {
			return true
		}
	}
	return false
}
