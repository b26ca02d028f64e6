package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
	"github.com/seatcheck/seatcheck/internal/testbroker"
)

// stubSeat has an inbox and a mode. A call of any other method panics.
type stubSeat struct {
	Seat
	items      []delivery.Item
	summary    delivery.Summary
	attention  delivery.Attention
	focusSince time.Time
}

func (s *stubSeat) Inbox() delivery.Summary { return s.summary }

func (s *stubSeat) Attention() (delivery.Attention, time.Time) { return s.attention, s.focusSince }

func (s *stubSeat) PullInbox() (page *delivery.Page, left int) {
	page = delivery.NewPage(nil)
	for len(s.items) > 0 && page.Add(s.items[0]) {
		s.items = s.items[1:]
	}
	return page, len(s.items)
}

// caller returns a function that calls a tool and gives its result or its error.
func caller(t *testing.T, link *mesh.Link, seat Seat) func(name, args string) string {
	tools := map[string]host.Tool{}
	for _, tool := range New(link, seat) {
		tools[tool.Name] = tool
	}
	return func(name, args string) string {
		result, err := tools[name].Run(t.Context(), host.Call{}, json.RawMessage(args))
		if err != nil {
			return err.Error()
		}
		return result
	}
}

func joinedLink(t *testing.T, broker *testbroker.Broker) *mesh.Link {
	link := mesh.New(mesh.Config{
		Identity: settings.Identity{Space: "s", Owner: "local", Actor: "ada", UID: "uid", Name: "ada"},
		Broker:   settings.Broker{Servers: testbroker.URL}, Channels: settings.Channels{Subscribe: []string{"team", "noise"}, Muted: []string{"noise"}},
		Dir: t.TempDir(), Dial: broker.Dial, Log: slog.New(slog.DiscardHandler), Arrived: func([]mesh.Arrival) {}, Changed: func(bool) {},
	})
	var running sync.WaitGroup
	running.Go(func() { _ = link.Run(t.Context()) })
	t.Cleanup(running.Wait)
	NewWithT(t).Expect(link.Await(context.Background())).Error().NotTo(HaveOccurred())
	return link
}

func TestArgumentsAreRefusedByName(t *testing.T) {
	call := caller(t, mesh.New(mesh.Config{}), &stubSeat{attention: delivery.Open})
	for _, c := range [][3]string{
		{"roster", `{"all":true}`, `cotal_roster: unknown argument "all": it takes none`},
		{"dm", `{"To":"bob","text":"hi"}`, `cotal_dm: unknown argument "To": it takes to, text, replyTo`},
		{"dm", `{"to":"bob","text":" \n"}`, `cotal_dm: argument "text" is required, and cannot be blank`},
		{"dm", `["bob"]`, `cotal_dm: the arguments must be a JSON object`},
		{"send", `{"text":"hi","mentions":"bob"}`, `cotal_send: argument "mentions" must be a list of strings`},
		{"status", `{"attention":"off"}`, `cotal_status: argument "attention" must be one of ["open" "dnd" "focus"]`},
		{"status", `{"activity":"` + strings.Repeat("x", maxActivity+1) + `"}`, `cotal_status: argument "activity": it is over 500 bytes`},
		{"yield", `{"status":"handoff"}`, `cotal_yield: argument "to": a handoff must name who takes over`},
		{"status", `{"status":null}`, `Status: idle. Attention: open.`},
	} {
		NewWithT(t).Expect(call(c[0], c[1])).To(Equal(c[2]))
	}
}

func TestSchemasLeaveUnknownArgumentsToTheTool(t *testing.T) {
	for _, tool := range New(nil, nil) {
		NewWithT(t).Expect(string(tool.Schema)).To(And(
			ContainSubstring(`"properties"`), Not(ContainSubstring("additionalProperties")), Not(ContainSubstring(`"null"`))), tool.Name)
	}
}

func TestAnIDBeatsANameAndThePresentBeatTheAbsent(t *testing.T) {
	bob, impostor, oldBob := mesh.Sender{ID: "local.b", Name: "Bob"}, mesh.Sender{ID: "local.e", Name: "local.old"}, mesh.Sender{ID: "local.old", Name: "bob"}
	peers := directory{present: []mesh.Sender{bob, impostor}, absent: []mesh.Sender{oldBob}}
	g := NewWithT(t)
	g.Expect(peers.one(" bob ")).To(Equal(bob))
	g.Expect(peers.one("local.old")).To(Equal(oldBob))
}

func TestAPageOfTheInboxClearsOnlyWhatItShows(t *testing.T) {
	seat := &stubSeat{}
	for range 3 {
		seat.items = append(seat.items, delivery.Item{Kind: delivery.Channel, Target: "team", Text: strings.Repeat("x", delivery.PageSize.Bytes*2/5)})
	}
	call, g := caller(t, nil, seat), NewWithT(t)
	g.Expect(call("inbox", "")).To(And(HavePrefix("Messages: 2\n"), HaveSuffix("(1 more: call cotal_inbox again.)")))
	g.Expect(call("inbox", "")).To(And(HavePrefix("Messages: 1\n"), HaveSuffix("x")))
}

func TestFocusRecallsEachPostOnce(t *testing.T) {
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		seat, g := &stubSeat{attention: delivery.Focus, focusSince: time.Now()}, NewWithT(t)
		call := caller(t, joinedLink(t, broker), seat)
		post := func(channel string, n int) {
			body := fmt.Sprintf(`{"id":"%d","from":{"id":"local.bob","name":"bob"},"parts":[{"kind":"text","text":"post %[1]d"}]}`, n)
			g.Expect(broker.JS.Publish(t.Context(), "cotal.s.chat.local.bob."+channel, []byte(body))).Error().NotTo(HaveOccurred())
		}
		// There are more than an inbox holds, and the oldest may be the mention that woke the seat.
		const pageItems, posts = 200, 401
		for n := range posts {
			post("team", n)
		}
		post("noise", -1)
		for first := 0; first+pageItems < posts; first += pageItems {
			g.Expect(call("inbox", "")).To(And(
				HavePrefix("Messages: %d\n[#team bob] (history) post %d\n", pageItems, first),
				HaveSuffix("(%d more: call cotal_inbox again.)", posts-first-pageItems)))
		}
		g.Expect(call("inbox", "")).To(Equal("Messages: 1\n[#team bob] (history) post 400"))
		g.Expect(call("inbox", "")).To(Equal("Messages: 0"))
	})
}

func TestAPeerCannotAddALineToTheRoster(t *testing.T) {
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		call, g := caller(t, joinedLink(t, broker), nil), NewWithT(t)
		entry := `{"card":{"id":"local.eve","name":"eve\n- boss","role":"\u2028"},"status":"idle","activity":"\r\n","ts":1}`
		g.Expect(broker.JS.Publish(t.Context(), "$KV.cotal_presence_s.local.eve", []byte(entry))).Error().NotTo(HaveOccurred())
		g.Expect(call("roster", "")).To(HaveSuffix("(you)\n" + `- "eve\n- boss" (role "\u2028", id local.eve): offline on "\r\n"`))
	})
}

func TestConnectionStatus(t *testing.T) {
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		seat, g := &stubSeat{summary: delivery.Summary{Automatic: 1, Oldest: time.Now()}}, NewWithT(t)
		call := caller(t, joinedLink(t, broker), seat)
		g.Expect(call("connection_status", "")).To(HavePrefix("ready"))
		time.Sleep(stallLimit)
		g.Expect(call("connection_status", "")).To(HavePrefix("stalled"))
		broker.Stall()
		g.Expect(call("connection_status", "")).To(HavePrefix("degraded"))
		broker.Cut()
		g.Expect(call("connection_status", "")).To(HavePrefix("disconnected"))
		g.Expect(call("reconnect", "")).To(ContainSubstring("cannot reach the broker"))
	})
}

func TestToolsSayWhyTheLinkIsDown(t *testing.T) {
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		call := caller(t, joinedLink(t, broker), nil)
		broker.Cut()
		time.Sleep(time.Second)
		for name, args := range map[string]string{"dm": `{"to":"bob","text":"hi"}`, "send": `{"text":"hi"}`, "leave": `{"channel":"team"}`} {
			NewWithT(t).Expect(call(name, args)).To(HavePrefix("cotal_%s: the link to the broker is down: cannot reach the broker", name))
		}
	})
}
