// Package channel checks and matches the names of Cotal's channels.
package channel

import (
	"errors"
	"fmt"
	"strings"
)

const maxLength = 4096

// IsToken reports whether text is one segment of a subject: one or more
// letters, digits, dashes or underscores.
func IsToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !IsTokenRune(r) })
}

// IsTokenRune reports whether r may be part of a token.
func IsTokenRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
}

// CheckPattern refuses what cannot be subscribed to. A pattern is a channel in
// which any segment may be "*", and the last may be ">".
func CheckPattern(pattern string) error {
	if len(pattern) > maxLength {
		return fmt.Errorf("a channel is at most %d characters long", maxLength)
	}
	if pattern == "" {
		return errors.New("a channel cannot be empty")
	}
	if name, hashed := strings.CutPrefix(pattern, "#"); hashed {
		return fmt.Errorf("%q is not a channel: write %s, without the #", pattern, name)
	}
	segments := strings.Split(pattern, ".")
	for i, segment := range segments {
		if IsToken(segment) || segment == "*" || segment == ">" && i == len(segments)-1 {
			continue
		}
		return fmt.Errorf("%q is not a channel: use letters, digits, - and _, in segments joined by dots", pattern)
	}
	return nil
}

// Check refuses what is not the name of one channel.
func Check(name string) error {
	if err := CheckPattern(name); err != nil {
		return err
	}
	if !IsConcrete(name) {
		return fmt.Errorf("%q is a pattern: name one channel, without * or >", name)
	}
	return nil
}

// IsConcrete reports whether a pattern is free of wildcards.
func IsConcrete(pattern string) bool { return !strings.ContainsAny(pattern, "*>") }

// Covers reports whether outer matches every channel that inner matches. Inner
// may be a channel or a pattern. "a.>" does not cover "a".
func Covers(outer, inner string) bool {
	for {
		want, outerRest, outerGoesOn := strings.Cut(outer, ".")
		got, innerRest, innerGoesOn := strings.Cut(inner, ".")
		switch {
		case want == ">":
			return true
		case got == ">", want != "*" && want != got, outerGoesOn != innerGoesOn:
			return false
		case !outerGoesOn:
			return true
		}
		outer, inner = outerRest, innerRest
	}
}

// Allowed reports whether one of the patterns covers inner.
func Allowed(patterns []string, inner string) bool {
	for _, pattern := range patterns {
		if Covers(pattern, inner) {
			return true
		}
	}
	return false
}
