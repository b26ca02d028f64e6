package rig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// The subjects of the broker's API.
const (
	apiPrefix  = "$JS.API."
	pullPrefix = apiPrefix + "CONSUMER.MSG.NEXT."
)

// notes are what may keep a seat off the mesh in this life. None fails a scenario: a seat may be refused, and go on.
type notes struct {
	mu sync.Mutex
	// misfits say where it has left the wire or the launch contract.
	misfits  []string
	refusals []refusal
	// refusedLast is set while the broker's latest answer is a refusal.
	refusedLast bool
}

// A refusal is an error from the broker, with its request if it has one.
type refusal struct {
	request Packet
	reason  string
	// routine is set for a lookup that found nothing, which is trouble only if it comes again.
	routine bool
}

// mostNotes bounds what a seat that keeps trying can leave.
const mostNotes = 1000

func (n *notes) clear() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.misfits, n.refusals, n.refusedLast = nil, nil, false
}

func (n *notes) misfit(format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if text := fmt.Sprintf(format, args...); len(n.misfits) < mostNotes && !slices.Contains(n.misfits, text) {
		n.misfits = append(n.misfits, text)
	}
}

// answered takes note of an answer, whose reason is empty unless it is a refusal.
func (n *notes) answered(r refusal) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.refusedLast = r.reason != "" && !r.routine; r.reason != "" && len(n.refusals) < mostNotes {
		n.refusals = append(n.refusals, r)
	}
}

// read returns the misfits, and the refusals from one on that the seat has not got past: the latest answer, and those that came again.
func (n *notes) read(from int) (misfits []string, standing []refusal, next int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	counts := map[string]int{}
	for i := from; i < len(n.refusals); i++ {
		r := n.refusals[i]
		counts[r.request.Subject+r.reason]++
		if count := counts[r.request.Subject+r.reason]; count == 2 || count == 1 && n.refusedLast && i == len(n.refusals)-1 {
			standing = append(standing, r)
		}
	}
	return slices.Clone(n.misfits), standing, len(n.refusals)
}

func (t *tap) seeDenial(reason string) {
	t.notes.answered(refusal{reason: reason})
	t.record(history.Entry{Kind: history.Denied, Detail: reason})
}

func (t *tap) seeRequest(p Packet) {
	if t.seat == nil || p.Reply == "" || strings.HasPrefix(p.Subject, pullPrefix) {
		return
	}
	t.requests[p.Reply] = p
	if stream, config, creates := consumerIn(p); creates {
		t.checkConsumer(stream, config)
	}
}

func (t *tap) seeAnswer(p Packet) {
	request, asked := t.requests[p.Subject]
	if !asked {
		return
	}
	delete(t.requests, p.Subject)
	var answer struct{ Error jetstream.APIError }
	if bytes.Contains(p.Payload, []byte(`"error":`)) {
		_ = json.Unmarshal(p.Payload, &answer) // what is no error is no refusal
	}
	routine := answer.Error.Code == http.StatusNotFound
	if routine && !strings.Contains(request.Subject, ".DM_") && !strings.Contains(request.Subject, ".TASK_") {
		return // A seat can do without whatever else it looks for.
	}
	t.notes.answered(refusal{request, answer.Error.Description, routine})
	if answer.Error.Code != 0 && !routine {
		t.record(history.Entry{Kind: history.Denied, Detail: strings.TrimPrefix(request.Subject, apiPrefix) + ": " + answer.Error.Description})
	}
}

// consumerIn reads a request that creates a consumer.
func consumerIn(p Packet) (stream string, config jetstream.ConsumerConfig, creates bool) {
	var body struct {
		Stream string `json:"stream_name"`
		Config jetstream.ConsumerConfig
	}
	creates = strings.HasPrefix(p.Subject, apiPrefix+"CONSUMER.") && strings.Contains(p.Subject, ".CREATE.") && json.Unmarshal(p.Payload, &body) == nil
	return body.Stream, body.Config, creates
}

// checkConsumer notes a consumer of DMs or role requests that none would reach.
func (t *tap) checkConsumer(stream string, config jetstream.ConsumerConfig) {
	kind, _, _ := strings.Cut(stream, "_")
	var askedStream string
	var asked jetstream.ConsumerConfig
	switch kind {
	case "DM":
		if t.seat.picksItsAddress() {
			return
		}
		askedStream, asked = DMStream, t.seat.dmConsumer()
	case "TASK":
		askedStream, asked = TaskStream, roleConsumer(t.seat.Role)
	default:
		return
	}
	filters := config.FilterSubjects
	if len(filters) == 0 {
		filters = []string{cmp.Or(config.FilterSubject, ">")}
	}
	sample := strings.TrimSuffix(asked.FilterSubject, ">") + PeerPrincipal
	if stream != askedStream || !slices.ContainsFunc(filters, func(filter string) bool { return server.SubjectMatchesFilter(sample, filter) }) {
		t.notes.misfit("It made the consumer %s on %s for %s, and the wire asks for %s on %s for %s.",
			cmp.Or(config.Durable, config.Name), stream, filters[0], asked.Durable, askedStream, asked.FilterSubject)
	}
}
