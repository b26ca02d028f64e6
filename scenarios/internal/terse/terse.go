// Package terse cuts text down to what a reader of a failure needs, and keeps it from steering their terminal.
package terse

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Printable drops colours, and spells out every other character that is not plain text, but for line feeds and tabs.
func Printable(text string) string {
	var plain strings.Builder
	for _, letter := range colours.ReplaceAllString(text, "") {
		if unicode.IsPrint(letter) || letter == '\n' || letter == '\t' {
			plain.WriteRune(letter)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRune(letter), "'"))
		}
	}
	return plain.String()
}

// Clip leaves out the middle of a text that has more letters than that.
func Clip(text string, most int) string {
	letters := []rune(text)
	if len(letters) <= most {
		return text
	}
	tail := most / 3
	return string(letters[:most-tail-1]) + "…" + string(letters[len(letters)-tail:])
}

var (
	goType     = regexp.MustCompile(`<[\w.*\[\]{} ]+( \| [^<>]*)?>:\s*`)
	indented   = regexp.MustCompile(`\n[ \t]+`)
	comparison = regexp.MustCompile(`\n((?:not )?to )`)
)

// Gomega puts a failure's message on a line or two, without Go's types, and cuts each long value short.
func Gomega(message string) string {
	const widest, mostLines = 240, 6
	lines := strings.Split(indented.ReplaceAllString(goType.ReplaceAllString(strings.TrimSpace(message), ""), " "), "\n")
	for i, line := range lines {
		lines[i] = Clip(line, widest)
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], "…")
	}
	return comparison.ReplaceAllString(strings.Join(lines, "\n"), " $1")
}

var (
	trouble = regexp.MustCompile(`(?i)error|warn|fail|fatal|panic|refus|cannot|could not|denied|exception|violation|stopped|timed? ?out`)
	routine = regexp.MustCompile(`(?i)level"?[=:] ?"?(info|debug|trace)`)
	numbers = regexp.MustCompile(`[0-9]+`)
	stamp   = regexp.MustCompile(`^time=\S+ `)
)

// Errors picks the lines of a log that tell of trouble.
func Errors(log string) []string {
	return pick(log, func(line string) bool { return trouble.MatchString(line) && !routine.MatchString(line) })
}

// Lines picks from all the lines of a log.
func Lines(log string) []string { return pick(log, func(string) bool { return true }) }

// pick keeps the first and the last few lines that are wanted. Of those that differ only in numbers, one is kept.
func pick(log string, wanted func(string) bool) (picked []string) {
	const first, last, widest = 2, 3, 240
	seen := map[string]bool{"": true}
	for line := range strings.Lines(log) {
		line = stamp.ReplaceAllString(Printable(strings.TrimSpace(line)), "")
		if key := numbers.ReplaceAllString(line, "0"); !seen[key] && wanted(line) {
			seen[key], picked = true, append(picked, Clip(line, widest))
		}
	}
	if len(picked) > first+last {
		return slices.Concat(picked[:first], []string{"…"}, picked[len(picked)-last:])
	}
	return picked
}
