// Package timeline draws a history as a sequence diagram: a short one for the
// terminal, and a whole one as a self-contained web page.
package timeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// A lane is one column of a diagram.
type lane int

const (
	peers lane = iota // with the manager and the rival
	broker
	connector
	host
	laneCount

	world lane = -1 // a row across all lanes
)

// routes says between which lanes each kind of entry travels. Other kinds belong to the world.
var routes = map[history.Kind][2]lane{
	history.Sent:       {peers, broker},
	history.BrokerDown: {broker, broker},
	history.BrokerUp:   {broker, broker},

	history.SeatStarted: {connector, connector},
	history.StopBegan:   {connector, connector},
	history.SeatCrashed: {connector, connector},
	history.SeatExited:  {connector, connector},
	history.Exposed:     {connector, connector},
	history.LinkCut:     {connector, connector},
	history.LinkMended:  {connector, connector},
	history.LinkDown:    {connector, connector},

	history.LinkUp:     {connector, broker},
	history.Bound:      {connector, broker},
	history.Delivered:  {broker, connector},
	history.Renewed:    {connector, broker},
	history.Acked:      {connector, broker},
	history.Naked:      {connector, broker},
	history.Terminated: {connector, broker},
	history.Denied:     {broker, connector},
	history.Unmodelled: {connector, host},
	history.Presence:   {connector, broker},
	history.Published:  {connector, broker},
	history.Reported:   {connector, peers},

	history.Submitted:      {connector, host},
	history.EnvironmentPut: {connector, host},
	history.Answered:       {host, connector},
	history.Refused:        {host, connector},
	history.EndSeen:        {host, connector},

	history.SessionCreated: {host, host},
	history.SessionDeleted: {host, host},
	history.Stored:         {host, host},
	history.TurnStarted:    {host, host},
	history.Carried:        {host, host},
	history.Said:           {host, host},
	history.ToolCalled:     {host, host},
	history.TurnEnded:      {host, host},
	history.Rejected:       {host, host},
	history.GateHeld:       {host, host},
	history.GateOpened:     {host, host},
	history.Fault:          {host, host},
}

// A row is one line of a diagram.
type row struct {
	history.Entry
	From, To lane
	Label    string
	// Wait is the quiet time before the row, if it is long enough to be shown.
	Wait time.Duration
	// Repeats counts the later renewals that are folded into the row.
	Repeats int
	// Broken lists what the row's step broke.
	Broken []history.Violation
}

// longWait is the shortest pause that a diagram shows.
const longWait = time.Second

// rows lays a history out. Runs of renewals are folded, except for one that broke something.
func rows(h *history.History, violations []history.Violation) []row {
	broken := map[int][]history.Violation{}
	for _, v := range violations {
		step := min(max(v.Step, 0), len(h.Entries)-1)
		broken[step] = append(broken[step], v)
	}
	cast := castOf(h)
	var (
		laid []row
		last time.Duration
	)
	for _, e := range h.Entries {
		if broken[e.Step] == nil && foldRenewal(laid, e) {
			continue
		}
		r := row{Entry: e, Label: cast.label(e), Broken: broken[e.Step]}
		r.From, r.To = cast.route(e)
		if e.At-last >= longWait {
			r.Wait = e.At - last
		}
		laid, last = append(laid, r), e.At
	}
	return laid
}

// foldRenewal counts e into the row that it repeats, if only renewals came between them.
func foldRenewal(laid []row, e history.Entry) bool {
	if e.Kind != history.Renewed {
		return false
	}
	for i, r := range slices.Backward(laid) {
		if r.Kind != history.Renewed || r.Broken != nil {
			break
		}
		if r.Seat == e.Seat && r.Message == e.Message && r.Sequence == e.Sequence && r.Delivery == e.Delivery {
			laid[i].Repeats++
			return true
		}
	}
	return false
}

// Caption is the row's label with the count of what is folded into it.
func (r row) Caption() string {
	if r.Repeats > 0 {
		return fmt.Sprintf("%s ×%d", r.Label, r.Repeats+1)
	}
	return r.Label
}

// clock writes a time since the start as minutes, seconds and milliseconds.
func clock(at time.Duration) string {
	ms := at.Milliseconds()
	return fmt.Sprintf("%d:%02d.%03d", ms/60000, ms/1000%60, ms%1000)
}

// span writes a wait to a tenth of a second.
func span(wait time.Duration) string {
	text := wait.Round(100 * time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		return strings.TrimSuffix(text, "0s")
	}
	return text
}
