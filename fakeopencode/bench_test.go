package fakeopencode_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/seatcheck/seatcheck/fakeopencode"
)

// turn runs one turn over loopback, and returns when it has ended.
func (f *fake) turn() {
	method, path, body := f.promptRequest("hi")
	status, _ := f.do(method, pick(f.line, "S/message", path), body)
	if f.line == 2 && status == http.StatusOK {
		status, _ = f.do("POST", "/api/experimental/session/"+f.session+"/wait", "")
	}
	if status/100 != 2 {
		f.t.Fatalf("a turn got the status %d", status)
	}
}

func (f *fake) listen(read bool) {
	answer := must(f.http.Do(f.request("GET", pick(f.line, "/event", "/api/event"), "")))
	f.t.Cleanup(func() { answer.Body.Close() })
	if read {
		go io.Copy(io.Discard, answer.Body) //nolint:errcheck // It ends with the server.
	}
}

func repeat(times int, do func(*fake)) func(*fake) {
	return func(f *fake) {
		for range times {
			do(f)
		}
	}
}

// BenchmarkTurn shows how the cost of a turn grows with what the server holds.
func BenchmarkTurn(b *testing.B) {
	reading := func(f *fake) { f.listen(true) }
	for line := 1; line <= 2; line++ {
		for _, load := range []struct {
			name    string
			prepare func(*fake)
		}{
			{"alone", func(*fake) {}},
			{"sessions=1000", repeat(1000, func(f *fake) { f.turn(); f.open() })},
			{"messages=10000", repeat(10_000/pick(line, 2, 3), (*fake).turn)},
			{"subscribers=1", reading},
			{"subscribers=10", repeat(10, reading)},
			{"subscribers=100", repeat(100, reading)},
			{"stalled-subscriber", func(f *fake) { f.listen(false) }},
		} {
			b.Run(fmt.Sprintf("v%d/%s", line, load.name), func(b *testing.B) {
				f := onLoopback(b, line)
				defer f.Close()
				load.prepare(f)
				for b.Loop() {
					f.turn()
				}
			})
		}
	}
}

// BenchmarkFirstTurn is a server's whole life, with one turn.
func BenchmarkFirstTurn(b *testing.B) {
	for line := 1; line <= 2; line++ {
		b.Run(fmt.Sprint("v", line), func(b *testing.B) {
			for b.Loop() {
				f := onLoopback(b, line)
				f.turn()
				f.Close()
			}
		})
	}
}

func onLoopback(b *testing.B, line int) *fake {
	server := must(fakeopencode.Start(fakeopencode.Options{Version: pick(line, fakeopencode.Version1, fakeopencode.Version2)}))
	f := &fake{Server: server, t: b, line: line, http: &http.Client{Transport: &http.Transport{}}}
	f.open()
	return f
}
