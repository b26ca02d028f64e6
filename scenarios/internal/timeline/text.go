package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
)

// How much of a history [Text] shows, in rows.
const (
	mostRows = 12
	// lastRows are shown before a violation whatever they are.
	lastRows = 2
	// firstRows of the concerned message are shown however far back they are.
	firstRows = 3
)

// routine are the kinds of step that seldom explain a failure.
var routine = []history.Kind{
	history.LinkUp, history.Bound, history.Presence, history.Published, history.SessionCreated, history.Stored, history.Answered,
	history.TurnStarted, history.Said, history.EndSeen, history.EnvironmentPut,
}

const (
	laneWidth  = 7
	labelWidth = 70
	textHeader = "  step      time  peers  broker  seat   host\n"
	textMargin = "                    "
)

// Text draws the steps that led to a violation for a terminal.
func Text(h *history.History, v history.Violation) string {
	if len(h.Entries) == 0 {
		return ""
	}
	all := rows(h, []history.Violation{v})
	var out strings.Builder
	out.WriteString(textHeader)
	next := 0
	for _, i := range excerpt(all, v.Message) {
		r := all[i]
		if wait := r.At - all[max(next-1, 0)].At; next > 0 && wait >= longWait {
			writeGap(&out, span(wait)+" later")
		}
		mark, verdict := " ", ""
		if r.Broken != nil {
			mark, verdict = "✗", "  ◀ "+cmp.Or(v.Invariant, "expectation failed")
		}
		fmt.Fprintf(&out, "%s %4d %9s    %s  %s%s\n", mark, r.Step, clock(r.At), arrow(r.From, r.To), terse.Printable(terse.Clip(strings.Join(strings.Fields(r.Caption()), " "), labelWidth)), verdict)
		next = i + 1
	}
	return out.String()
}

// excerpt picks the indexes of the rows to show: up to the broken one, and none that is about other messages alone.
func excerpt(all []row, message string) []int {
	broken := slices.IndexFunc(all, func(r row) bool { return r.Broken != nil })
	var first, latest []int
	for i, r := range all[:broken+1] {
		concerned := message != "" && r.Concerns(message)
		foreign := message != "" && !concerned && (r.Message != "" || r.Kind == history.Submitted)
		switch isRoutine := slices.Contains(routine, r.Kind); {
		case concerned && !isRoutine && len(first) < firstRows:
			first = append(first, i)
		case i >= broken-lastRows, !isRoutine && !foreign:
			latest = append(latest, i)
		}
	}
	picked := append(first, latest[max(len(first)+len(latest)-mostRows, 0):]...)
	slices.Sort(picked)
	return picked
}

func writeGap(out *strings.Builder, label string) {
	fmt.Fprintf(out, "%s%s  %s\n", textMargin, string(lifelines('┊', ' ')), label)
}

func lifelines(line, between rune) []rune {
	cells := slices.Repeat([]rune{between}, int(laneCount-1)*laneWidth+1)
	for l := range int(laneCount) {
		cells[l*laneWidth] = line
	}
	return cells
}

func arrow(from, to lane) string {
	if from == world {
		return string(lifelines('╪', '═'))
	}
	cells := lifelines('│', ' ')
	tail, head := int(from)*laneWidth, int(to)*laneWidth
	for i := min(tail, head) + 1; i < max(tail, head); i++ {
		cells[i] = '─'
	}
	switch {
	case head > tail:
		cells[head-1] = '▶'
	case head < tail:
		cells[head+1] = '◀'
	}
	cells[tail] = '●'
	return string(cells)
}
