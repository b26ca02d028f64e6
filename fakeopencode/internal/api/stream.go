package api

import (
	"net/http"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// A Stream is an answer that sends a subscriber's events until either side ends.
type Stream struct {
	Engine *engine.Engine
	// Subscribe starts the subscription, once the answer is past its gate.
	Subscribe func() *engine.Subscriber
	// Hello opens the stream.
	Hello []byte
	// Heartbeat is sent at every Interval.
	Heartbeat func() []byte
	Interval  time.Duration
	// Frame appends an event's frames. It is called without the lock. If nil, the event
	// is sent as it is.
	Frame func(frames []byte, event *engine.Event) []byte
}

// AppendFrame appends one data frame. JSON has no line break to escape.
func AppendFrame(frames, json []byte) []byte {
	return append(append(append(frames, "data: "...), json...), "\n\n"...)
}

// StreamHeader is the header of an event stream.
func StreamHeader() http.Header {
	return http.Header{
		"Content-Type":           {"text/event-stream"},
		"Cache-Control":          {"no-cache, no-transform"},
		"X-Accel-Buffering":      {"no"},
		"X-Content-Type-Options": {"nosniff"},
	}
}

// Answer returns the stream as the answer to a call.
func (s Stream) Answer(call *Call) *Answer {
	if s.Frame == nil {
		s.Frame = func(frames []byte, event *engine.Event) []byte { return AppendFrame(frames, event.JSON) }
	}
	return &Answer{Status: http.StatusOK, Header: StreamHeader(), Stream: func(w http.ResponseWriter) { s.run(call, w) }}
}

func (s Stream) run(call *Call, w http.ResponseWriter) {
	subscriber := s.Subscribe()
	defer subscriber.Close()
	ticker := time.NewTicker(s.Interval)
	defer ticker.Stop()

	frames := s.Hello
	var events []*engine.Event
	for open := true; open; {
		var err error
		s.Engine.Unlocked(func() {
			for _, event := range events {
				frames = s.Frame(frames, event)
			}
			if _, err = w.Write(frames); err == nil {
				err = http.NewResponseController(w).Flush()
			}
		})
		if err != nil {
			return
		}
		events, open = subscriber.Next(call.Context(), ticker.C)
		if frames = frames[:0]; len(events) == 0 {
			frames = append(frames, s.Heartbeat()...)
		}
	}
}
