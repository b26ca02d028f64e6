package engine

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	// Placeholder matches $1, $2 and so on in a template.
	Placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\d+`) })
	argument    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s"']+`) })
)

// ExpandTemplate fills in a command's template. $1 is the first argument, and the highest
// number takes the rest too. A template with no placeholder gets the arguments after it.
func ExpandTemplate(template, arguments string) string {
	words := argument().FindAllString(arguments, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	number := func(placeholder string) int {
		n, _ := strconv.Atoi(placeholder[1:]) // Too large a number names no argument either way.
		return n
	}
	highest := -1
	for _, found := range Placeholder().FindAllString(template, -1) {
		highest = max(highest, number(found))
	}
	text := Placeholder().ReplaceAllStringFunc(template, func(found string) string {
		switch n := number(found); {
		case n < 1 || n > len(words):
			return ""
		case n == highest:
			return strings.Join(words[n-1:], " ")
		default:
			return words[n-1]
		}
	})
	if highest < 0 && !strings.Contains(template, "$ARGUMENTS") {
		text += "\n\n$ARGUMENTS"
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "$ARGUMENTS", arguments))
}
