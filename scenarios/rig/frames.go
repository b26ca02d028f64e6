package rig

import (
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
)

// EventChannel is the channel of the seat's event plane.
func (s *Seat) EventChannel() string { return "events." + s.Principal() }

// EventSubject is the subject on which the seat publishes its frames.
func (s *Seat) EventSubject() string {
	return Prefix + ".chat." + s.Principal() + "." + s.EventChannel()
}

// IsFrame tells the seat's frames from its other publishes, for [Link.Lose] and [Link.LoseAnswers].
func (s *Seat) IsFrame(p Packet) bool { return p.Subject == s.EventSubject() }

// Frames returns the envelopes that the broker has stored on the seat's events channel.
// Unlike the history, it shows each one exactly as often as a reader would get it.
func (s *Seat) Frames() (envelopes [][]byte) {
	w := s.world
	chat := must(w.Broker.JetStream.Stream(w.ctx, ChatStream))
	for next := uint64(1); ; {
		stored, err := chat.GetMsg(w.ctx, next, jetstream.WithGetMsgSubject(s.EventSubject()))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return envelopes
		}
		check(err)
		envelopes, next = append(envelopes, stored.Data), stored.Sequence+1
	}
}

// Runs reads the stored frames, less what the model said in asides, and fails the run if one is out of place.
func (s *Seat) Runs() []history.Run {
	var reader history.RunReader
	for _, envelope := range s.Frames() {
		frame, err := history.ParseFrame(envelope)
		if err == nil {
			err = reader.Read(frame)
		}
		if err != nil {
			Fail("Expected well-formed runs on #%s, but there is a frame that is not: %v\n%s", s.EventChannel(), err, terse.Clip(string(envelope), 400))
		}
	}
	var runs []history.Run
	for _, run := range reader.Runs {
		said := len(run.Texts)
		run.Texts = slices.DeleteFunc(run.Texts, func(text string) bool { return text == asideAnswer })
		if len(run.Texts)+len(run.Tools) > 0 || said == 0 {
			runs = append(runs, run)
		}
	}
	return runs
}

// ExcuseFrames says that, in this life, the seat is not expected to publish all of its turns.
func (s *Seat) ExcuseFrames() {
	s.world.Record(history.Entry{Kind: history.Note, Seat: s.Name, Detail: history.FramesExcused})
}

// hasEventPlane reports whether the seat is launched with its events on.
func (s *Seat) hasEventPlane() bool {
	_, switched := s.Env["COTAL_EVENTS"]
	return s.Command == "" && (s.Env["COTAL_EVENTS_REQUIRED"] == "1" || !switched && !slices.Contains(s.Args, "--no-events"))
}

// published is the entry for a publish. That of a frame names the frame's session.
func (w *World) published(p Packet) history.Entry {
	e := history.Entry{Kind: history.Published, Subject: p.Subject, Payload: asJSON(p.Payload)}
	if e.IsFrame() {
		if frame, _ := history.ParseFrame(p.Payload); frame.ThreadID != "" { // an invariant reports a bad one
			e.Session = w.recorder.Name("s", frame.ThreadID)
		}
	}
	return e
}
