package catalogue

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// goodCalls has each mesh tool with arguments that it takes.
var goodCalls = []struct {
	tool string
	args arguments
}{
	{"cotal_orientation", noArguments},
	{"cotal_connection_status", noArguments},
	{"cotal_roster", noArguments},
	{"cotal_inbox", noArguments},
	{"cotal_send", arguments{"text": "hi"}},
	{"cotal_dm", arguments{"to": rig.PeerName, "text": "hi"}},
	{"cotal_anycast", arguments{"role": "tester", "text": "hi"}},
	{"cotal_status", noArguments},
	{"cotal_channels", noArguments},
	{"cotal_channel_info", arguments{"channel": "team"}},
	{"cotal_channel_mode", arguments{"channel": "team", "mode": "quiet"}},
	{"cotal_join", arguments{"channel": "ops.db"}},
	{"cotal_leave", arguments{"channel": "team"}},
	{"cotal_reconnect", noArguments},
	{"cotal_yield", arguments{"status": "done"}},
}

var meshTools = []Scenario{
	{
		Name: "tools/offered", Rules: []Rule{"tools.mesh"}, Seat: managed,
		Run: func(g Gomega, w *World) {
			var tools []string
			for _, call := range goodCalls {
				tools = append(tools, call.tool)
			}
			offers(g, humanTurn(g, w), tools...)
		},
	},
	{
		Name: "tools/listed", Rules: []Rule{"tools.listed"}, Line: 2,
		Run: func(g Gomega, w *World) {
			g.Expect(humanTurn(g, w).Tools).To(ContainElement(HaveField("Name", "cotal_dm")), "The model's own list of tools must have the seat's")
		},
	},
	{Name: "tools/look-around", Rules: []Rule{"tools.mesh"}, Seat: onTeam, Run: looksAround},
	{Name: "tools/publish", Rules: []Rule{"tools.mesh"}, Seat: onTeam, Run: publishes},
	underCreds(rig.Grant{Read: []string{"team", "ops.>"}, Post: []string{"team", "ops.>"}}, Scenario{
		Name: "tools/under-creds", Rules: []Rule{"tools.mesh", "mesh.auth"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			looksAround(g, w)
			publishes(g, w)
			turn, sent := humanTurn(g, w), len(w.Seat.Sent())
			turn.Call("cotal_join", arguments{"channel": "ops.db"})
			g.Expect(turn.Call("cotal_join", arguments{"channel": "board"})).To(ContainSubstring("board"), "cotal_join must name the channel that it may not join")
			g.Expect(turn.Call("cotal_send", arguments{"channel": "board", "text": "hi"})).To(ContainSubstring("board"),
				"cotal_send must name the channel that it may not post to")
			g.Expect(w.Seat.Sent()).To(HaveLen(sent), "Nothing may be sent to a channel that is not granted")
		},
	}),
	{
		Name: "tools/unknown-argument", Rules: []Rule{"tools.mesh"},
		Seat: rig.SeatSpec{Channels: onTeam.Channels, Env: onTeam.Env, Managed: true},
		Run: func(g Gomega, w *World) {
			w.Peer.Appear()
			turn := humanTurn(g, w)
			for _, call := range goodCalls {
				args := arguments{"asWhom": "somebody else"}
				maps.Copy(args, call.args)
				g.Expect(turn.Call(call.tool, args)).To(ContainSubstring("asWhom"), "%s must refuse an unknown argument by name", call.tool)
			}
			g.Expect(w.Seat.Sent()).To(BeEmpty(), "A call with an unknown argument must send nothing")
		},
	},
	{
		Name: "tools/bad-arguments", Rules: []Rule{"tools.mesh"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			w.Peer.Appear()
			turn := humanTurn(g, w)
			refuses := func(tool string, args arguments, named string) {
				g.Expect(turn.Call(tool, args)).To(ContainSubstring(named), "%s must refuse %v, and name %s", tool, args, named)
			}
			refuses("cotal_dm", arguments{"to": rig.PeerName}, "text")
			refuses("cotal_dm", arguments{"to": "nobody", "text": "hi"}, "nobody")
			refuses("cotal_anycast", arguments{"role": "a.b", "text": "hi"}, "role")
			refuses("cotal_send", arguments{"text": arguments{"a": 1}}, "text")
			refuses("cotal_send", arguments{"text": "hi", "channel": "team.>"}, "channel")
			refuses("cotal_send", arguments{"text": "hi", "mentions": []string{rig.PeerName, "nobody"}}, "nobody")
			refuses("cotal_status", arguments{"status": "offline"}, "status")
			refuses("cotal_channel_mode", arguments{"channel": "team", "mode": "loud"}, "mode")
			refuses("cotal_join", arguments{"channel": "board"}, "board")
			g.Expect(w.Seat.Sent()).To(BeEmpty(), "A call with bad arguments must send nothing")
			g.Expect(w.Seat.Status()).NotTo(Equal("offline"), "A status that was refused must not show")
			g.Expect(bound(w, 0, "#board")).To(BeFalse(), "A channel outside the read ACL must not be joined")
		},
	},
	{
		Name: "tools/dm-answers", Rules: []Rule{"tools.mesh"},
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			first, second := dmInContext(w, "ses_a"), dmInContext(w, "ses_a")
			turn = turnAfterBoth(w, turn, second)
			for _, asked := range []*rig.Message{first, second} {
				g.Expect(sends(w, turn, "cotal_dm", arguments{"to": rig.PeerName, "text": "yes"})).To(
					And(HaveField("To", rig.PeerPrincipal), HaveField("ReplyTo", asked.ID), HaveField("ContextID", "ses_a")),
					"A sender who is not on the roster must be answered, oldest message first")
			}
			g.Expect(sends(w, turn, "cotal_dm", arguments{"to": rig.PeerPrincipal, "text": "and more"})).To(HaveField("ReplyTo", ""),
				"A DM must not claim to answer what has been answered already")
		},
	},
	{
		Name: "tools/dm-ambiguous", Rules: []Rule{"tools.mesh"},
		Run: func(g Gomega, w *World) {
			w.AddMember("local.twin1", "twin", "")
			w.AddMember("local.twin2", "twin", "")
			turn := humanTurn(g, w)
			dmInContext(w, "ses_a")
			second := dmInContext(w, "ses_b")
			turn = turnAfterBoth(w, turn, second)
			turn.Call("cotal_dm", arguments{"to": "twin", "text": "which of you?"})
			turn.Call("cotal_dm", arguments{"to": rig.PeerName, "text": "in which conversation?"})
			g.Expect(w.Seat.Sent()).To(BeEmpty(), "An ambiguous cotal_dm must send nothing")

			g.Expect(sends(w, turn, "cotal_dm", arguments{"to": "local.twin2", "text": "you"})).To(HaveField("To", "local.twin2"),
				"cotal_dm must reach the peer whose principal it is given")
			g.Expect(sends(w, turn, "cotal_dm", arguments{"to": rig.PeerName, "text": "this one", "replyTo": second.ID})).To(
				And(HaveField("ReplyTo", second.ID), HaveField("ContextID", "ses_b")), "cotal_dm must answer in the conversation of the message that it replies to")
		},
	},
	{
		Name: "tools/status", Rules: []Rule{"tools.mesh"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Call("cotal_channel_mode", arguments{"channel": "team", "mode": "muted"})
			turn.Call("cotal_status", arguments{"status": "waiting", "attention": "dnd", "activity": "reading the diff"})
			w.Await("presence to show the status that was set", func() bool {
				return slices.ContainsFunc(w.Seat.Entries(history.Presence), func(e history.Entry) bool {
					return e.Detail == "waiting" && strings.Contains(string(e.Payload), "reading the diff")
				})
			})
			w.Eventually(func() rig.Presence { return w.Peer.Sees(w.Seat) }).Should(
				And(HaveField("Attention", "dnd"), HaveField("ChannelModes", HaveKeyWithValue("team", "muted"))), "Presence must show the attention that was set")
			g.Expect(turn.Call("cotal_status", noArguments)).To(ContainSubstring("dnd"), "cotal_status must tell the attention that is set")
		},
	},
	{
		Name: "tools/join-and-leave", Rules: []Rule{"tools.mesh"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Call("cotal_leave", arguments{"channel": "team"})
			turn.Call("cotal_send", arguments{"text": "to no channel"})
			g.Expect(w.Seat.Sent()).To(BeEmpty(), "With no channel joined there is no default")

			turn.Call("cotal_join", arguments{"channel": "ops.db"})
			w.Peer.Mention("team", "on the channel that was left")
			heard := w.Peer.Mention("ops.db", "on the one that was joined")
			turn.Finish()
			g.Expect(w.Host.NextTurn()).To(CarryOnly(heard))
		},
	},
	{
		Name: "tools/link-down", Rules: []Rule{"tools.mesh", "mesh.reconnect"},
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			w.Link.Cut()
			status := func() string {
				w.Pass(w.Moment / 4) // or each call would prompt the next, and virtual time would stand still
				return turn.Call("cotal_connection_status", noArguments)
			}
			w.Eventually(status).Should(MatchRegexp("disconnected|connecting|degraded"), "The connection's status must say that the link is down")
			mendAndRebind(w)
			w.Eventually(status).Should(ContainSubstring("ready"), "The connection's status must say that the link is back")
		},
	},
	{
		Name: "tools/yield", Rules: []Rule{"tools.mesh", "once.confirmed"}, Seat: managed,
		Run: func(g Gomega, w *World) {
			task, turn := confirmedTask(g, w)
			g.Expect(turn.Call("cotal_yield", arguments{"status": "handoff"})).To(MatchRegexp(`\bto\b`),
				"A handoff without a recipient must be refused, naming the argument")
			turn.Call("cotal_yield", arguments{"status": "blocked", "turn": "never-shown"})
			g.Expect(w.History().Of(history.Reported)).To(BeEmpty(), "A cotal_yield that is refused must report nothing")

			turn.Call("cotal_yield", arguments{"status": "blocked", "note": "no access"})
			turn.Finish()
			w.Host.AwaitIdle()
			w.Pass(w.Moment)
			g.Expect(task).To(BeReported("blocked"))
		},
	},
	{Name: "tools/two-seats", Rules: []Rule{"tools.mesh"}, Seat: onTeam, Run: talksAcrossLines},
}

func looksAround(g Gomega, w *World) {
	w.AddMember("local.quinn", "quinn", "tester")
	w.Register("team", `{"description":"the whole team","instructions":"keep it short"}`)
	turn := humanTurn(g, w)
	shows := func(tool string, args arguments, facts ...string) {
		result := turn.Call(tool, args)
		for _, fact := range facts {
			g.Expect(result).To(ContainSubstring(fact), "%s must show it", tool)
		}
	}
	// A connector that watches the buckets may need a moment to hear of these.
	w.Pass(w.Moment)
	shows("cotal_orientation", noArguments, w.Seat.Name, "team", "quinn")
	shows("cotal_connection_status", noArguments, "ready")
	shows("cotal_roster", noArguments, "quinn", "tester", "idle")
	shows("cotal_channels", noArguments, "team")
	shows("cotal_channel_info", arguments{"channel": "team"}, "the whole team", "keep it short")
	turn.Finish()
	w.Host.AwaitIdle()
}

func publishes(g Gomega, w *World) {
	w.Peer.Appear()
	w.Pass(w.Moment)
	turn, me := humanTurn(g, w), w.Seat.Principal()
	g.Expect(sends(w, turn, "cotal_dm", arguments{"to": rig.PeerName, "text": "a word"})).To(
		And(HaveField("Subject", rig.Prefix+".inst."+rig.PeerPrincipal+"."+me), HaveField("To", rig.PeerPrincipal)), "cotal_dm must publish to the peer's subject")
	g.Expect(sends(w, turn, "cotal_anycast", arguments{"role": "unheld", "text": "a request"})).To(
		And(HaveField("Subject", rig.Prefix+".svc.unheld."+me), HaveField("ToService", "unheld")), "cotal_anycast must publish to the role's subject")
	g.Expect(sends(w, turn, "cotal_send", arguments{"text": "a post", "mentions": []string{"Pat", "pat"}})).To(
		And(HaveField("Subject", rig.Prefix+".chat."+me+".team"), HaveField("Channel", "team"), HaveField("Mentions", []string{"pat"})),
		"cotal_send must publish to the seat's first channel, with each mention once and in lower case")
	g.Expect(sends(w, turn, "cotal_send", arguments{"text": "another", "channel": "ops.db"})).To(
		And(HaveField("Subject", rig.Prefix+".chat."+me+".ops.db"), HaveField("Mentions", BeEmpty())), "cotal_send must publish to the channel that it is given")
	turn.Finish()
	w.Host.AwaitIdle()
	w.Pass(w.Moment)
	g.Expect(w.Host.Turns()).To(BeEmpty(), "The seat's own post must not wake it")
}

// sends calls a tool that must publish one well-formed envelope with the given text, and returns that.
func sends(w *World, turn *rig.Turn, tool string, args arguments) rig.Envelope {
	before := len(w.Seat.Sent())
	result := turn.Call(tool, args)
	sent := w.Seat.Sent()[before:]
	if len(sent) != 1 {
		rig.Fail("Expected %s to publish one message, but it published %d and said: %s", tool, len(sent), result)
	}
	if e := sent[0]; e.ID == "" || e.Space != rig.Space || e.From.ID != w.Seat.Principal() || e.From.Name != w.Seat.Name || e.Text() != args["text"] {
		rig.Fail("Expected an envelope with an id, the space, the seat as its sender and the text %q, but got %+v", args["text"], e)
	}
	return sent[0]
}

// dmInContext sends a DM from one of the peer's sessions, and waits until the seat has had it for a moment.
func dmInContext(w *World, context string) *rig.Message {
	dm := w.Peer.Send(rig.Letter{Kind: history.DM, Text: "a question", Edit: func(envelope map[string]any) { envelope["contextId"] = context }})
	reaches(w, dm)
	w.Pass(w.Moment)
	return dm
}

// turnAfterBoth finishes turns until one carries the later of two DMs, and returns that one.
func turnAfterBoth(w *World, turn *rig.Turn, later *rig.Message) *rig.Turn {
	for len(later.Turns()) == 0 {
		turn.Finish()
		turn = w.Host.NextTurn()
	}
	return turn
}

// talksAcrossLines has two seats, one on each line, reach each other by role, by DM and on a channel.
func talksAcrossLines(g Gomega, w *World) {
	ada, bob := w.Seat, w.AddSeat(rig.SeatSpec{Name: "bob", Role: "tester", Line: 3 - w.Line, Channels: []string{"team"}})
	bob.Join()
	w.Pass(w.Moment)
	hears := func(seat *rig.Seat, text string) *rig.Turn {
		turn := seat.Host.NextTurn()
		g.Expect(turn.Text).To(ContainSubstring(text), "%s must be shown it", seat.Name)
		return turn
	}

	turn := humanTurn(g, w)
	g.Expect(turn.Call("cotal_roster", noArguments)).To(ContainSubstring("bob"), "cotal_roster must list the other seat")
	request := sends(w, turn, "cotal_anycast", arguments{"role": "tester", "text": "run the tests"})
	turn.Finish()

	turn = hears(bob, "run the tests")
	turn.Call("cotal_dm", arguments{"to": ada.Name, "text": "all of them pass"})
	turn.Finish()
	g.Expect(bob.Sent()).To(HaveExactElements(HaveField("ReplyTo", request.ID)), "The other seat must answer the request, once")

	turn = hears(ada, "all of them pass")
	turn.Call("cotal_send", arguments{"text": "merging now", "mentions": []string{"bob"}})
	turn.Finish()
	hears(bob, "merging now").Finish()
	for _, seat := range w.Seats() {
		w.Await(seat.Name+" to ack what it was sent", func() bool { return len(seat.Entries(history.Acked)) > 0 })
	}
}
