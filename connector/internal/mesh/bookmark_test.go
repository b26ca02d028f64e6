package mesh

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestANewConsumerStartsAtTheBookmark(t *testing.T) {
	const sample = `{"version":1,"consumer":"dm_local-ada-` + uid + `","through":1,"at":"2020-01-01T00:00:00Z"}`
	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"version 1":      {sample, []string{"two"}},
		"another member": {`{"version":1,"consumer":"dm_local-eve-` + uid + `","through":1,"at":"2020-01-01T00:00:00Z"}`, nil},
		"cut short":      {sample[:20], []string{"one", "two"}},
		"a newer stream": {`{"version":1,"consumer":"dm_local-ada-` + uid + `","through":1,"at":"1999-01-01T00:00:00Z"}`, []string{"one", "two"}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.provision()
				w.dm("one")
				w.dm("two")
				w.Expect(os.WriteFile(filepath.Join(w.config.Dir, "dms.s.json"), []byte(c.file), 0o600)).To(Succeed())
				w.start()
				w.Expect(texts(w.take())).To(HaveExactElements(c.want))
			})
		})
	}
}
