package cli_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/fakeopencode/cli"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) {
	fake := func() { os.Exit(cli.Main(os.Args[1:])) }
	testscript.Main(m, map[string]func(){"fakeopencode": fake, "opencode": fake})
}

func TestCommand(t *testing.T) { runScripts(t, "testdata/command", "") }

func TestPlugins(t *testing.T) { runScripts(t, "testdata/plugins", testtools.Bun(t)) }

// The guide's example passes, and the guide shows it as it is.
func TestPluginGuide(t *testing.T) {
	g, root, bun := NewWithT(t), testtools.Root(t), testtools.Bun(t)
	test := exec.CommandContext(t.Context(), bun, "test", "--timeout", "120000")
	test.Dir = filepath.Join(root, "examples", "plugin")
	test.Env = []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(bun) + string(os.PathListSeparator) + os.Getenv("PATH")}
	output, err := test.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	g.Expect(string(output)).To(ContainSubstring(" 2 pass"))

	guide, err := os.ReadFile(filepath.Join(root, "docs", "plugins.md"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{"index.js", "script.yaml", "plugin.test.js"} {
		source, err := os.ReadFile(filepath.Join(test.Dir, name))
		g.Expect(string(guide), err).To(ContainSubstring(string(source)), name)
	}
}

// runScripts runs scripts that have these commands besides the usual ones:
//
//	start NAME ARGS...       run fakeopencode in the background
//	await NAME REGEXP [VAR]  wait for its output to match, and keep the first group
//	type NAME LINE           write to its stdin; with no line, close it
//	signal NAME SIGNAL       send it INT, TERM or KILL
//	ended NAME STATE         wait for it to end so
//	http METHOD URL [BODY]   print the status, the body and the allowed origin; with the password $PASSWORD
//	gone PID                 wait until that process has ended
//	occupy VAR               listen on a free port
func runScripts(t *testing.T, dir, bun string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Values[programsKey{}] = map[string]*program{}
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("FAKEOPENCODE_BUN", bun)
			env.Setenv("npm_config_offline", "true")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"start": start, "await": await, "type": typeLine, "signal": signal, "ended": ended,
			"http": request, "gone": gone, "occupy": occupy,
		},
	})
}

type programsKey struct{}

type program struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	output *gbytes.Buffer
	done   chan struct{}
}

func programs(ts *testscript.TestScript) map[string]*program {
	all, _ := ts.Value(programsKey{}).(map[string]*program)
	return all
}

func gomega(ts *testscript.TestScript) Gomega {
	g := NewGomega(func(message string, _ ...int) { ts.Fatalf("%s", message) })
	g.SetDefaultEventuallyTimeout(patience)
	return g
}

// inherited are the variables of a script that a started program gets.
const inherited = `PATH HOME npm_config_offline FAKEOPENCODE_BUN FAKEOPENCODE_VERSION FAKEOPENCODE_SCRIPT
	OPENCODE_CONFIG_CONTENT OPENCODE_DB OPENCODE_PASSWORD OPENCODE_SERVER_PASSWORD OPENCODE_SERVER_USERNAME SERVER_URL`

func start(ts *testscript.TestScript, _ bool, args []string) {
	p := &program{cmd: exec.Command("fakeopencode", args[1:]...), output: gbytes.NewBuffer(), done: make(chan struct{})}
	for name := range strings.FieldsSeq(inherited) {
		if value := ts.Getenv(name); value != "" {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = ts.MkAbs("."), p.output, p.output
	var err error
	p.stdin, err = p.cmd.StdinPipe()
	ts.Check(errors.Join(err, p.cmd.Start()))
	go func() {
		_ = p.cmd.Wait()
		close(p.done)
	}()
	ts.Defer(func() {
		_ = p.cmd.Process.Kill()
		<-p.done
	})
	programs(ts)[args[0]] = p
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	output := programs(ts)[args[0]].output
	gomega(ts).Eventually(output).Should(gbytes.Say("%s", args[1]))
	if len(args) > 2 {
		ts.Setenv(args[2], string(regexp.MustCompile(args[1]).FindSubmatch(output.Contents())[1]))
	}
}

func typeLine(ts *testscript.TestScript, _ bool, args []string) {
	stdin := programs(ts)[args[0]].stdin
	if len(args) == 1 {
		ts.Check(stdin.Close())
		return
	}
	_, err := fmt.Fprintln(stdin, args[1])
	ts.Check(err)
}

func signal(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]os.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}
	ts.Check(programs(ts)[args[0]].cmd.Process.Signal(signals[args[1]]))
}

func ended(ts *testscript.TestScript, _ bool, args []string) {
	p, g := programs(ts)[args[0]], gomega(ts)
	g.Eventually(p.done).Should(BeClosed())
	g.Expect(p.cmd.ProcessState.String()).To(Equal(args[1]), "%s", p.output.Contents())
	fmt.Fprintf(ts.Stdout(), "%s", p.output.Contents())
}

func request(ts *testscript.TestScript, _ bool, args []string) {
	sent, err := http.NewRequest(args[0], args[1], strings.NewReader(strings.Join(args[2:], "")))
	ts.Check(err)
	sent.SetBasicAuth("opencode", ts.Getenv("PASSWORD"))
	sent.Header.Set("Origin", "https://example.test")
	answer, err := (&http.Client{Timeout: patience}).Do(sent)
	ts.Check(err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	ts.Check(err)
	fmt.Fprintf(ts.Stdout(), "%d %s\nallowed: %s\n", answer.StatusCode, body, answer.Header.Get("Access-Control-Allow-Origin"))
}

func gone(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.ParseInt(args[0], 10, 32)
	ts.Check(err)
	gomega(ts).Eventually(func() []string {
		status, _ := (&process.Process{Pid: int32(pid)}).Status()
		return status
	}).Should(Or(BeEmpty(), Equal([]string{""}), ContainElement(process.Zombie)))
}

func occupy(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	ts.Setenv(args[0], port)
}
