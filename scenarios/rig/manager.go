package rig

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// ManagerInstance is the id of the rig's manager.
const ManagerInstance = "manager00000000000000000001"

// Manager offers once tasks to the main seat, if that is [SeatSpec.Managed], and takes its reports.
type Manager struct {
	world   *World
	started bool

	mu    sync.Mutex
	away  bool
	rows  []turnRow
	tasks map[string]string // a task's name by its goal id
	// listings counts the seat's questions for its turns since the last offer.
	listings int
}

type turnRow struct {
	GoalID     string `json:"goalId"`
	Payload    string `json:"payload"`
	AcceptedAt int64  `json:"acceptedAt"`
	Once       bool   `json:"once"`
}

type managerRequest struct {
	V  int    `json:"v"`
	ID string `json:"id"`
	Op struct {
		Command string `json:"command"`
		digests
	} `json:"op"`
	Args struct {
		GoalID string `json:"goalId"`
		Status string `json:"status"`
	} `json:"args"`
}

// Offer gives the seat a once task, and sends the notice of it.
func (m *Manager) Offer(prompt string) *Message {
	m.mu.Lock()
	goal := fmt.Sprintf("goal-%d", len(m.tasks)+1)
	task := m.world.newMessage(history.Message{Kind: history.OnceTask, ID: goal, From: "manager", To: m.world.Seat.Name, Text: prompt})
	payload := must(json.Marshal(map[string]any{"context": task.Text, "once": map[string]string{"spawner": PeerName}}))
	m.rows = append(m.rows, turnRow{GoalID: goal, Payload: string(payload), AcceptedAt: time.Now().UnixMilli(), Once: true})
	m.tasks[goal], m.listings = task.Name, 0
	m.mu.Unlock()
	m.world.Record(history.Entry{Kind: history.Sent, Message: task.Name})
	m.Notify()
	return task
}

// Notify tells the seat to ask for its turns again.
func (m *Manager) Notify() {
	seat := m.world.Seat
	check(m.world.Broker.Conn.Publish(replySubject(seat.Principal()+"."+seat.UID+".turn-pending-notice-v1"), nil))
	m.world.Settle()
}

// Asked reports whether the seat has asked for its turns since the last offer.
func (m *Manager) Asked() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listings > 0
}

// waiting reports whether any task has yet to be reported.
func (m *Manager) waiting() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.rows) > 0
}

// SetAway makes the manager answer nothing, or answer again. The history still shows what it is told.
func (m *Manager) SetAway(away bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.away = away
}

func (m *Manager) start() {
	if !m.started {
		m.started = true
		m.resume()
	}
}

// resume publishes the contract and listens, on a broker that is new or was restarted.
func (m *Manager) resume() {
	if !m.started {
		return
	}
	broker := m.world.Broker
	broker.createStream(jetstream.StreamConfig{Name: "EPC_" + Space, Subjects: []string{Prefix + ".epc.>"}, MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, AllowDirect: true})
	for digest, artifact := range managerContract().artifacts {
		check(broker.Conn.Publish(Prefix+".epc."+digest, artifact))
	}
	conn := broker.Conn
	for _, route := range []string{".ep.one.manager.>", ".ep.inst.manager." + ManagerInstance + ".>"} {
		listening := must(conn.Subscribe(Prefix+route, func(msg *nats.Msg) { m.serve(conn, msg) }))
		m.world.Defer(func() { _ = listening.Unsubscribe() })
	}
	check(conn.FlushTimeout(m.world.Patience))
}

func replySubject(caller string) string {
	return Prefix + ".ep.reply.manager." + ManagerInstance + ".1." + caller
}

func (m *Manager) serve(conn *nats.Conn, msg *nats.Msg) {
	const callerTokens = 4 // owner, actor, uid and nonce
	tokens := strings.Split(msg.Subject, ".")
	route, caller := tokens[:len(tokens)-callerTokens], tokens[len(tokens)-callerTokens:]

	var request managerRequest
	_ = json.Unmarshal(msg.Data, &request) // what does not parse is refused for its version
	m.mu.Lock()
	defer m.mu.Unlock()
	reply := map[string]any{"v": 1, "id": request.ID, "ok": true}
	if problem := request.problem(strings.Join(route, ".")); problem != "" {
		m.world.Record(history.Entry{Kind: history.Note, Detail: "the manager refused a call: " + problem})
		reply["ok"], reply["error"] = false, map[string]string{"code": "bad-request", "message": problem}
	} else {
		reply["data"] = m.answer(request)
	}
	if !m.away {
		_ = conn.Publish(replySubject(strings.Join(caller, ".")), must(json.Marshal(reply)))
	}
}

func (r managerRequest) problem(route string) string {
	want, known := managerContract().commands[r.Op.Command]
	switch {
	case r.V != 1 || r.ID == "":
		return "it is not a version 1 request with an id"
	case r.Op.Command == "describe" && strings.HasSuffix(route, ".describe"):
		return ""
	case !known || !strings.HasSuffix(route, "."+r.Op.Command+".self"):
		return fmt.Sprintf("%s does not serve %q", route, r.Op.Command)
	case r.Op.digests != want:
		return "the digests are not those of " + r.Op.Command
	}
	return ""
}

func (m *Manager) answer(r managerRequest) any {
	switch r.Op.Command {
	case "describe":
		cluster := map[string]any{"digest": managerContract().cluster, "commands": turnCommands}
		return map[string]any{"public": true, "descriptor": map[string]any{"endpoint": "manager", "owner": Owner, "clusters": []any{cluster}}}
	case "turn-pending":
		m.listings++
		return map[string]any{"turns": append([]turnRow{}, m.rows...), "notices": true}
	case "turn-yield":
		return m.settle(r.Args.GoalID, r.Args.Status, "succeeded")
	default:
		return m.settle(r.Args.GoalID, "unconfirmed", "failed")
	}
}

func (m *Manager) settle(goal, report, state string) any {
	m.world.Host.catchUp()
	m.world.Record(history.Entry{Kind: history.Reported, Seat: m.world.Seat.Name, Message: m.tasks[goal], Detail: report})
	if !m.away {
		m.rows = slices.DeleteFunc(m.rows, func(row turnRow) bool { return row.GoalID == goal })
	}
	return map[string]string{"goalId": goal, "state": state}
}
