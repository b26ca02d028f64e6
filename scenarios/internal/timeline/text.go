package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// How much of a history [Text] shows, in rows.
const (
	rowsBefore = 22
	rowsAfter  = 3
	pathRows   = 12 // of the concerned message, from before those
)

const (
	laneWidth  = 7
	labelWidth = 70
	textHeader = "  step      time  peers  broker  seat   host\n"
	textMargin = "                    "
)

// Text draws the steps around a violation for a terminal, and the earlier steps
// of the message that it concerns.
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
		if i > next {
			writeGap(&out, fmt.Sprintf("(%d more)", i-next))
		} else if r.Wait > 0 {
			writeGap(&out, span(r.Wait)+" later")
		}
		mark, verdict := " ", ""
		if r.Broken != nil {
			mark, verdict = "✗", "  ◀ "+cmp.Or(v.Invariant, "expectation failed")
		}
		fmt.Fprintf(&out, "%s %4d %9s    %s  %s%s\n", mark, r.Step, clock(r.At), arrow(r.From, r.To), printable(r.Caption()), verdict)
		next = i + 1
	}
	if next < len(all) {
		writeGap(&out, fmt.Sprintf("(%d more)", len(all)-next))
	}
	return out.String()
}

// excerpt picks the indexes of the rows to show.
func excerpt(all []row, message string) []int {
	broken := slices.IndexFunc(all, func(r row) bool { return r.Broken != nil })
	first, last := max(broken-rowsBefore, 0), min(broken+rowsAfter, len(all)-1)
	var picked []int
	for i, r := range all[:first] {
		if message != "" && r.Concerns(message) && len(picked) < pathRows {
			picked = append(picked, i)
		}
	}
	for i := first; i <= last; i++ {
		picked = append(picked, i)
	}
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

// printable keeps a connector's words from steering the terminal or flooding it.
func printable(label string) string {
	letters := []rune(label)
	if len(letters) > labelWidth {
		letters = append(letters[:labelWidth-1], '…')
	}
	for i, letter := range letters {
		if !unicode.IsPrint(letter) {
			letters[i] = unicode.ReplacementChar
		}
	}
	return string(letters)
}
