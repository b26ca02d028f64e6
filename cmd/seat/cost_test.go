package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// costTurns is fixed, since a turn costs the host more the longer its session is.
const costTurns = 200

type hostLine struct{ name, version, sessions, prompt, promptBody, events, endEvent string }

var hostLines = []hostLine{
	{"v1", "1.19.5", "/session", "/prompt_async", `{"parts":[{"type":"text","text":"hello"}]}`, "/event", `"session.idle"`},
	{"v2", "2.2.5", "/api/session", "/prompt", `{"text":"hello"}`, "/api/event", `"session.execution.succeeded"`},
}

// BenchmarkSeatCost times a DM from its publish to its ack, through the real seat
// with its default settings, on the fake. Beside it are a bare JetStream publish,
// fetch and ack, and a turn on a fake with no seat. The fake runs plugins in a
// second process, which OpenCode does not, so that turn is also timed with a plugin
// that does nothing. The seat adds what is left after that turn and the bare broker.
func BenchmarkSeatCost(b *testing.B) {
	testtools.Bun(b)
	idlePlugin := fmt.Sprintf(`OPENCODE_CONFIG_CONTENT={"plugin":[%q]}`, must(filepath.Abs("testdata/idle-plugin")))
	for _, line := range hostLines {
		b.Run(line.name, func(b *testing.B) {
			for b.Loop() {
				s := newStand(b, line)
				seat, viaSeat := s.seat()
				idleCPU := cpuMS(seat)
				ms := medians(viaSeat, s.bareJetStream(), s.bareTurn(), s.bareTurn(idlePlugin))
				b.ReportMetric(ms[0], "dm-to-ack-ms")
				b.ReportMetric(ms[1], "bare-jetstream-ms")
				b.ReportMetric(ms[2], "bare-turn-ms")
				b.ReportMetric(ms[3], "idle-plugin-turn-ms")
				b.ReportMetric(ms[0]-ms[1]-ms[3], "seat-adds-ms")
				b.ReportMetric((cpuMS(seat)-idleCPU)/costTurns, "seat-cpu-ms")
				b.ReportMetric(float64(must(seat.MemoryInfo()).RSS)/1e6, "seat-resident-MB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// medians runs the ways of taking a turn in rotation, so that a busy spell of the
// machine falls on all alike, and gives each one's median in milliseconds.
func medians(ways ...func(turn int)) []float64 {
	times := make([][]float64, len(ways))
	for turn := range costTurns {
		for i, way := range ways {
			time.Sleep(5 * time.Millisecond) // for what trails the turn before
			began := time.Now()
			way(turn)
			times[i] = append(times[i], time.Since(began).Seconds()*1000)
		}
	}
	var middles []float64
	for _, taken := range times {
		slices.Sort(taken)
		middles = append(middles, taken[len(taken)/2])
	}
	return middles
}

func cpuMS(p *process.Process) float64 {
	times := must(p.Times())
	return (times.User + times.System) * 1000
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stand is a broker on loopback with file storage, and an installed fake.
type stand struct {
	b        *testing.B
	line     hostLine
	opencode string
	conn     *nats.Conn
	js       jetstream.JetStream
	acks     *nats.Subscription
}

func newStand(b *testing.B, line hostLine, installFlags ...string) *stand {
	dir := b.TempDir()
	must(exec.CommandContext(b.Context(), testtools.Build(b, "fakeopencode"), append([]string{"install", dir, "--as", line.version}, installFlags...)...).Output())
	broker := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, NoSigs: true, StoreDir: dir}))
	broker.Start()
	b.Cleanup(broker.Shutdown)
	if !broker.ReadyForConnections(time.Minute) {
		b.Fatal("the broker did not start")
	}
	conn := must(nats.Connect(broker.ClientURL()))
	b.Cleanup(conn.Close)
	return &stand{b, line, filepath.Join(dir, "opencode"), conn, must(jetstream.New(conn)), must(conn.SubscribeSync("$JS.ACK.>"))}
}

// start runs a command in a folder of its own, and returns the first line of its output.
func (s *stand) start(env []string, name string, args ...string) (pid int, firstLine string) {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.b.TempDir()
	cmd.Env = append(env, "HOME="+cmd.Dir, "PATH="+os.Getenv("PATH"), "OPENCODE_SERVER_PASSWORD=password")
	stdout := must(cmd.StdoutPipe())
	must(0, cmd.Start())
	s.b.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	return cmd.Process.Pid, strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n')))
}

// untilAcked sends a DM to a subject, and waits until the broker sees its ack.
func (s *stand) untilAcked(subject string) func(int) {
	return func(turn int) {
		must(s.js.Publish(s.b.Context(), subject, envelope(turn, "hello")))
		s.awaitAck()
	}
}

const toAda = "cotal.demo.inst.local.ada.local.pat"

func envelope(id int, text string) []byte {
	return fmt.Appendf(nil, `{"id":"%d","from":{"id":"local.pat","name":"pat"},"parts":[{"kind":"text","text":%q}]}`, id, text)
}

func (s *stand) awaitAck() *nats.Msg {
	for {
		if msg := must(s.acks.NextMsg(time.Minute)); string(msg.Data) == "+ACK" {
			return msg
		}
	}
}

func (s *stand) seat() (*process.Process, func(int)) {
	presence := must(s.conn.SubscribeSync("$KV.cotal_presence_demo.>"))
	pid, _ := s.start(nil, testtools.Build(s.b, "seat"), "spawn", "--headless", "--name", "ada", "--id", "ada",
		"--home", ".", "--servers", s.conn.ConnectedUrl(), "--opencode", s.opencode)
	must(presence.NextMsg(time.Minute))
	must(0, presence.Unsubscribe())
	return must(process.NewProcess(int32(pid))), s.untilAcked(toAda)
}

func (s *stand) bareJetStream() func(int) {
	ctx := s.b.Context()
	must(s.js.CreateStream(ctx, jetstream.StreamConfig{Name: "BARE", Subjects: []string{"bare"}}))
	conn := must(nats.Connect(s.conn.ConnectedUrl()))
	s.b.Cleanup(conn.Close)
	consumer := must(must(jetstream.New(conn)).CreateConsumer(ctx, "BARE", jetstream.ConsumerConfig{Durable: "bare"}))
	s.b.Cleanup(must(consumer.Consume(func(m jetstream.Msg) { _ = m.Ack() })).Stop)
	return s.untilAcked("bare")
}

// bareTurn starts a fake. What it returns posts a prompt, and waits for the end on the event stream.
func (s *stand) bareTurn(env ...string) func(int) {
	_, listening := s.start(env, s.opencode, "serve", "--port", "0")
	_, address, _ := strings.Cut(listening, "http://")
	url := "http://opencode:password@" + address
	post := func(path, body string) []byte {
		response := must(http.Post(url+path, "application/json", strings.NewReader(body)))
		defer response.Body.Close()
		return must(io.ReadAll(response.Body))
	}
	var session struct {
		ID   string
		Data struct{ ID string }
	}
	must(0, json.Unmarshal(post(s.line.sessions, `{"title":"bare"}`), &session))
	stream := must(http.Get(url + s.line.events))
	s.b.Cleanup(func() { _ = stream.Body.Close() })
	events := bufio.NewReader(stream.Body)
	return func(int) {
		post(s.line.sessions+"/"+session.ID+session.Data.ID+s.line.prompt, s.line.promptBody)
		for event := ""; !strings.Contains(event, s.line.endEvent); {
			event = must(events.ReadString('\n'))
		}
	}
}
