//go:build live

package dropin

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/tidwall/gjson"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/mockmodel"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

func BenchmarkBesideOpenCode(b *testing.B) {
	besideOpenCode(b, func(int) map[string]any { return nil })
}

// besideOpenCode times the fake's executable and real OpenCode with an instant
// model, on each line and with those further config keys. An iteration measures
// both, so that both meet the same load.
func besideOpenCode(b *testing.B, config func(line int) map[string]any) {
	for line := 1; line <= 2; line++ {
		b.Run(versions[line]+"/first-turn", func(b *testing.B) { firstTurn(b, newContenders(b, line, config(line))) })
		b.Run(versions[line]+"/warm-turn", func(b *testing.B) { warmTurn(b, newContenders(b, line, config(line))) })
	}
}

// firstTurn is from exec to the end of the first turn, and the memory in use then.
func firstTurn(b *testing.B, sides [2]*contender) {
	var took, memory [2]float64
	for _, side := range sides { // The first start ever makes a database, which is not what is measured.
		side.start()
		side.server.Stop()
	}
	for b.Loop() {
		for i, side := range sides {
			took[i] += milliseconds(side.start)
			memory[i] += side.megabytes()
			side.server.Stop()
		}
	}
	report(b, "ms", "times-faster", took)
	report(b, "MB", "times-smaller", memory)
}

// warmTurn is from a prompt to the end of its turn, in a session that has had a few.
func warmTurn(b *testing.B, sides [2]*contender) {
	const warmUp, turnsInARow = 10, 10
	turns := func(side *contender, count int) {
		for range count {
			side.turn()
		}
	}
	for _, side := range sides {
		side.start()
		defer side.server.Stop()
		turns(side, warmUp)
	}
	var took [2]float64
	for b.Loop() {
		for i, side := range sides {
			side.newSession() // Real OpenCode slows down as a session grows.
			side.turn()
			took[i] += milliseconds(func() { turns(side, turnsInARow) }) / turnsInARow
		}
	}
	report(b, "ms", "times-faster", took)
}

func milliseconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}

func report(b *testing.B, unit, ratio string, sums [2]float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sums[0]/float64(b.N), "real-"+unit)
	b.ReportMetric(sums[1]/float64(b.N), "fake-"+unit)
	b.ReportMetric(sums[0]/sums[1], ratio)
}

// A contender is real OpenCode or the fake, behind the same client.
type contender struct {
	*testing.B
	binary  realopencode.Binary
	options realopencode.Options
	server  *realopencode.Server
	session string
}

// newContenders returns real OpenCode, then the fake.
func newContenders(b *testing.B, line int, extra map[string]any) (sides [2]*contender) {
	instant := script.ModelFunc(func(context.Context, script.Request) ([]script.Step, error) {
		return []script.Step{{Text: "done"}}, nil
	})
	model := httptest.NewServer(mockmodel.Handler(line, instant))
	b.Cleanup(model.Close)
	config, err := realopencode.Config(line, model.URL, extra)
	if err != nil {
		b.Fatal(err)
	}
	for i, path := range []string{testtools.OpenCode(b, versions[line]), testtools.Build(b, "fakeopencode")} {
		sides[i] = &contender{
			B:      b,
			binary: realopencode.Binary{Path: path, Version: versions[line], Line: line},
			options: realopencode.Options{
				Home: b.TempDir(), Dir: b.TempDir(), Config: config, Env: []string{"FAKEOPENCODE_VERSION=" + versions[line]},
			},
		}
	}
	return sides
}

func (c *contender) must(err error) {
	if err != nil {
		c.Fatal(err)
	}
}

// start runs the server up to the end of its first turn.
func (c *contender) start() {
	var err error
	c.server, err = c.binary.Serve(c.Context(), c.options)
	c.must(err)
	c.newSession()
	c.turn()
}

func (c *contender) newSession() {
	if c.binary.Line == 1 {
		c.session = c.post("/session", `{"title":"t"}`).Get("id").String()
	} else {
		c.session = c.post("/api/session", `{"title":"t"}`).Get("data.id").String()
	}
}

func (c *contender) turn() {
	if c.binary.Line == 2 {
		c.post("/api/session/"+c.session+"/prompt", `{"text":"hi"}`)
		c.post("/api/experimental/session/"+c.session+"/wait", "")
	} else if answer := c.post("/session/"+c.session+"/message", `{"parts":[{"type":"text","text":"hi"}]}`); answer.Get("info.finish").String() != "stop" {
		c.Fatalf("the turn did not finish: %s", answer.Raw)
	}
}

func (c *contender) post(path, body string) gjson.Result {
	request, err := http.NewRequestWithContext(c.Context(), http.MethodPost, c.server.URL+path, strings.NewReader(body))
	c.must(err)
	request.SetBasicAuth(realopencode.Username, c.server.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	c.must(err)
	if response.StatusCode >= http.StatusBadRequest {
		c.Fatalf("POST %s: %s %s", path, response.Status, answer)
	}
	return gjson.ParseBytes(answer)
}

// megabytes is the resident memory of the server and of its children, such as a plugin host.
func (c *contender) megabytes() float64 {
	server, err := process.NewProcess(int32(c.server.PID))
	c.must(err)
	children, err := server.Children()
	c.must(err)
	var bytes uint64
	for _, p := range append(children, server) {
		if memory, err := p.MemoryInfo(); err == nil { // A child may have ended since.
			bytes += memory.RSS
		}
	}
	return float64(bytes) / (1 << 20)
}
