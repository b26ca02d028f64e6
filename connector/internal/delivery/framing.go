package delivery

import (
	"fmt"
	"strings"
	"time"
)

// Only the connector writes at column zero. Whatever a peer wrote passes through
// label or body, so it can neither start a line nor close a bracket of ours.

const (
	lineBreaks = "\r\n\v\f\u0085\u2028\u2029"

	closing = "(Do what is asked and check the result before you reply. Answer one peer with cotal_dm " +
		"or a channel with cotal_send; cotal_roster lists who is here. Reply only if it helps.)"
	nudge = "(Cotal: the message above has not been answered yet. Take it up now.)"
)

var indenter = func() *strings.Replacer {
	pairs := []string{"\r\n", "\n  "}
	for _, r := range lineBreaks {
		pairs = append(pairs, string(r), "\n  ")
	}
	return strings.NewReplacer(pairs...)
}()

func body(text string) string { return indenter.Replace(text) }

func label(text string) string {
	var out strings.Builder
	inRun := false
	for _, r := range text {
		unsafe := strings.ContainsRune(lineBreaks+"[]", r)
		if !unsafe {
			out.WriteRune(r)
		} else if !inRun {
			out.WriteByte(' ')
		}
		inRun = unsafe
	}
	return out.String()
}

// Entry is an item as the model is shown it.
func Entry(item Item) string {
	sender := label(item.FromName)
	if item.FromRole != "" {
		sender += "/" + label(item.FromRole)
	}
	var address string
	switch {
	case item.Kind == DM:
		address = "DM from"
	case item.Kind == Role:
		address = "@" + label(item.Target) + " from"
	case item.Mention:
		address = "#" + label(item.Target) + " @you"
	default:
		address = "#" + label(item.Target)
	}
	var note string
	if item.Historical {
		note = "(history) "
	} else if item.Receipt != nil && item.Receipt.Count > 1 {
		note = fmt.Sprintf("(delivery %d, may have been seen before) ", item.Receipt.Count)
	}
	return "[" + address + " " + sender + "] " + note + body(item.Text)
}

// A ChannelNote is what the registry says about a joined channel.
type ChannelNote struct{ Channel, Description, Instructions string }

// frame is the text of a batch's prompt.
func frame(briefing []ChannelNote, b *batch) string {
	var sections []string
	if len(briefing) > 0 {
		sections = append(sections, frameBriefing(briefing))
	}
	if b.boot != "" {
		sections = append(sections, b.boot)
	}
	if b.wake != nil {
		sections = append(sections, frameWake(b.wake))
	}
	if len(b.entries) > 0 {
		sections = append(sections, frameEntries(b.entries))
	}
	if b.task != nil {
		sections = append(sections, frameTask(b.task.Task))
	}
	return strings.Join(sections, "\n\n")
}

func frameBriefing(notes []ChannelNote) string {
	lines := []string{"Your Cotal channels, as their registry describes them:"}
	for _, note := range notes {
		about := strings.TrimSpace(note.Description + "\n" + note.Instructions)
		lines = append(lines, strings.TrimSpace("- #"+label(note.Channel)+" "+body(about)))
	}
	return strings.Join(lines, "\n")
}

func frameWake(w *wake) string {
	text := fmt.Sprintf("📨 Cotal: %s mentioned you on #%s", label(w.from), label(w.channel))
	if w.others > 0 {
		text += ", with " + count(w.others, "more mention") + " besides"
	}
	if w.recallable {
		return text + ". You are in focus, so the text was held back: read it with cotal_inbox."
	}
	return text + ". You are in focus, and the channel keeps no history, so the text cannot be recalled."
}

func frameEntries(entries []*entry) string {
	lines := []string{"📨 Cotal: " + count(len(entries), "new message")}
	for _, e := range entries {
		lines = append(lines, Entry(e.Item))
	}
	return strings.Join(append(lines, closing), "\n")
}

func frameTask(t Task) string {
	from := "your manager"
	if t.Spawner != "" {
		from = label(t.Spawner)
	}
	text := "📨 Cotal: a task from " + from + " (turn " + label(t.ID) + ")\n  " + body(t.Prompt) + "\n("
	if !t.Deadline.IsZero() {
		text += "It is due at " + t.Deadline.UTC().Format(time.RFC3339) + ". "
	}
	if t.Once {
		text += "This seat ends with the turn. "
	}
	return text + "Ending the turn reports it done; if it cannot be done, say so with cotal_yield.)"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
