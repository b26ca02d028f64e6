package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	keyLine = regexp.MustCompile(`^(\w+)\s*:(.*)`)
	// hashedValue is a word with a # where a value or a list's next entry belongs.
	hashedValue = regexp.MustCompile(`(?:^|^\s*-\s|[,\[])\s*(#[\w*>][^\s,\]]*)`)
	// hashedTail is such a word after a list that has no brackets to end it.
	hashedTail = regexp.MustCompile(`^\s*[\w*>][^#"']*\s(#[\w*>][^\s,]*)(?:[\s,]+#\S+)*\s*$`)
	comment    = regexp.MustCompile(`(?:^|\s)#(?:\s.*|#.*|$)`)
)

var channelKeys = []string{"subscribe", "allowSubscribe", "allowPublish", "quiet", "muted"}

// checkHashes refuses a value that is written as people write channels, #team. To YAML that is a comment, and the value is lost.
func checkHashes(path, front string) error {
	var key string
	for i, line := range strings.Split(front, "\n") {
		text := comment.ReplaceAllString(line, "")
		if match := keyLine.FindStringSubmatch(text); match != nil {
			key, text = match[1], match[2]
		} else if !slices.Contains(listKeys, key) || strings.HasPrefix(strings.TrimSpace(text), "#") {
			continue // A whole line may be commented out.
		}
		match := hashedValue.FindStringSubmatch(text)
		if match == nil && slices.Contains(channelKeys, key) {
			match = hashedTail.FindStringSubmatch(text)
		}
		isList := slices.Contains(listKeys, key)
		if match != nil && (isList || slices.Contains(scalarKeys, key) && strings.HasPrefix(strings.TrimSpace(text), "#")) {
			return fmt.Errorf("%s:%d: %s: to YAML %s starts a comment; write it without the #, or put a space after the # if it is one", path, i+1, key, match[1])
		}
	}
	return nil
}
