package bridge

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatcheck/seatcheck/internal/pipenet"
)

// recorder notes the events that it gets. Its hook "wait" and its tools last until they are ended.
type recorder struct {
	Handler
	events []string
}

func (r *recorder) Event(event Event) { r.events = append(r.events, string(event.Event)) }

func (r *recorder) Hook(ctx context.Context, call HookCall) ([]Edit, error) {
	if call.Name == "wait" {
		<-ctx.Done()
	}
	return []Edit{{Path: []any{"events"}, Value: len(r.events)}}, nil
}

func (r *recorder) Tool(ctx context.Context, _ ToolCall) (string, error) {
	<-ctx.Done()
	return "aborted", nil
}

type pluginEnd struct {
	net.Conn
	lines *bufio.Reader
}

func (p pluginEnd) send(format string, args ...any) {
	fmt.Fprintf(p, `{"jsonrpc":"2.0",`+format+"}\n", args...)
}

func (p pluginEnd) expect(t *testing.T, want string) {
	t.Helper()
	if got, err := p.lines.ReadString('\n'); !strings.Contains(got, want) {
		t.Fatalf("got %q, %v; want a message with %s", got, err, want)
	}
}

func withLink(t *testing.T, test func(t *testing.T, link *Link, seen *recorder, connect func(token string) pluginEnd)) {
	synctest.Test(t, func(t *testing.T) {
		var network pipenet.Network
		listener, err := network.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		link, seen := NewLink(listener), &recorder{}
		link.Serve(seen)
		defer link.Close()
		test(t, link, seen, func(token string) pluginEnd {
			conn, err := network.Dial(t.Context(), "tcp", listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprint(conn, token)
			synctest.Wait()
			return pluginEnd{conn, bufio.NewReader(conn)}
		})
	})
}

func TestOnlyTheTokenOpensTheLink(t *testing.T) {
	withLink(t, func(t *testing.T, link *Link, _ *recorder, connect func(string) pluginEnd) {
		for _, token := range []string{"", strings.Repeat("A", len(link.token)) + "\n", link.token + "x"} {
			if answer, _ := io.ReadAll(connect(token)); len(answer) > 0 {
				t.Errorf("the token %q got the answer %q", token, answer)
			}
		}
		plugin := connect(link.token + "\n")
		time.Sleep(2 * tokenTimeout)
		plugin.send(`"id":1,"method":"hook","params":{}`)
		plugin.expect(t, `"id":1,"result"`)

		plugin.Close()
		<-link.Down()
	})
}

func TestEventsKeepTheirOrderPastAHookThatWaits(t *testing.T) {
	withLink(t, func(t *testing.T, link *Link, seen *recorder, connect func(string) pluginEnd) {
		plugin := connect(link.token + "\n")
		var sent []string
		for i := range 100 {
			plugin.send(`"id":%d,"method":"hook","params":{"name":"wait"}`, i+1)
			plugin.send(`"method":"event","params":{"event":%d}`, i)
			sent = append(sent, fmt.Sprint(i))
		}
		plugin.send(`"id":0,"method":"hook","params":{}`)
		plugin.expect(t, `"value":100`)
		if !slices.Equal(seen.events, sent) {
			t.Errorf("got the events %v", seen.events)
		}
	})
}

func TestAnAbortEndsItsToolCallInEitherOrder(t *testing.T) {
	withLink(t, func(t *testing.T, link *Link, _ *recorder, connect func(string) pluginEnd) {
		plugin := connect(link.token + "\n")
		plugin.send(`"id":1,"method":"tool","params":{"serial":1}`)
		plugin.send(`"method":"abort","params":{"serial":2}`)
		plugin.send(`"id":2,"method":"tool","params":{"serial":2}`)
		plugin.expect(t, `"id":2,"result":"aborted"`)
		plugin.send(`"method":"abort","params":{"serial":1}`)
		plugin.expect(t, `"id":1,"result":"aborted"`)
	})
}

func TestInstallLeavesACurrentCopyAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(Dir(dir), "index.js")
	install := func() os.FileInfo {
		t.Helper()
		if err := Install(dir); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(path)
		if err != nil || info.Size() != int64(len(source)) {
			t.Fatalf("installed %v, %v", info, err)
		}
		return info
	}
	if !os.SameFile(install(), install()) {
		t.Error("a current copy was replaced")
	}
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	install()
}
