package mcpx

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const noOutput = "(no output)"

// oneLine keeps text that others wrote from adding a line to a list.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func renderNamespaces(reply []byte) (string, error) {
	var namespaces []struct {
		Namespace, Description string
		Tools                  int
	}
	if err := json.Unmarshal(reply, &namespaces); err != nil {
		return "", err
	}
	var lines []string
	for _, n := range namespaces {
		lines = append(lines, oneLine(fmt.Sprintf("%s (%d tools) %s", n.Namespace, n.Tools, n.Description)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "The daemon serves no namespaces."), nil
}

// renderRun words the outcome of a script. One that failed is still a result: the model can mend it.
func renderRun(reply []byte) (string, error) {
	var run struct {
		Result, Emits, Logs, Artifacts, Error json.RawMessage
		Stdout                                string
		StdoutTruncated, TimedOut             bool
		ExitCode                              int
	}
	if err := json.Unmarshal(reply, &run); err != nil {
		return "", err
	}
	var sections []string
	add := func(when bool, text string) {
		if when {
			sections = append(sections, text)
		}
	}
	add(run.Stdout != "", strings.TrimRight(run.Stdout, "\n"))
	add(run.StdoutTruncated, "(the output was cut short)")
	add(isSet(run.Result), "result: "+plain(run.Result))
	add(hasItems(run.Emits), "emits: "+plain(run.Emits))
	add(hasItems(run.Logs), "logs: "+plain(run.Logs))
	add(hasItems(run.Artifacts), "artifacts: "+plain(run.Artifacts))
	add(isSet(run.Error) && plain(run.Error) != "", "error: "+plain(run.Error))
	add(run.TimedOut, "The script timed out.")
	add(run.ExitCode != 0, fmt.Sprintf("The script exited with code %d.", run.ExitCode))
	return cmp.Or(strings.Join(sections, "\n"), noOutput), nil
}

func isSet(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func hasItems(list json.RawMessage) bool { return isSet(list) && string(list) != "[]" }

// plain is a string's own text, or else the JSON.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func renderDaemons(daemons []candidate, present finding) string {
	var text strings.Builder
	if len(daemons) == 0 {
		text.WriteString("No mcpx daemon is running.\n")
	}
	for i, d := range daemons {
		mark, started := " ", "unknown"
		if d.target == present.target {
			mark = "*"
		}
		if !d.startedAt.IsZero() {
			started = d.startedAt.Format(time.RFC3339)
		}
		fmt.Fprintf(&text, "%s %d %s\n", mark, i, oneLine(fmt.Sprintf(
			"%s: config %s, target %s, started %s, version %s, %d servers, %d live, %d sessions",
			d.label(), cmp.Or(d.configPath, "unknown"), d.target, started, cmp.Or(d.version, "unknown"), d.servers, d.live, d.sessions)))
	}
	return text.String() + present.String()
}

func (f finding) String() string {
	if f.target == "" {
		return "No daemon is in use."
	}
	return oneLine(fmt.Sprintf("In use: %s (%s). %s", f.target, f.reason, f.warning))
}
