package settings

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFolderKeepsItsMember(t *testing.T) {
	g, home := NewWithT(t), "--home="+t.TempDir()
	launch := func(more ...string) Identity {
		loaded := mustLoad(t, append(more, home)...)
		g.Expect(loaded.SaveMember()).To(Succeed())
		return loaded.Identity
	}
	first := launch()
	g.Expect(launch()).To(Equal(first))
	g.Expect(launch("--name=bob").Actor).NotTo(Equal(first.Actor))
	g.Expect(launch("--id=ada")).To(And(HaveField("Actor", "ada"), HaveField("UID", first.UID)))

	g.Expect(mustLoad(t, home, "--fresh").Identity.Actor).NotTo(Equal(first.Actor))
	g.Expect(launch()).To(Equal(first), "A fresh launch that was refused changes nothing")
	g.Expect(load(t, home, "--fresh", "--id=ada", testUID)).Error().To(MatchError(ContainSubstring("nothing is left to mint")))
}

func TestAMemberFileIsReadOrRefusedByName(t *testing.T) {
	const sample = `{"version":1,"id":"ada","lifecycleUid":"abcdefghijklmnopqrstuvwxyz"}`
	g, home := NewWithT(t), t.TempDir()
	dir := filepath.Join(home, ".cotal", "opencode", "ada")
	g.Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
	write(t, dir, memberFile, "\ufeff"+sample+"\r\n")
	g.Expect(mustLoad(t, "--home="+home).Identity.Actor).To(Equal("ada"))

	for text, want := range map[string]string{"": "--fresh", sample[:20]: "--fresh", `{"version":2}`: "format version 2", `{"version":1,"id":"a.b"}`: "lacks a valid id"} {
		write(t, dir, memberFile, text)
		g.Expect(load(t, "--home="+home)).Error().To(MatchError(And(ContainSubstring(memberFile), ContainSubstring(want))), text)
	}
}
