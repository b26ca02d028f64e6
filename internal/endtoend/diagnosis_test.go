package endtoend_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// None of these may sit out a wait of the rig's, which the text of the failure would name.
func TestAConnectorThatDoesNotFitIsToldWhyOnce(t *testing.T) {
	needProcesses(t)
	tests := map[string]func(*testing.T){}
	for misfit, told := range map[string][]string{
		"one-token-ids": {
			"The seat cannot join.", "to $KV.cotal_presence_check.seat1, and the wire asks for $KV.cotal_presence_check.local.seat1",
			"for cotal.check.inst.seat1.>, and the wire asks for dm_local-seat1-",
		},
		"one-token-senders":    {"The seat terminated a valid DM", "cotal.check.inst.local.seat1.local.peer {"},
		"other-retention":      {"The seat cannot join.", "refused its $JS.API.STREAM.CREATE.TASK_check", `It sent retention "limits". The wire asks for retention "workqueue".`},
		"other-parts":          {"The seat acked a valid DM, and no prompt had its text"},
		"other-bucket":         {"to $KV.presence_check.local.seat1, and the wire asks for $KV.cotal_presence_check.local.seat1"},
		"other-serve-mark":     {"It printed [ready] {", "the launch contract asks for [cotal-serve] {"},
		"own-password":         {"refuses the password in OPENCODE_SERVER_PASSWORD"},
		"serve-line-on-stderr": {"The seat cannot join.", "line on stderr, and the launch contract asks for stdout"},
	} {
		tests[misfit] = func(t *testing.T) {
			g, o := NewWithT(t), expectedToFail(t, secondWith(t, "", "misfits/"+misfit))
			g.Expect(o.code).To(Equal(2), o.output)
			for _, words := range told {
				g.Expect(strings.Count(o.output, words)).To(Equal(1), "%s\nmust say once: %s", o.output, words)
			}
		}
	}
	sideBySide(t, tests)
}

func TestAClaimThatLacksItsCommandNamesTheKey(t *testing.T) {
	needProcesses(t)
	g, o := NewWithT(t), expectedToFail(t, secondWith(t, "profiles: [mcpx]\n"), "v2/batch/wake", "mcpx.*")
	g.Expect(o.code).To(Equal(2), o.output)
	g.Expect(strings.Count(o.output, "commands.mcpx")).To(Equal(1), o.output)
	g.Expect(o.status("v2/batch/wake")).To(Equal("passed"))
}

func TestASeatThatIsGoneAtOnceIsNotJudgedOnRefusingPrompts(t *testing.T) {
	needProcesses(t)
	o := judged(t, "run", "--connector", secondWith(t, "profiles: [stop]\n"), "--line", "1", "stop.refuses-prompts", "batch/wake")
	NewWithT(t).Expect(o.Rules).To(ContainElement(And(HaveField("Rule", "stop.refuses-prompts"), HaveField("V1", "not-judged"))), o.output)
	NewWithT(t).Expect(o.output).To(And(ContainSubstring("the host was gone"), ContainSubstring("--tier virtual")))
}

func TestReplaySkipsWhatIsNotClaimed(t *testing.T) {
	needProcesses(t)
	const earlierTurn = "version: 1\nmoves: [{hold: event}, type, {send: dm}, {release: event}, {end: stop}]\n"
	o := passes(t, "replay", "--connector", connectors(t, "second", "connector.yaml"),
		writeFile(t, "earlier-turn.yaml", earlierTurn), "fixtures/races/end-before-answer-task.yaml")
	NewWithT(t).Expect(o.output).To(And(
		ContainSubstring("passed v1/race/earlier-turn\n"), ContainSubstring("passed v2/race/earlier-turn\n"),
		ContainSubstring("skipped v1/race/end-before-answer-task needs a rule that is not claimed: once.confirmed"),
	))
}

func TestWhatAConnectorPrintsStaysText(t *testing.T) {
	needProcesses(t)
	const file = "version: 1\nlines: [2]\ncommand: [sh, -c, 'printf \"\\033]0;owned\\007\\033[2J\\033[31mno luck\\r\\n\"; exit 1']\n"
	o := expectedToFail(t, writeFile(t, "loud.yaml", file), "batch/wake")
	NewWithT(t).Expect(o.output).To(And(ContainSubstring(`\x1b]0;owned\a\x1b[2Jno luck`), Not(MatchRegexp(`[\x00-\x08\x0b-\x1f]`))))
}

// Our seat stands for such a connector, with a plugin of the operator's that does the reading.
func TestAConnectorMayReadMessagesBeforeEachModelCall(t *testing.T) {
	needProcesses(t)
	read := filepath.Join(t.TempDir(), "read")
	reader := writeFile(t, "index.js", fmt.Sprintf(`export const reader = async ({ client }) => ({
		"chat.params": async ({ sessionID }) => {
			await client.session.messages({ path: { id: sessionID } });
			await Bun.write(%q, "");
		},
	});`, read))
	config := writeFile(t, "opencode.json", fmt.Sprintf(`{"plugin": [%q]}`, reader))
	file := "version: 1\ncommand: [seat, spawn]\nlines: [1]\nprofiles: [events]\nenv: {OPENCODE_CONFIG: " + config + "}\n"
	o := passes(t, "run", "--connector", writeFile(t, "reader.yaml", file), "--line", "1", "events.close-order", "events.threads")
	NewWithT(t).Expect(o.Scenarios).To(HaveEach(HaveField("Status", "passed")))
	NewWithT(t).Expect(read).To(BeARegularFile())
}
