package events

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func mappedText(words string) change {
	return change{Mapped: &mapping{Cursor: cursor{Thread: "ses", Run: "r"}, Groups: []group{{Thread: "ses", Run: "r", Events: []event{{Delta: words}}}}}}
}

var sampleChanges = []change{
	mappedText("one"), mappedText("two"), {Skipped: true},
	{Sealed: &seal{ID: "a", Groups: 1}}, {Unsealed: true},
	{Sealed: &seal{ID: "b", Groups: 1}}, {Moved: new(uint64(4))}, {Stored: new(uint64(5))},
}

// sampleLog returns a log of sampleChanges, and its state after each of its lines.
func sampleLog(tb testing.TB) (content []byte, states []string) {
	g := NewWithT(tb)
	log, err := openLog(filepath.Join(tb.TempDir(), "log"))
	g.Expect(err).NotTo(HaveOccurred())
	defer log.close()
	states = []string{string(encode(log.state))}
	for _, c := range sampleChanges {
		g.Expect(log.record(c)).To(Succeed())
		states = append(states, string(encode(log.state)))
	}
	content, err = os.ReadFile(log.path)
	g.Expect(err).NotTo(HaveOccurred())
	return content, states
}

func TestALogCutAtAnyByteIsItsWholeLines(t *testing.T) {
	g := NewWithT(t)
	content, states := sampleLog(t)
	for size := range len(content) + 1 {
		read, err := replay(content[:size])
		g.Expect(err).NotTo(HaveOccurred())
		if lines := bytes.Count(content[:size], []byte("\n")); lines > 0 {
			g.Expect(string(encode(read))).To(Equal(states[lines-1]))
		}
	}
}

func TestALogIsPrivateHasOneOwnerAndStaysSmall(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "state", "log")
	log, err := openLog(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(openLog(path)).Error().To(MatchError(ContainSubstring("already running")))

	for sequence := range uint64(10) {
		for _, c := range []change{mappedText(strings.Repeat("x", compactAfter/3)), {Sealed: &seal{Groups: 1}}, {Stored: &sequence}} {
			g.Expect(log.record(c)).To(Succeed())
		}
	}
	info, err := os.Stat(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(info.Size()).To(BeNumerically("<", compactAfter))
	g.Expect(info.Mode().Perm()).To(BeEquivalentTo(0o600))
	log.close()

	reopened, err := openLog(path)
	g.Expect(err).NotTo(HaveOccurred())
	defer reopened.close()
	g.Expect(encode(reopened.state)).To(MatchJSON(encode(log.state)))
	g.Expect(reopened.state.Frames).To(HaveKeyWithValue("ses", 10))
}

func TestADamagedLogIsNamedAndLeftAlone(t *testing.T) {
	const first = `{"version":1,"epoch":"e","frames":{}}` + "\n"
	for content, want := range map[string]string{
		`{"version":2,"epoch":[]}` + "\n": ":1: the log has format version 2, and this seat reads version 1",
		"garbage\n":                       ":1: invalid character",
		`{"version":1}` + "\n":            ":1: the state is incomplete",
		first + `{"stored":1}` + "\n":     ":2: the entry does not follow",
		first + "{\n{}\n":                 ":2: unexpected end",
	} {
		g, path := NewWithT(t), filepath.Join(t.TempDir(), "log")
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		g.Expect(openLog(path)).Error().To(MatchError(ContainSubstring(path + want)))
		g.Expect(os.ReadFile(path)).To(BeEquivalentTo(content))
	}
}

func FuzzReplay(f *testing.F) {
	content, _ := sampleLog(f)
	for size := len(content); size > 0; size = bytes.LastIndexByte(content[:size-1], '\n') + 1 {
		f.Add(content[:size])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		read, err := replay(content)
		if err != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(read.check()).To(Succeed())
		if next := read.head(); next.sealed != nil {
			g.Expect(next.frame(next.sealed.Groups)).NotTo(BeEmpty())
		}
	})
}

func TestALogOfTheFirstReleaseReadsWhole(t *testing.T) {
	g := NewWithT(t)
	content, err := os.ReadFile("testdata/released.jsonl")
	g.Expect(err).NotTo(HaveOccurred())
	read, err := replay(content)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read).To(And(HaveField("Last", BeEquivalentTo(2)), HaveField("Outbox", HaveLen(4)), HaveField("Cursor.Thread", HavePrefix("ses_"))))
	for _, line := range bytes.Split(bytes.TrimSpace(content), []byte("\n"))[1:] {
		var c change
		g.Expect(json.Unmarshal(line, &c)).To(Succeed())
		g.Expect(encode(c)).To(MatchJSON(line), "no field may be lost")
	}
}

func TestALogCatchesUpAfterAFailedWrite(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "log")
	log, err := openLog(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(log.file.Close()).To(Succeed())
	g.Expect(os.Mkdir(path+".next", 0o700)).To(Succeed())
	g.Expect(log.record(change{Mapped: &mapping{Cursor: cursor{Thread: "ses"}}})).To(Succeed())
	g.Expect(log.sync()).To(MatchError(errUnwritten))

	g.Expect(os.Remove(path + ".next")).To(Succeed())
	g.Expect(log.sync()).To(Succeed())
	log.close()
	reopened, err := openLog(path)
	g.Expect(err).NotTo(HaveOccurred())
	defer reopened.close()
	g.Expect(reopened.state.Cursor.Thread).To(Equal("ses"))
}
