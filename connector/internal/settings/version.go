package settings

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const oldestMinorOfLine1 = 16

var versionForm = regexp.MustCompile(`(?:^|v)(\d+)\.(\d+)`)

// LineOf returns the line, 1 or 2, of the OpenCode that printed this for --version.
func LineOf(output string) (int, error) {
	output = strings.TrimSpace(output)
	if match := versionForm.FindStringSubmatch(output); match != nil {
		major, _ := strconv.Atoi(match[1])
		minor, _ := strconv.Atoi(match[2])
		if major == 2 || major == 1 && minor >= oldestMinorOfLine1 {
			return major, nil
		}
	}
	return 0, fmt.Errorf("OpenCode version %.200q is not supported: install 1.x (opencode-ai 1.16 or later) "+
		"or 2.x (@opencode/cli 2.0 or later), or point COTAL_OPENCODE_BIN at one", output)
}
