package fidelity

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Epoch milliseconds from 2001 to 2286 are taken for times.
	earliestTime, latestTime = 1e12, 1e13
	// A longer string is kept as its opening and a digest of the whole.
	longText, keptText = 600, 60
)

var (
	mintedID = regexp.MustCompile(`\b[a-z]{2,5}_[0-9a-f]{12}[0-9A-Za-z]{14}|\bcall_[0-9A-Za-z]+\b|\berr_[0-9a-f]{8}\b` +
		`|\b[0-9a-f]{64}\b|\b[0-9a-f]{40}\b|\b[0-7][0-9A-HJKMNP-TV-Z]{25}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`)
	cursor     = regexp.MustCompile(`\beyJ[\w-]{16,}(?:=|%3D)*`) // JSON in base64
	date       = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT`)
	port       = regexp.MustCompile(`(127\.0\.0\.1|localhost):\d+`)
	stackTrace = regexp.MustCompile(`(\n {4,}at [^\n]*)+`)
	shellPath  = regexp.MustCompile(`^(/usr)?(/local)?/bin/(ba|z|da)?sh$`)
)

// drawn are the keys whose values differ from run to run or machine to machine
// and have no form to know them by.
var drawn = []string{"slug", "pid", "hostname"}

// A normaliser replaces ids, times, paths and token counts, and nothing else.
// Each id gets a number, so that a transcript still shows what refers to what.
type normaliser struct {
	work     string
	password string
	aliases  map[string]string
	counts   map[string]int
	// texts remembers results, since a transcript repeats the same few keys and ids.
	texts map[string]string
}

func newNormaliser(work string) *normaliser {
	return &normaliser{work: work, aliases: map[string]string{}, counts: map[string]int{}, texts: map[string]string{}}
}

func (n *normaliser) value(key string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			inner := name
			if key == "tokens" {
				inner = key // All numbers below it are counts.
			}
			object[n.text(name)] = n.value(inner, v[name])
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = n.value(key, item)
		}
		return list
	case float64:
		return number(key, v)
	case string:
		if slices.Contains(drawn, key) && v != "" {
			return "(" + key + ")"
		}
		return abridge(n.text(v))
	default:
		return value
	}
}

func number(key string, v float64) any {
	switch {
	case key == "tokens" || slices.Contains(drawn, key):
		return 0.0
	case v >= earliestTime && v < latestTime:
		return "(time)"
	default:
		return v
	}
}

func (n *normaliser) text(s string) string {
	if _, known := n.texts[s]; !known {
		n.texts[s] = n.replace(s)
	}
	return n.texts[s]
}

func (n *normaliser) replace(s string) string {
	s = strings.ReplaceAll(s, n.work, "$WORK")
	s = strings.ReplaceAll(s, n.work[1:], "${WORK#/}") // 1.x gives paths from the root too.
	if n.password != "" {
		s = strings.ReplaceAll(s, n.password, "(password)")
	}
	s = stackTrace.ReplaceAllString(s, "\n(stack)")
	s = shellPath.ReplaceAllString(s, "(shell)")
	s = port.ReplaceAllString(s, "$1:(port)")
	s = date.ReplaceAllString(s, "(time)")
	s = cursor.ReplaceAllString(s, "(cursor)")
	return mintedID.ReplaceAllStringFunc(s, n.alias)
}

func (n *normaliser) alias(id string) string {
	kind, _, prefixed := strings.Cut(id, "_")
	switch {
	case !prefixed:
		kind = "id"
	case kind == "evt" || kind == "err":
		return kind + "#" // Nothing refers to these, and numbers would shift with each one missed.
	}
	if n.aliases[id] == "" {
		n.counts[kind]++
		n.aliases[id] = kind + "#" + strconv.Itoa(n.counts[kind])
	}
	return n.aliases[id]
}

func abridge(s string) string {
	if len(s) <= longText {
		return s
	}
	return fmt.Sprintf("%.*s… (%d bytes, %.4x)", keptText, s, len(s), sha256.Sum256([]byte(s)))
}
