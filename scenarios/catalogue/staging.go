package catalogue

import (
	"net/http"
	"strconv"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// role is the main seat's role.
const role = rig.DefaultRole

// turnWith returns the next turn, which must carry the message.
func turnWith(g Gomega, w *World, m *rig.Message) *rig.Turn {
	turn := w.Host.NextTurn()
	g.Expect(turn).To(Carry(m))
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
	g.Expect(messages).NotTo(ContainElement(BeAcked()))
	turn.Finish()
	for _, m := range messages {
		w.Eventually(m).Should(BeAcked())
	}
}

// humanTurn types a prompt and returns its open turn, once the seat shows that it knows of it.
func humanTurn(g Gomega, w *World) *rig.Turn {
	turn := turnWith(g, w, w.Host.Type("explain this file"))
	w.Eventually(w.Seat.Status).Should(Equal("working"))
	return turn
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

// queued waits until a message has reached the busy seat, and checks that it stays there for a moment.
func queued(g Gomega, w *World, m *rig.Message) *rig.Message {
	w.Eventually(m).Should(BeDelivered())
	w.Pass(w.Moment)
	g.Expect(m.Submissions()).To(BeEmpty(), "%s must wait for the open turn", m)
	return m
}

// staysHeld checks that a message is not settled in the next moment.
func staysHeld(g Gomega, w *World, m *rig.Message) {
	w.Pass(w.Moment)
	g.Expect(m).NotTo(BeAcked())
	g.Expect(m).NotTo(BeNaked())
}

// beforeRedelivery checks that a message comes to match, within the limit and before the broker delivers it again.
// Under a short ack wait, the limit alone could not tell: its slack is longer than that.
func beforeRedelivery(g Gomega, w *World, m *rig.Message, limit time.Duration, matcher OmegaMatcher) {
	deliveries := len(m.Deliveries())
	w.Eventually(m).Within(limit).Should(matcher)
	g.Expect(m.Deliveries()).To(HaveLen(deliveries), "the seat must not wait for a redelivery of %s", m)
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
	g.Expect(m).NotTo(BeAcked())
	g.Expect(m).NotTo(BeNaked())
	servesOnly(g, w, m)
}

// reachesRivalOnTime checks that the broker hands a request on one ack wait after the seat's last word on it.
func reachesRivalOnTime(g Gomega, w *World, request *rig.Message, rival *rig.Rival) {
	w.Eventually(rival.Received).Within(w.AckWait).Should(ConsistOf(request.Name))
	lastWord := last(w.Seat.Entries(history.Delivered, history.Renewed))
	g.Expect(last(request.Deliveries()).At - lastWord.At).To(BeNumerically("~", w.AckWait, w.Slack))
	g.Expect(w.Seat.Entries(history.Acked, history.Naked, history.Terminated)).To(BeEmpty())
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
	g.Expect(task.Reports()).To(BeEmpty(), "a confirmation sends nothing")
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
