package rig

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
)

// grace is how many moments a seat gets to show that it goes on, after a sign that it may not.
const grace = 4

// AwaitJoin waits until the seat is in presence and has said where its host is.
// A seat that has left the wire, or that the broker keeps refusing, is told so without the whole wait.
func (s *Seat) AwaitJoin() {
	w, notes := s.world, s.Link.tap.notes
	over := func() bool { return s.Joined() && s.Host.Serving() || !s.Running() }
	_, _, from := notes.read(0)
	stuck := func() bool {
		misfits, refusals, _ := notes.read(from)
		return len(misfits) > 0 || len(refusals) > 0 && !s.readsDMs()
	}
	for deadline := time.Now().Add(w.Readiness); w.Until(time.Until(deadline), func() bool { return over() || stuck() }); {
		if w.Watch(grace*w.Moment, over) || stuck() {
			break
		}
	}
	switch {
	case s.Joined() && s.Host.Serving():
	case !s.Running():
		s.misjoined("The seat exited with code %d before it joined.", s.ExitCode())
	case stuck():
		s.misjoined("The seat cannot join.")
	case s.Joined():
		s.misjoined("The seat joined, but printed no %s line on stdout within %s.", serveMark, w.Readiness)
	case s.Link.Tries() == 0:
		s.misjoined("The seat did not connect to the broker that COTAL_SERVERS names within %s.", w.Readiness)
	default:
		s.misjoined("The seat did not write its presence within %s.", w.Readiness)
	}
}

// readsDMs reports whether the seat has got as far as its consumer in this life.
func (s *Seat) readsDMs() bool {
	return slices.ContainsFunc(s.Entries(history.Bound), func(e history.Entry) bool { return e.Detail == string(history.DM) })
}

// CheckFit fails a seat that has joined, but in a way that lets no scenario run. It takes a few seconds at most.
func (s *Seat) CheckFit() {
	w := s.world
	switch status, _ := s.Host.Request(http.MethodGet, s.Host.SessionPath(s.Host.Session()), nil); status {
	case http.StatusOK:
	case http.StatusUnauthorized:
		s.misjoined("The seat's host refuses the password in OPENCODE_SERVER_PASSWORD, which the launch contract has it use.")
	default:
		s.misjoined("The seat's %s line names the session %q at %s, but no host there has it.", serveMark, s.Host.Session(), s.Host.URL())
	}
	dm := w.Peer.Send(Letter{Kind: history.DM, To: s.Name, Text: "are you there?"})
	w.Watch(grace*w.Moment, func() bool { return len(dm.Entries(history.Submitted, history.Stored, history.Terminated)) > 0 })
	misfits, _, _ := s.Link.tap.notes.read(0)
	switch {
	case len(dm.Entries(history.Terminated)) > 0:
		s.misjoined("The seat terminated a valid DM, as if its sender were forged or its form unknown. On the wire a sender is <owner>.<actor>, in the subject and in from.id:\n%s %s", dm.subject, dm.payload)
	case len(dm.Entries(history.Acked)) > 0 && len(dm.Submissions()) == 0:
		s.misjoined("The seat acked a valid DM, and no prompt had its text: as if it took that for a bad one, or read its parts otherwise.\n%s %s", dm.subject, dm.payload)
	case len(dm.Deliveries()) == 0 && len(misfits) > 0:
		s.misjoined("The seat gets no DM that is sent to %s.", dm.subject)
	}
}

func (s *Seat) misjoined(format string, args ...any) {
	lines := append([]string{fmt.Sprintf(format, args...)}, s.troubles()...)
	panic(&Failure{Reason: strings.Join(append(lines, "docs/wire.md has what a connector must do."), "\n"), NeverJoined: true})
}

// mostTroubles bounds what a failure tells of.
const mostTroubles = 5

// Misfits says where the seat has left the wire or the launch contract in this life, and what the broker has denied it.
func (s *Seat) Misfits() []string {
	misfits, _, _ := s.Link.tap.notes.read(0)
	for _, denied := range s.Entries(history.Denied) {
		if text := "The broker said: " + terse.Clip(denied.Detail, 240); !slices.Contains(misfits, text) {
			misfits = append(misfits, text)
		}
	}
	return misfits[:min(len(misfits), mostTroubles)]
}

// troubles are the seat's misfits, and the refusals by the broker that it has not got past.
func (s *Seat) troubles() []string {
	troubles, refusals, _ := s.Link.tap.notes.read(0)
	for _, r := range refusals {
		text := "The broker said: " + r.reason + "."
		if r.request.Subject != "" {
			text = fmt.Sprintf("The broker refused its %s: %s.%s", r.request.Subject, r.reason, s.world.Broker.against(r.request))
		}
		troubles = append(troubles, terse.Clip(text, 600))
	}
	return troubles[:min(len(troubles), mostTroubles)]
}

// against compares a request for a stream or a consumer with the one that exists.
func (b *Broker) against(request Packet) string {
	const limit = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if !b.Up() {
		return ""
	}
	if stream, config, creates := consumerIn(request); creates {
		if existing, err := b.JetStream.Consumer(ctx, stream, cmp.Or(config.Durable, config.Name)); err == nil {
			return differences(config, existing.CachedInfo().Config, "The consumer, which shortAckWait has the rig make first, or which an earlier life made, has")
		}
	}
	var config jetstream.StreamConfig
	if strings.HasPrefix(request.Subject, apiPrefix+"STREAM.") && json.Unmarshal(request.Payload, &config) == nil {
		if existing, err := b.JetStream.Stream(ctx, config.Name); err == nil {
			return differences(config, existing.CachedInfo().Config, "The wire asks for")
		}
	}
	if len(request.Payload) > 0 {
		return " It sent " + string(request.Payload)
	}
	return ""
}

// filledIn are the settings that the broker chooses where a request does not.
var filledIn = []string{"metadata", "name", "duplicate_window", "num_replicas", "max_waiting", "max_ack_pending"}

func differences(sent, existing any, whose string) string {
	settings := func(config any) (set map[string]json.RawMessage) {
		check(json.Unmarshal(must(json.Marshal(config)), &set))
		maps.DeleteFunc(set, func(_ string, value json.RawMessage) bool {
			return slices.Contains([]string{"0", "-1", "false"}, string(value))
		})
		return set
	}
	theirs, ours := settings(sent), settings(existing)
	both := maps.Clone(ours)
	maps.Copy(both, theirs)
	var asked, has []string
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if one, other := string(theirs[key]), string(ours[key]); one != other && (one != "" || !slices.Contains(filledIn, key)) {
			asked, has = append(asked, key+" "+cmp.Or(one, "unset")), append(has, key+" "+cmp.Or(other, "unset"))
		}
	}
	if asked == nil {
		return ""
	}
	return fmt.Sprintf(" It sent %s. %s %s.", strings.Join(asked, ", "), whose, strings.Join(has, ", "))
}
