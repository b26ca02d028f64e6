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
	nudge = "(Cotal: take up the message above now, unless you have dealt with it already.)"
	// movedOn opens the first prompt of a session that the seat has started in place of a full one.
	movedOn = "(Cotal: your earlier conversation had grown too large for the model, so this is a new one.)"

	indent = "\n  "
)

var indenter = func() *strings.Replacer {
	pairs := []string{"\r\n", indent}
	for _, r := range lineBreaks {
		pairs = append(pairs, string(r), indent)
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
func Entry(item Item) string { return entryHead(item) + bodyWith(item.Text, item.rest) }

// bodyWith adds the line, if there is one, that says where the rest of a text is.
func bodyWith(text, rest string) string {
	if rest == "" {
		return body(text)
	}
	return body(text) + "\n" + rest
}

func entryHead(item Item) string {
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
	} else if item.deliveries > 1 {
		note = fmt.Sprintf("(delivery %d, may have been seen before) ", item.deliveries)
	}
	return "[" + address + " " + sender + "] " + note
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
	if b.dropped > 0 {
		sections = append(sections, "(Cotal: there was no room for "+count(b.dropped, "older channel post")+", which you have not been shown.)")
	}
	if len(b.entries) > 0 {
		sections = append(sections, frameEntries(b.entries))
	}
	if b.task != nil {
		sections = append(sections, frameTask(b.task.Task))
	}
	return strings.Join(sections, "\n\n")
}

var briefingSize = Size{Bytes: 8 << 10, Lines: 200}

func frameBriefing(notes []ChannelNote) string {
	lines := []string{"Your Cotal channels, as their registry describes them:"}
	for _, note := range notes {
		about := strings.TrimSpace(note.Description + "\n" + note.Instructions)
		lines = append(lines, strings.TrimSpace("- #"+label(note.Channel)+" "+body(about)))
	}
	whole := strings.Join(lines, "\n")
	if shown := head(whole, briefingSize); len(shown) < len(whole) {
		return shown + "\n(cotal_channels and cotal_channel_info have the rest.)"
	}
	return whole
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
	text := "📨 Cotal: a task from " + from + " (turn " + label(t.ID) + ")\n  " + bodyWith(t.Prompt, t.rest) + "\n("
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
