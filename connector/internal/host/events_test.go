package host

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

// eventOf spells out an event of session s. A word is a kind, then its values, with
// colons between. On 2.x the first value is the position.
func eventOf(line int, word string) string {
	v := append(strings.Split(word, ":"), "", "", "")
	if line == 2 {
		types := map[string]string{"delivered": "session.inbox.delivered", "step": "session.step.started", "reject": "permission.replied"}
		if types[v[0]] == "" {
			types[v[0]] = "session.execution." + v[0]
		}
		return fmt.Sprintf(`{"type":%q,"durable":{"seq":%s},"data":{"sessionID":"s","inboxID":%[3]q,"reason":%[3]q,"reply":%q}}`,
			types[v[0]], v[1], v[2], v[0])
	}
	const message = `"message.updated","properties":{"sessionID":"s","info":{"id":%q,`
	return `{"type":` + map[string]string{
		"busy":   `"session.status","properties":{"sessionID":"s","status":{"type":"busy"}}`,
		"idle":   `"session.idle","properties":{"sessionID":"s"}`,
		"reject": `"permission.replied","properties":{"sessionID":"s","reply":"reject"}`,
		"error":  fmt.Sprintf(`"session.error","properties":{"sessionID":"s","error":{"name":%q}}`, v[1]),
		"user":   fmt.Sprintf(message+`"role":"user","time":{"created":1%s}}}`, v[1], v[2]),
		"step":   fmt.Sprintf(message+`"role":"assistant","parentID":%q}}`, v[1], v[2]),
		"done":   fmt.Sprintf(message+`"role":"assistant","parentID":"p","finish":%q,"time":{"completed":1}}}`, v[1], v[2]),
	}[v[0]] + "}"
}

// follow returns a host without a server, and a list of what it makes of turns.
func follow(line int) (*Host, *[]string) {
	h, told := New(Config{Line: line, Log: slog.New(slog.DiscardHandler)}), new([]string)
	h.cancel()
	h.Observe(func(event Event) {
		switch e := event.(type) {
		case TurnStarted:
			*told = append(*told, "start")
		case TurnEnded:
			*told = append(*told, string(e.Outcome))
		case Doubt:
			*told = append(*told, "doubt")
		}
	})
	return h, told
}

func feed(h *Host, words string) {
	for word := range strings.FieldsSeq(words) {
		handler{h}.Event(bridge.Event{Event: []byte(eventOf(h.Line(), word))})
	}
}

func TestTurnsAreToldFromEvents(t *testing.T) {
	const first = "user:p busy step:a:p user:p busy "
	for _, c := range []struct {
		name         string
		line         int
		events, want string
	}{
		{"plain", 1, first + "done:a:stop done:a:stop busy idle user:p", "start finished"},
		{"length", 1, first + "done:a:length busy idle", "start length"},
		{"failure, with its two idles", 1, first + "error:APIError idle done:a idle", "start failed"},
		{"abort", 1, first + "error:MessageAbortedError idle done:a idle", "start stopped"},
		{"abort during a retry", 1, first + "done:a idle", "start stopped"},
		{"plain reject", 1, first + "reject done:a:tool-calls idle", "start stopped"},
		{"reject with feedback", 1, first + "reject done:a:tool-calls busy step:b:p done:b:tool-calls idle", "start doubt"},
		{"unknown model", 1, "user:p busy error:UnknownError idle error:UnknownError", "start failed"},
		{"merged", 1, first + "user:q user:r done:a:stop busy step:b:r done:b:stop busy idle", "start finished"},
		{"a turn that died, then another", 1, first + "user:q busy step:b:q done:b:stop busy idle", "start doubt finished"},
		{"late idle before the step", 1, "user:p busy idle step:a:p done:a:stop busy idle", "start doubt finished"},
		{"late idle during the step", 1, first + "idle", "start"},
		{"another prompt's refusal", 1, first + "error:UnknownError done:a:stop busy idle", "start finished"},

		{"plain", 2, "started:2 delivered:3:p step:4 succeeded:5", "start finished"},
		{"stopped", 2, "started:2 delivered:3:p interrupted:5:user", "start stopped"},
		{"shut down", 2, "started:2 delivered:3:p interrupted:5:shutdown", "start failed"},
		{"plain reject", 2, "started:2 delivered:3:p reject:0 interrupted:5:shutdown", "start stopped"},
		{"replayed end", 2, "started:2 succeeded:3 started:5 delivered:6:p succeeded:3", "start finished start"},
		{"end without a position", 2, "started:2 delivered:3:p succeeded:0", "start"},
		{"overtaken end", 2, "started:2 delivered:3:p started:6 delivered:7:q succeeded:5 failed:8", "start failed start failed"},
		{"lost start", 2, "succeeded:5", "doubt"},
	} {
		h, told := follow(c.line)
		feed(h, c.events)
		if got := strings.Join(*told, " "); got != c.want {
			t.Errorf("%d.x, %s: got %q, want %q", c.line, c.name, got, c.want)
		}
	}
}

func TestStartsAndEndsAlternateWhateverComes(t *testing.T) {
	words := map[int]*rapid.Generator[string]{
		1: rapid.StringMatching(`busy|idle|reject|error:(APIError|MessageAbortedError)|user:[pq]|step:[abc]:[pq]|done:[abc]:(stop|tool-calls)?`),
		2: rapid.StringMatching(`(started|delivered|step|reject|succeeded|failed|interrupted):[0-9]:p`),
	}
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.IntRange(1, 2).Draw(t, "line")
		h, told := follow(line)
		feed(h, strings.Join(rapid.SliceOf(words[line]).Draw(t, "events"), " "))
		running := false
		for _, word := range *told {
			if word != "doubt" {
				if running = !running; running != (word == "start") {
					t.Fatalf("told %v", *told)
				}
			}
		}
	})
}

func FuzzEvent(f *testing.F) {
	f.Add(eventOf(1, "done:a:stop"))
	f.Add(eventOf(2, "succeeded:9"))
	f.Add(`{"type":"session.error","properties":{"sessionID":"s"}}`)
	f.Fuzz(func(t *testing.T, event string) {
		for line, turn := range map[int]string{1: "user:p busy step:a:p", 2: "started:2 delivered:3:p"} {
			h, told := follow(line)
			feed(h, turn)
			handler{h}.Event(bridge.Event{Event: []byte(event)})
			if len(*told) > 3 {
				t.Errorf("one event told %v", *told)
			}
		}
	})
}
