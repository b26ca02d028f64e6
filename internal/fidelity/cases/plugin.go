package cases

import (
	"embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/seatcheck/seatcheck/internal/fidelity"
)

//go:embed testdata/recorder-v?.js
var recorders embed.FS

const pluginLog = "plugin.log"

// withPlugins is a setup whose config lists those plugins under key.
func withPlugins(key string, files map[string]string, plugins ...any) *fidelity.Setup {
	return &fidelity.Setup{Config: object{key: plugins}, Files: files, Env: []string{"PLUGIN_LOG=$WORK/" + pluginLog}, Bun: true}
}

// recorder holds the line's recording plugin, in the folder $WORK/recorder.
func recorder(line int) map[string]string {
	source, _ := recorders.ReadFile(fmt.Sprintf("testdata/recorder-v%d.js", line)) // It is embedded.
	return map[string]string{"recorder/index.js": string(source)}
}

// pluginSource is a module that can call record, as the recording plugins do.
func pluginSource(code string) string {
	return `import { appendFileSync } from "node:fs";
const record = (what, value) => appendFileSync(process.env.PLUGIN_LOG, JSON.stringify({ what, value }) + "\n");
` + code
}

type pluginRecord struct {
	What  string
	Value any
}

// takeRecords returns what plugins have recorded since it was last called.
func takeRecords(p *player) []pluginRecord {
	var records []pluginRecord
	for line := range strings.Lines(p.NewLines(pluginLog)) {
		var record pluginRecord
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			p.Fail("a plugin recorded %q: %v", line, err)
		}
		records = append(records, record)
	}
	return records
}

// noteRecords notes the calls that plugins got, in order. Events reach them at their own pace, and are left out.
func noteRecords(p *player) {
	for _, record := range takeRecords(p) {
		if record.What != "event" {
			p.Note("plugin "+record.What, record.Value)
		}
	}
}

// noteEvents notes the events that plugins got of a session, up to one of that type.
func noteEvents(p *player, session, last string) {
	p.Poll("a plugin to get "+last, func() bool {
		for _, record := range takeRecords(p) {
			if event, ok := record.Value.(object); ok && record.What == "event" && event["session"] == session {
				p.Note("plugin event", event)
				if event["type"] == last {
					return true
				}
			}
		}
		return false
	})
}

// noteEntry notes the member of a listing that a gjson path selects.
func noteEntry(p *player, route, path string) {
	p.Note(route+" "+path, unrecorded(p, route).Get(path).Value())
}
