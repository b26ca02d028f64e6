package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

// bareText matches a line whose value has characters that mean something to YAML.
var bareText = regexp.MustCompile(`^\s*(- )?[\w-]+: (\[.*[*>@]|[*>@"]|[^\[{].*: )`)

// syntaxHint names the likely cause of a syntax error, which the parser words in its own terms.
func syntaxHint(text string, err error) string {
	if before, _, found := strings.Cut(text, ":\u00a0"); found {
		return fmt.Sprintf("; on line %d a no-break space follows a colon", strings.Count(before, "\n")+1)
	}
	if known, ok := errors.AsType[yaml.Error](err); ok && known.GetToken() != nil {
		lines, at := strings.Split(text, "\n"), known.GetToken().Position.Line-1
		if at >= 0 && at < len(lines) && bareText.MatchString(lines[at]) {
			return "; put text that has any of : * > @ \" in single quotes"
		}
	}
	return ""
}
