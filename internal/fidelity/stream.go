package fidelity

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxFrameBytes bounds one line of a stream.
const maxFrameBytes = 16 << 20

// A Stream is one subscription to the server's events. It is recorded as far as
// the case has read it; the main stream is read to its end after the case.
type Stream struct {
	player   *Player
	name     string
	arrivals chan Event
	ended    bool
	read     []Event // all that were read, recorded or not
	recorded []Event
	// announced is told each event as it arrives, on 1.x.
	announced *announcements
}

// Subscribe opens a further stream, whose events are recorded under the name.
func (p *Player) Subscribe(name, path string, headers ...string) *Stream {
	response, err := client.Do(p.newRequest(http.MethodGet, path, "", headers))
	p.must(err)
	p.recordExchange(exchange{method: http.MethodGet, path: path, status: response.StatusCode, header: response.Header}, nil)
	stream := &Stream{player: p, name: name, arrivals: make(chan Event, 4096)}
	p.streams = append(p.streams, stream)
	if p.host.Line == 1 {
		stream.announced = p.host.model.followAnnouncements()
	}
	go stream.receive(response.Body)
	return stream
}

// receive splits lines itself, because an SSE client would hide the comments and
// the id and event fields, whose presence is part of the behaviour.
func (s *Stream) receive(body io.ReadCloser) {
	defer body.Close()
	deliver := func(data string) {
		event := Event{gjson.Parse(data)}
		if s.announced != nil {
			s.announced.see(event)
		}
		select {
		case s.arrivals <- event:
		case <-s.player.ctx.Done():
		}
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxFrameBytes)
	for lines.Scan() {
		if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData && json.Valid([]byte(data)) {
			deliver(data)
		} else if lines.Text() != "" {
			text, _ := json.Marshal(lines.Text()) // A string always encodes.
			deliver(`{"type":"line","text":` + string(text) + `}`)
		}
	}
	if s.player.ctx.Err() == nil {
		deliver(`{"type":"end"}`)
	}
}

// Until reads on until each of the patterns has been met, by an event of its own
// and in any order, and returns the last of them. See [Event.Matches].
func (s *Stream) Until(patterns ...string) Event {
	patterns = slices.Clone(patterns)
	for {
		event := s.next("the event " + strings.Join(patterns, ", "))
		met := slices.IndexFunc(patterns, event.Matches)
		s.keep(event, met >= 0)
		if met >= 0 {
			if patterns = slices.Delete(patterns, met, met+1); len(patterns) == 0 {
				return event
			}
		}
	}
}

// Await reads on until all that has been read meets the condition, which it may already.
func (s *Stream) Await(what string, met func(read []Event) bool) {
	for !met(s.read) {
		s.keep(s.next(what), false)
	}
}

// AwaitSubscribed is for a stream that greets first and subscribes later. It returns once
// something has arrived that the case has not read.
func (s *Stream) AwaitSubscribed() {
	s.player.Poll("the subscription of "+s.name, func() bool {
		s.player.Sync() // Its news is not recorded.
		return len(s.arrivals) > 0
	})
}

// Saw tells whether an event that fits the pattern has been read.
func (s *Stream) Saw(pattern string) bool {
	return slices.ContainsFunc(s.read, func(e Event) bool { return e.Matches(pattern) })
}

// next is the next event that is the case's business.
func (s *Stream) next(what string) Event {
	for {
		if event := s.arrival(what); !s.player.host.hides(event.Raw) {
			return event
		}
	}
}

func (s *Stream) arrival(what string) Event {
	if s.ended {
		s.player.Fail("the stream ended before %s", what)
	}
	select {
	case event := <-s.arrivals:
		s.ended = event.Type() == "end"
		return event
	case <-s.player.ctx.Done():
		s.player.Fail("gave up waiting for %s", what)
		return Event{}
	}
}

func (s *Stream) keep(event Event, awaited bool) {
	if event.isHeartbeat() && !awaited {
		return
	}
	s.read = append(s.read, event)
	if !s.player.muted {
		s.recorded = append(s.recorded, event)
	}
}

// catchUp makes and deletes a session, and reads up to the news of that. Events
// keep their order, so nothing older can be on its way.
func (s *Stream) catchUp() {
	if s.ended {
		return
	}
	p := s.player
	was := p.muted
	p.muted = true
	id := p.api().create(p)
	p.host.hidden = append(p.host.hidden, id)
	p.Do(http.MethodDelete, p.api().sessions+"/"+id, "")
	p.muted = was
	for news := "session.deleted " + p.api().eventSession + "=" + id; ; {
		switch event := s.arrival("the event " + news); {
		case event.Matches(news):
			return
		case !p.host.hides(event.Raw):
			s.keep(event, false)
		}
	}
}
