package fidelity

import (
	"context"
	"net/http"
	"time"
)

// An api is the little that the player itself must know of a line.
type api struct {
	events       string // the main stream
	sessions     string
	document     string // the OpenAPI document
	newID        string // where a new session's id is
	listedIDs    string // where the ids of listed sessions are
	eventSession string // where an event names its session
	abort        string
	turn         func(p *Player, id string)
}

var apis = map[int]api{
	1: {
		events: "/event", sessions: "/session", document: "/doc", abort: "/abort",
		newID: "id", listedIDs: "#.id", eventSession: "properties.sessionID",
		turn: func(p *Player, id string) {
			p.Post("/session/"+id+"/message", `{"parts":[{"type":"text","text":"warm up"}]}`)
		},
	},
	2: {
		events: "/api/event", sessions: "/api/session", document: "/openapi.json", abort: "/interrupt",
		newID: "data.id", listedIDs: "data.#.id", eventSession: "data.sessionID",
		turn: func(p *Player, id string) {
			p.Post("/api/session/"+id+"/prompt", `{"text":"warm up"}`)
			p.Post("/api/experimental/session/"+id+"/wait", "")
		},
	},
}

func (p *Player) api() api { return apis[p.host.Line] }

func (a api) create(p *Player) string {
	answer := p.Post(a.sessions, `{"title":"fidelity"}`)
	if answer.Text(a.newID) == "" {
		p.Fail("POST %s answered %d %.200s", a.sessions, answer.Status, answer.Raw)
	}
	return answer.Text(a.newID)
}

// A take is one case as one side played it.
type take struct {
	transcript transcript
	exchanges  []exchange
	// err says why the case could not be played to its end.
	err error
}

func (h *host) play(ctx context.Context, c Case) (result take) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	deadline := time.AfterFunc(startPatience, cancel)
	defer deadline.Stop()
	p := &Player{ctx: ctx, host: h, muted: true}
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case stopped:
			result.err = reason.error
		default:
			panic(reason)
		}
		result.transcript, result.exchanges = p.transcribe(c.Races), p.exchanges
	}()

	if !c.Cold {
		p.warmUp()
	}
	deadline.Reset(c.patience())
	p.muted = false
	c.Play(p)
	p.Sync()
	if c.sharesServer() {
		p.muted = true
		p.deleteSessions()
	}
	return result
}

// warmUp gets past what a server does only once, and opens the main stream.
func (p *Player) warmUp() {
	p.host.model.reset()
	if !p.host.warm {
		p.api().turn(p, p.api().create(p))
		p.deleteSessions()
		p.host.warm = true
	}
	p.Stream = p.Subscribe("event", p.api().events)
	p.Until("server.connected")
	p.Sync()
}

func (p *Player) deleteSessions() {
	api := p.api()
	for _, id := range p.Get(api.sessions).Get(api.listedIDs).Array() {
		p.host.hidden = append(p.host.hidden, id.String())
		p.Post(api.sessions+"/"+id.String()+api.abort, "")
		p.Do(http.MethodDelete, api.sessions+"/"+id.String(), "")
	}
}

// playAll plays cases that have one setup, on as few servers as it can.
func (s side) playAll(ctx context.Context, cases []Case, each func(Case, take)) error {
	var h *host
	discard := func() {
		if h != nil {
			h.close()
			h = nil
		}
	}
	defer discard()
	for _, c := range cases {
		if h == nil {
			var err error
			if h, err = newHost(s, c.Setup); err != nil {
				return err
			}
		}
		result := h.play(ctx, c)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if result.err != nil {
			discard()
		}
		each(c, result)
	}
	return nil
}
