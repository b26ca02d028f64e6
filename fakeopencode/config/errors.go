package config

import (
	"fmt"
	"strings"
)

// Error is a malformed document. As JSON it is the body of the 400 that 1.x answers with.
type Error struct {
	Name string    `json:"name"` // ConfigJsonError or ConfigInvalidError
	Data ErrorData `json:"data"`

	summary string
}

// ErrorData says which document is malformed, and how.
type ErrorData struct {
	Path    string  `json:"path"`
	Message string  `json:"message,omitempty"`
	Issues  []Issue `json:"issues,omitempty"`
}

// Issue is one value that does not fit.
type Issue struct {
	Path    []string `json:"path"`
	Message string   `json:"message"`
}

func (e *Error) Error() string { return e.summary }

func unreadable(path, message string) *Error {
	return &Error{"ConfigInvalidError", ErrorData{Path: path, Message: message}, path + ": " + message}
}

func invalid(path string, issues ...Issue) *Error {
	place := strings.Join(append([]string{"$"}, issues[0].Path...), ".")
	summary := fmt.Sprintf("%s: %s: %s", path, place, issues[0].Message)
	return &Error{"ConfigInvalidError", ErrorData{Path: path, Issues: issues}, summary}
}

// syntaxError restates an error of hujson in the layout of the parser that OpenCode uses.
func syntaxError(path, text string, err error) *Error {
	line, column := 1, 1
	place, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
	_, _ = fmt.Sscanf(place, "line %d, column %d", &line, &column) // without a place, the start will do
	lines := strings.Split(text, "\n")
	message := fmt.Sprintf("\n--- JSONC Input ---\n%s\n--- Errors ---\n%s at line %d, column %d\n   Line %d: %s\n%s^\n--- End ---",
		text, syntaxCode(cause), line, column, line, lines[min(line, len(lines))-1], strings.Repeat(" ", column+9))
	return &Error{"ConfigJsonError", ErrorData{Path: path, Message: message}, fmt.Sprintf("%s:%d:%d: %s", path, line, column, cause)}
}

func syntaxCode(cause string) string {
	for _, known := range [][2]string{
		{"parsing string", "UnexpectedEndOfString"},
		{"parsing comment", "UnexpectedEndOfComment"},
		{"unexpected EOF", "CloseBraceExpected"},
		{"after object name", "ColonExpected"},
		{"after top-level value", "EndOfFileExpected"},
		{" value (expecting", "CommaExpected"},
		{"at start of value", "ValueExpected"},
	} {
		if strings.Contains(cause, known[0]) {
			return known[1]
		}
	}
	return "InvalidSymbol"
}
