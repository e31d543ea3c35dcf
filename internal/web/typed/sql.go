package typed

import (
	"regexp"
	"strings"
	"time"

	"edgelog/internal/sql"
	"edgelog/internal/storage/scan"
)

var (
	literalPattern  = regexp.MustCompile(`^(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?|true|false)$`)
	bareNamePattern = regexp.MustCompile(`^[a-zA-Z_]\w*(?:\.[a-zA-Z_]\w*)*$`)
	constantPattern = regexp.MustCompile(`(?i)^(?:true|false|null)$`)
	orPattern       = regexp.MustCompile(`(?i)\bor\b`)
	likeEscaper     = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
)

// isLiteral holds for a number or a Boolean, which SQL takes with no quotes.
func isLiteral(value string) bool { return literalPattern.MatchString(value) }

func sqlText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// sqlName quotes a name only if SQL would not read it bare, since people see the condition.
func sqlName(name string) string {
	if bareNamePattern.MatchString(name) && !constantPattern.MatchString(name) {
		if _, err := sql.Restrict(new(scan.Query), name+" IS NULL", time.Time{}); err == nil {
			return name
		}
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// likePattern spells what follows LIKE, for some texts with anything between them.
func likePattern(texts []string) string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = likeEscaper.Replace(text)
	}
	pattern := sqlText(strings.Join(escaped, "%"))
	if strings.Contains(pattern, `\`) {
		return pattern + ` ESCAPE '\'`
	}
	return pattern
}
