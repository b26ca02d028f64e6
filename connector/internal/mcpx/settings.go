package mcpx

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

// settingPrefix starts the name of every variable that configures the integration.
const settingPrefix = "MCPX_PLUGIN_"

// backend says what serves a tool call.
type backend string

const (
	daemonThenBinary backend = "auto"
	daemonOnly       backend = "v1"
	binaryOnly       backend = "cli"
)

// detail says how much of a session's identity its commands are told.
type detail string

const (
	minimal  detail = "minimal"
	standard detail = "standard"
	full     detail = "full"
)

// autoFlag is a switch that may be left for the integration to decide.
type autoFlag struct{ set, on bool }

func (f autoFlag) or(otherwise bool) bool { return f.on || !f.set && otherwise }

// config holds all that is read from the environment.
type config struct {
	bin            string
	binArgs        []string
	backend        backend
	discoveryRetry time.Duration
	env            detail
	instructions   bool
	tools          bool
	toolTiming     bool
	annotate       bool
	remember       scope
	daemonTools    autoFlag
	headless       autoFlag
	disabledTools  []string

	daemonEndpoint, endpoint, socket string
	bearerToken                      string

	stateDir, stateHome, home, runtimeDir, tempDir string
}

// A setter stores a variable's value, or says what it should have been.
type setter func(value string) (want string)

// declared maps each variable that may be read to its field. Nothing else in
// the package looks at the environment.
func (c *config) declared() map[string]setter {
	return map[string]setter{
		"MCPX_PLUGIN_BIN":             text(&c.bin),
		"MCPX_PLUGIN_BIN_ARGS":        arguments(&c.binArgs),
		"MCPX_PLUGIN_BACKEND":         oneOf(&c.backend, daemonThenBinary, daemonOnly, binaryOnly),
		"MCPX_PLUGIN_DISCOVERY_RETRY": duration(&c.discoveryRetry),
		"MCPX_PLUGIN_ENV":             oneOf(&c.env, minimal, standard, full),
		"MCPX_PLUGIN_INSTRUCTIONS":    flag(&c.instructions),
		"MCPX_PLUGIN_TOOLS":           flag(&c.tools),
		"MCPX_PLUGIN_TOOL_TIMING":     flag(&c.toolTiming),
		"MCPX_PLUGIN_ANNOTATE":        flag(&c.annotate),
		"MCPX_PLUGIN_REMEMBER":        oneOf(&c.remember, scopes...),
		"MCPX_PLUGIN_DAEMON_TOOLS":    flagOrAuto(&c.daemonTools),
		"MCPX_PLUGIN_HEADLESS":        flagOrAuto(&c.headless),
		"MCPX_PLUGIN_DISABLED_TOOLS":  names(&c.disabledTools),
		"MCPX_DAEMON_ENDPOINT":        text(&c.daemonEndpoint),
		"MCPX_ENDPOINT":               text(&c.endpoint),
		"MCPX_SOCKET":                 text(&c.socket),
		"MCPX_TRANSPORT_BEARER_TOKEN": text(&c.bearerToken),
		"MCPX_STATE_DIR":              text(&c.stateDir),
		"XDG_STATE_HOME":              text(&c.stateHome),
		"HOME":                        text(&c.home),
		"XDG_RUNTIME_DIR":             text(&c.runtimeDir),
		"TMPDIR":                      text(&c.tempDir),
	}
}

// loadConfig reads the declared variables. As in mcpx, a value that makes no
// sense counts as unset; the warnings say so.
func loadConfig(env []string) (c config, warnings []string) {
	c = config{backend: daemonThenBinary, discoveryRetry: time.Minute, env: full, annotate: true, remember: forSession, tempDir: "/tmp"}
	declared := c.declared()
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		switch set, known := declared[name]; {
		case !known && strings.HasPrefix(name, settingPrefix):
			warnings = append(warnings, name+" is not an mcpx setting, and is ignored")
		case known && value != "":
			if want := set(value); want != "" {
				warnings = append(warnings, fmt.Sprintf("%s=%q is ignored: want %s", name, value, want))
			}
		}
	}
	return c, warnings
}

func text(field *string) setter {
	return func(value string) string {
		*field = value
		return ""
	}
}

func names(field *[]string) setter {
	return func(value string) string {
		*field = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		return ""
	}
}

func arguments(field *[]string) setter {
	return func(value string) string {
		var list []string
		if !strings.HasPrefix(value, "[") {
			list = strings.Fields(value)
		} else if json.Unmarshal([]byte(value), &list) != nil {
			return "a JSON array of strings, or words"
		}
		*field = list
		return ""
	}
}

func oneOf[T ~string](field *T, choices ...T) setter {
	return func(value string) string {
		choice := T(strings.ToLower(value))
		if !slices.Contains(choices, choice) {
			return fmt.Sprintf("one of %v", choices)
		}
		*field = choice
		return ""
	}
}

func duration(field *time.Duration) setter {
	return func(value string) string {
		d, err := time.ParseDuration(value)
		if err != nil || d < 0 {
			return "a duration such as 30s"
		}
		*field = d
		return ""
	}
}

func flag(field *bool) setter {
	return func(value string) string {
		on, ok := settings.ParseBool(value)
		if !ok {
			return "1, true, yes, on, 0, false, no or off"
		}
		*field = on
		return ""
	}
}

func flagOrAuto(field *autoFlag) setter {
	return func(value string) string {
		if strings.EqualFold(value, "auto") {
			*field = autoFlag{}
			return ""
		}
		if want := flag(&field.on)(value); want != "" {
			return "auto, " + want
		}
		field.set = true
		return ""
	}
}
