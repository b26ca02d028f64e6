package catalogue

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// role is the main seat's role.
const role = rig.DefaultRole

// turnWith returns the next turn, which must carry the messages.
func turnWith(g Gomega, w *World, messages ...*rig.Message) *rig.Turn {
	turn := w.Host.NextTurn()
	g.Expect(turn).To(Carry(messages...))
	return turn
}

// carriedDM sends a DM and returns it with the open turn that carries it.
func carriedDM(g Gomega, w *World, text string) (*rig.Message, *rig.Turn) {
	dm := w.Peer.DM(text)
	return dm, turnWith(g, w, dm)
}

// carriedRequest is carriedDM for a role request.
func carriedRequest(g Gomega, w *World, text string) (*rig.Message, *rig.Turn) {
	request := w.Peer.AskRole(role, text)
	return request, turnWith(g, w, request)
}

// serves checks that the next turn carries a message, which is then acked.
func serves(g Gomega, w *World, m *rig.Message) { finishAndAck(g, w, turnWith(g, w, m), m) }

// servesOnly is serves for a turn that carries these messages, in this order, and no other.
func servesOnly(g Gomega, w *World, messages ...*rig.Message) {
	turn := w.Host.NextTurn()
	g.Expect(turn).To(CarryOnly(messages...))
	finishAndAck(g, w, turn, messages...)
}

// servesAll finishes turns until they have carried the messages, each once and no other, and returns their names in the order shown.
func servesAll(g Gomega, w *World, messages ...*rig.Message) (shown []string) {
	for left := slices.Clone(messages); len(left) > 0; {
		var turn *rig.Turn
		turn, left = turnWithSome(g, w, left)
		finishAndAck(g, w, turn, slices.DeleteFunc(slices.Clone(messages), func(m *rig.Message) bool { return !slices.Contains(turn.Carried, m.Name) })...)
		shown = append(shown, turn.Carried...)
	}
	return shown
}

// turnWithSome returns the next turn, which must carry some of the messages and no other, and those that it leaves.
func turnWithSome(g Gomega, w *World, messages []*rig.Message) (turn *rig.Turn, left []*rig.Message) {
	turn = w.Host.NextTurn()
	left = slices.DeleteFunc(slices.Clone(messages), func(m *rig.Message) bool { return slices.Contains(turn.Carried, m.Name) })
	g.Expect(len(turn.Carried) > 0 && len(turn.Carried) == len(messages)-len(left)).
		To(BeTrue(), "The next turn must carry some of %s, each once, and it carries %s", messages, turn.Carried)
	return turn, left
}

// servesBothKinds checks that a DM and a role request each get a turn and an ack.
func servesBothKinds(g Gomega, w *World) {
	serves(g, w, w.Peer.DM("are you there?"))
	serves(g, w, w.Peer.AskRole(w.Seat.Role, "check the diff"))
}

// handledDM takes a DM all the way to its ack.
func handledDM(g Gomega, w *World, text string) *rig.Message {
	dm := w.Peer.DM(text)
	serves(g, w, dm)
	return dm
}

// finishAndAck checks that the messages are acked once the turn finishes, and not before.
func finishAndAck(g Gomega, w *World, turn *rig.Turn, messages ...*rig.Message) {
	for _, m := range messages {
		g.Expect(m).NotTo(BeAcked(), "Its turn is still open")
	}
	turn.Finish()
	for _, m := range messages {
		w.Eventually(m).Should(BeAcked())
	}
}

// humanTurn types a prompt and returns its open turn, once the seat knows of it.
func humanTurn(g Gomega, w *World) *rig.Turn {
	turn := turnWith(g, w, w.Host.Type("explain this file"))
	hearsOf(w, "working")
	return turn
}

// hearsOf gives the seat time to hear that a turn has begun or ended. Its status shows that, if it keeps one.
func hearsOf(w *World, status string) {
	w.Watch(5*w.Moment, func() bool { return w.Seat.Status() == status })
}

// typedIntoTurn types a prompt while a turn is open, and returns once the host has stored it.
func typedIntoTurn(w *World) *rig.Message {
	typed := w.Host.Type("and another thing")
	w.Eventually(func() []byte {
		_, stored := w.Host.Request(http.MethodGet, w.Host.SessionPath(w.Host.Session())+w.Host.OnLine("/message", "/inbox"), nil)
		return stored
	}).Should(ContainSubstring(typed.Text), "The host must store the typed prompt")
	return typed
}

// queued checks that a message which has been sent to a busy seat waits for a moment: in the seat, or with the broker.
func queued(g Gomega, w *World, m *rig.Message) *rig.Message {
	reaches(w, m)
	w.Pass(w.Moment)
	g.Expect(m.Submissions()).To(BeEmpty(), "%s must wait for the open turn", m)
	return m
}

// reaches gives a message time to reach the seat. A seat need not take what it has no use for now.
func reaches(w *World, m *rig.Message) {
	w.Watch(w.Moment, func() bool { return len(m.Deliveries()) > 0 })
}

// holdNext parks the next prompt that has a message of the world's, and lets the connector's own ones pass.
func holdNext(w *World, stage control.Stage) *rig.Gate {
	match := control.Match{Stage: stage, Text: strings.TrimSuffix(history.Mark("m"), "}")}
	if stage != control.StageStore && stage != control.StageStart {
		match.Name = control.AliasPrompt
	}
	return w.Host.HoldGate(control.Gate{Match: match, Times: 1})
}

// struck gives up on a scenario whose fault has not struck, as the seat never did what it strikes.
func struck(w *World, what string) {
	if len(w.History().Of(history.Fault)) == 0 {
		rig.CannotStage("the seat never %s", what)
	}
}

// offers checks that the model can reach these tools, directly or through execute.
func offers(g Gomega, turn *rig.Turn, tools ...string) {
	offered := turn.Offered()
	missing := slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return slices.Contains(offered, tool) })
	g.Expect(missing).To(BeEmpty(), "The model is not offered some tools")
}

// exitsWith waits for the seat to end, and checks its exit code.
func exitsWith(g Gomega, w *World, code int, when string) {
	g.Expect(w.Seat.ExitCode()).To(Equal(code), "The seat must exit with %d %s", code, when)
}

// staysHeld checks that a message is not settled in the next moment.
func staysHeld(g Gomega, w *World, m *rig.Message) {
	w.Pass(w.Moment)
	g.Expect(m).NotTo(BeAcked(), "No turn that carried it has ended")
	g.Expect(m).NotTo(BeNaked(), "No turn that carried it has ended")
}

// beforeRedelivery checks that a message comes to match, within the limit and before the broker delivers it again.
// Under a short ack wait, the limit alone could not tell: its slack is longer than that.
func beforeRedelivery(g Gomega, w *World, m *rig.Message, limit time.Duration, matcher OmegaMatcher) {
	deliveries := max(len(m.Deliveries()), 1)
	w.Eventually(m).Within(limit).Should(matcher)
	g.Expect(m.Deliveries()).To(HaveLen(deliveries), "The seat must not wait for a redelivery of %s", m)
}

// last is the latest of some entries.
func last(entries []history.Entry) history.Entry { return entries[len(entries)-1] }

// replayWithoutPosition sends the last 2.x end again, with no log position, to every subscriber.
func replayWithoutPosition(w *World) {
	ends := w.Host.Hold(control.StageEvent, control.AliasEnd)
	w.Host.ReplayEnd()
	for ends.Await(); len(ends.Parked()) > 0; {
		ends.Release(control.Unpositioned)
	}
	ends.Open()
}

// ackedForGood checks that a message is acked after the one turn that it has had.
func ackedForGood(g Gomega, w *World, m *rig.Message) {
	beforeRedelivery(g, w, m, w.AckWait/2, BeAcked())
	w.Pass(2 * w.Moment)
	g.Expect(m.Turns()).To(HaveLen(1), "%s must not run again", m)
}

// comesBack checks that a released message gets another turn, by the seat's retry or by a redelivery.
func comesBack(g Gomega, w *World, m *rig.Message) {
	w.Await("another turn, or the ack that must not come", func() bool { return len(w.Host.Turns()) > 0 || len(m.Entries(history.Acked)) > 0 })
	g.Expect(m).NotTo(BeAcked(), "A batch that fails is released")
	g.Expect(m).NotTo(BeNaked(), "A release is silence, after which the broker waits out the ack wait")
	servesOnly(g, w, m)
}

// reachesRivalOnTime checks that the broker hands a request on one ack wait after the seat's last word on it.
func reachesRivalOnTime(g Gomega, w *World, request *rig.Message, rival *rig.Rival) {
	w.Eventually(rival.Received).Within(w.AckWait).Should(ConsistOf(request.Name), "Another holder must get the request within an ack wait")
	lastWord := last(w.Seat.Entries(history.Delivered, history.Renewed))
	g.Expect(last(request.Deliveries()).At-lastWord.At).To(BeNumerically("~", w.AckWait, w.Slack), "The time from the seat's last word on %s to its redelivery", request)
	g.Expect(w.Seat.Entries(history.Acked, history.Naked, history.Terminated)).To(BeEmpty(), "The seat must settle nothing")
}

var managed = rig.SeatSpec{Managed: true}

// confirmedTask offers a task and returns it with its turn, once the submission has been answered.
func confirmedTask(g Gomega, w *World) (*rig.Message, *rig.Turn) {
	task := w.Manager.Offer("summarise the log")
	turn := w.Host.NextTurn()
	g.Expect(turn).To(CarryOnly(task))
	awaitConfirmation(g, w, task)
	return task, turn
}

// awaitConfirmation waits for the host to answer the submission of a task whose turn is open, and for the seat to hear it.
func awaitConfirmation(g Gomega, w *World, task *rig.Message) {
	if w.History().Exact {
		w.Eventually(func() []history.Entry { return w.Seat.Entries(history.Answered) }).
			Should(ContainElement(HaveField("Prompt", last(task.Submissions()).Prompt)), "The host must answer the task's submission")
	}
	w.Pass(w.Moment)
	g.Expect(task.Reports()).To(BeEmpty(), "A confirmation sends nothing to the manager")
}

// arguments are those of a tool call.
type arguments = map[string]any

var noArguments = arguments{}

// landedPuts lists the session of each environment PUT that succeeded.
func landedPuts(w *World) []string {
	var sessions []string
	for _, put := range w.History().Of(history.EnvironmentPut) {
		if put.Detail == strconv.Itoa(http.StatusNoContent) {
			sessions = append(sessions, put.Session)
		}
	}
	return sessions
}

func shellTool(w *World) string { return w.Host.OnLine("bash", "shell") }

// modelWorks has the model answer each call as it comes, until the messages are acked. It waits for as long as more are.
func modelWorks(w *World, answer func(*rig.Turn), messages ...*rig.Message) {
	for left := slices.Clone(messages); len(left) > 0; {
		w.Await(left[0].String()+" to be acked", func() bool {
			for _, turn := range w.Host.Turns() {
				answer(turn)
			}
			acked, waiting := map[string]bool{}, len(left)
			for _, ack := range w.History().Of(history.Acked) {
				acked[ack.Message] = true
			}
			left = slices.DeleteFunc(left, func(m *rig.Message) bool { return acked[m.Name] })
			return len(left) < waiting
		})
	}
}

// several sends messages that are alike.
func several(count int, send func() *rig.Message) (messages []*rig.Message) {
	for range count {
		messages = append(messages, send())
	}
	return messages
}

// prose is a text of about that many bytes, on one line.
func prose(bytes int) string { return strings.Repeat("word ", bytes/len("word ")) }

// shownInOrder checks the order in which the model was first shown the messages.
func shownInOrder(g Gomega, w *World, messages []*rig.Message) {
	var shown []string
	isNew := map[string]bool{}
	for _, m := range messages {
		isNew[m.Name] = true
	}
	for _, call := range w.History().Of(history.Carried) {
		for _, name := range call.Messages {
			if isNew[name] {
				shown, isNew[name] = append(shown, name), false
			}
		}
	}
	g.Expect(strings.Join(shown, " ")).To(Equal(namesOf(messages...)), "The model must be shown the messages in the order of their sending")
}
